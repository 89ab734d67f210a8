import json
import re
from dataclasses import replace
from datetime import timedelta
from statistics import mean, stdev
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from apps.participants.models import Session
from apps.participants.sessions import create_session
from apps.recordings.models import Segment
from apps.recordings.recording import build_recording
from apps.recordings.rehearsal import rehearse
from apps.results.changes import decide
from apps.results.digests import HEAT_CELLS
from apps.results.pages.common import histogram_figure
from apps.results.pages.stimuli import heat_grid
from apps.results.pipeline.inputs import load_recording
from apps.results.pipeline.uploads import store_tables
from apps.results.views.base import STUDY_PAGES
from tests.analysed import (
    address,
    analysed,
    analysis_of,
    finish_with,
    person,
    started,
    table_of,
    unzipped,
)
from worker.analysis.stage import analyse
from worker.formats.folder import RecordingFolder
from worker.recording import Label


def both():
    return analysis_of(1), analysis_of(2)


def figures_in(page):
    return [json.loads(text) for text in re.findall(r'application/json">(.*?)</script>', page.text)]


def test_pages_of_a_study_without_participants_say_so(study, owner):
    for name in (*STUDY_PAGES, "sessions", "reanalyse", "exports:study"):
        assert 'class="empty"' in owner.get(address(name, study)).text, name


def test_pages_of_sessions_without_results_say_why(study, owner):
    session = started(study)
    for name in ("session", "trials", "replay", "tracker", "exports:session"):
        assert "still taking part" in owner.get(address(name, session)).text, name
    assert owner.get(address("session_pending", session)).status_code == 204
    assert owner.get(address("session_pending", analysed(study)))["HX-Refresh"] == "true"


def test_queries_do_not_grow_with_participants(study, owner, two):
    def counts():
        for name in (*STUDY_PAGES, "live", "sessions", "exports:study", "exports:accuracy"):
            with CaptureQueriesContext(connection) as queries:
                assert owner.get(address(name, study)).status_code == 200
            yield name, len(queries)

    def add_people():
        decide(analysed(study), owner.user, exclude=True, reason="Asleep")
        started(study)
        started(study, status=Session.Status.ABANDONED)
        analysed(study)

    add_people()
    before = dict(counts())
    add_people()
    assert dict(counts()) == before


def test_every_figure_and_table_says_how_many_were_left_out(study, owner, two):
    decide(analysed(study), owner.user, exclude=True, reason="Asleep")
    for name in set(STUDY_PAGES) - {"methods"}:
        text = owner.get(address(name, study)).text
        captions = re.findall(r'<span>([^<]*)</span>\s*<span class="downloads">', text)
        assert len(captions) == text.count("<figure") + text.count("<table") > 0, name
        assert all(caption.endswith("; 1 left out") for caption in captions), (name, captions)


def test_pursuit_tables_hold_the_means_of_the_participants(study, owner, two):
    page, measures = address("pursuit", study), [each.summary.measures for each in both()]
    overall = table_of(owner, page, "selections").rows_by_key("Measure", named=True, unique=True)
    assert overall["Accuracy (%)"]["Mean"] == pytest.approx(
        100 * mean(each.pursuit_accuracy for each in measures)
    )
    assert overall["Response time (s)"]["SD"] == pytest.approx(
        stdev(each.mean_response_ms / 1000 for each in measures)
    )
    linear = [each.trials.filter(trajectory="linear").row(0, named=True) for each in both()]
    by_competitors = table_of(owner, page, "by-competitors")
    assert by_competitors["Competitors"].to_list() == [3, 7]
    assert by_competitors["Response (s)"][0] == pytest.approx(
        mean(row["response_ms"] / 1000 for row in linear)
    )


def test_the_competitor_page_has_the_baseline_and_the_ablation(study, owner, two):
    table = table_of(owner, address("competitors", study), "in-numbers")
    assert set(table["Method"]) == {"Default", "Published", "EyeFlow"}
    row = table.filter(Method="Published", Evidence="Gaze only", Competitors=7)
    own = [e.competitors.filter(method="published", source="gaze", competitors=7) for e in both()]
    assert row["Accuracy (%)"].item() == pytest.approx(100 * mean(t["correct"].mean() for t in own))
    assert len(figures_in(owner.get(address("competitors", study)))) == 6


def test_attention_is_by_condition_and_leaves_prompted_looks_apart(study, owner, two):
    page = address("attention", study)
    for key, condition in (
        ("free-viewing-condition-quiet", "Quiet"),
        ("free-viewing-condition-noisy", "Noisy"),
        ("prompted-looks-all-trials", None),
    ):
        own = [e.attention.filter(pl.col("condition").eq_missing(condition)) for e in both()]
        shown = table_of(owner, page, key).filter(Measure="Time towards the device (%)")
        assert shown["Mean"].item() == pytest.approx(
            100 * mean(t["device_share"].item() for t in own)
        )


def uploaded(study, recording, analysis, tmp_path):
    """The person 1's session as an upload with these tables."""
    session = create_session(study, None, kind=Session.Kind.UPLOADED)
    store_tables(session, RecordingFolder(tmp_path, recording))
    _, signals, patches, _ = person(1)
    shown = SimpleNamespace(recording=load_recording(session))
    return finish_with(session, shown, signals, patches, analysis)


def test_an_uploaded_folder_keeps_its_prompted_looks_apart(study, owner, tmp_path):
    recording, attention = person(1)[0].recording, analysis_of(1).attention
    viewing = recording.trials[-1]
    watched = Label(viewing.start_ms, viewing.end_ms, True, "score")
    recording = replace(recording, labels=(*recording.labels, watched))
    session = uploaded(study, recording, analysis_of(1), tmp_path)
    exported = pl.read_csv(unzipped(owner.get(address("exports:download", study)))["attention.csv"])
    assert exported["condition", "prompted"].rows() == [(None, 1), ("Quiet", 0), ("Noisy", 0)]
    shown = table_of(owner, address("attention", study), "prompted-looks-all-trials")
    assert shown["Mean"][0] == pytest.approx(100 * attention["device_share"][0])
    assert "Eye contact, cued" in owner.get(address("session", session)).text


@pytest.mark.parametrize(
    ("name", "headings"),
    [
        ("All", ["Condition: All", "No condition"]),
        ("No condition", ["(No condition)", "Condition: No condition"]),
    ],
)
def test_trials_in_no_condition_are_pooled_with_no_other(study, owner, tmp_path, name, headings):
    attention = analysis_of(1).attention.with_columns(condition=pl.Series([None, name, None]))
    uploaded(study, person(1)[0].recording, replace(analysis_of(1), attention=attention), tmp_path)
    free, _ = owner.get(address("attention", study)).context["sections"]
    shares = {part.heading: part.table["Mean"][0] for part in free.parts if part.table is not None}
    assert list(shares) == headings
    assert shares[f"Condition: {name}"] == pytest.approx(100 * attention["device_share"][1])


def test_areas_of_one_name_on_two_pictures_stay_apart(study, owner, tmp_path):
    aoi = analysis_of(1).aoi.with_columns(media="area", area=pl.lit("Face"))
    uploaded(study, person(1)[0].recording, replace(analysis_of(1), aoi=aoi), tmp_path)
    shown = table_of(owner, address("stimuli", study), "areas-of-interest")
    assert shown["Area"].to_list() == ["Left - Face", "<b>Sun</b> - Face"] * 2
    assert shown["Fixations"].to_list() == aoi["number_of_fixations"].to_list()


def test_a_deleted_simulation_is_nobody_who_withdrew(study, owner):
    for kind in (Session.Kind.PARTICIPANT, Session.Kind.SIMULATED, Session.Kind.SIMULATED):
        owner.post(address("erase", started(study, kind=kind)))
    assert owner.get(address("study", study)).context["withdrawn"] == 1


def test_conditions_come_in_the_order_of_the_design(study, owner, two):
    drawn = figures_in(owner.get(address("attention", study)))[0]
    assert drawn["layout"]["xaxis"]["ticktext"] == ["Quiet", "Noisy"]
    areas = table_of(owner, address("stimuli", study), "areas-of-interest")
    assert areas["Condition"].to_list() == ["Quiet", "Quiet", "Noisy", "Noisy"]


def test_areas_and_the_heatmap_are_of_the_same_fixations(study, owner, two):
    page = address("stimuli", study)
    own = [each.aoi.filter(condition="Quiet", area="Left") for each in both()]
    row = table_of(owner, page, "areas-of-interest").filter(Condition="Quiet", Area="Left")
    assert row["Fixation time (s)"].item() == pytest.approx(
        mean(table["total_duration_of_fixations_ms"].item() / 1000 for table in own)
    )
    shown = owner.get(page)
    heat = shown.context["sample"].table(f"heat {shown.context['chosen']}")
    left = heat.filter(pl.col("cell") % HEAT_CELLS < HEAT_CELLS // 2)
    in_area_ms = sum(
        e.aoi.filter(area="Left")["total_duration_of_fixations_ms"].sum() for e in both()
    )
    assert left["duration_ms"].sum() == pytest.approx(in_area_ms)
    assert in_area_ms > 0
    assert "<b>" not in shown.text
    assert figures_in(shown)[0]["data"][2]["name"] == "&lt;b&gt;Sun&lt;/b&gt;"


def test_a_stimulus_that_moved_is_left_out_of_areas_and_heatmaps_and_counted(study, owner):
    rehearse(session := started(study))
    moved = analysis_of(1).aoi.filter(condition="Noisy")["trial"][0]
    session.attempts.filter(trial=moved).update(flags=["resized"])
    _, signals, patches, usual = person(1)
    recording = build_recording(session)
    analysis = analyse(recording, signals, patches, usual.summary.provenance.settings)
    finish_with(session, SimpleNamespace(recording=recording), signals, patches, analysis)
    page = address("stimuli", study)
    assert set(table_of(owner, page, "areas-of-interest")["Condition"]) == {"Quiet"}
    shown = owner.get(page)
    assert "which moved the stimulus: 1." in shown.text
    assert [part.heading for part in shown.context["sections"][0].parts] == ["Landscape: Quiet"]
    url = address("exports:download", study)
    areas = pl.read_csv(unzipped(owner.get(url))["aoi.csv"])
    assert set(areas["condition"]) == {"Quiet"}
    tobii = unzipped(owner.get(url, {"format": "tobii"}))["P001.tsv"]
    hits = pl.read_csv(tobii, separator="\t", infer_schema=False)
    assert set(hits.drop_nulls("AOI hit [Landscape - Left]")["Condition"]) == {"Quiet"}


def test_every_participant_weighs_the_same_in_a_heatmap():
    cells = pl.DataFrame(
        {
            "participant": ["P001", "P002"],
            "cell": [10 * HEAT_CELLS + 50, 40 * HEAT_CELLS + 20],
            "duration_ms": [9000.0, 100.0],
        }
    )
    grid = heat_grid(cells, aspect=2)
    assert grid[10, 50] == pytest.approx(grid[40, 20]) == pytest.approx(1)
    # On a picture twice as wide as high, two cells down are as far as one across.
    assert grid[12, 50] == pytest.approx(grid[10, 51])


@given(st.lists(st.floats(0, 5000), min_size=1, max_size=30))
def test_a_histogram_loses_nobody(values):
    drawn = histogram_figure({"Counted": pl.Series(values)}, "x", "People")
    assert sum(drawn["data"][0]["y"]) == len(values)


def test_drop_out_names_the_block_in_which_people_left(study, owner):
    analysed(study)
    started(study, status=Session.Status.ABANDONED)
    for _ in range(2):
        rehearse(gone := started(study))
        Session.objects.filter(pk=gone.pk).update(status=Session.Status.ABANDONED, next_step=3)
    assert table_of(owner, address("study", study), "where-people-drop-out").rows() == [
        ("Before the first trial", 1, 25),
        ("Pursuit", 2, 50),
    ]


def test_the_live_view_shows_only_those_whose_page_is_open(study, owner):
    rehearse(here := started(study))
    Session.objects.filter(pk=here.pk).update(next_step=1)
    started(study, last_seen_at=timezone.now() - timedelta(minutes=5))
    started(study, kind=Session.Kind.PREVIEW)
    live = owner.get(address("live", study))
    assert [(s.label, s.block) for s in live.context["present"]] == [("P001", "Validation")]


def test_the_list_sorts_filters_and_finds(study, owner, two):
    def labels(**query):
        return [
            entry.label for entry in owner.get(address("sessions", study), query).context["page"]
        ]

    started(study, external_id="5f3a-Prolific")
    best_first = [s.label for s in sorted(two, key=lambda session: session.result.accuracy_deg)]
    assert labels() == ["P003", "P002", "P001"]
    assert labels(sort="accuracy_deg") == [*best_first, "P003"]
    assert labels(sort="-accuracy_deg") == [*best_first[::-1], "P003"]
    assert labels(show="left-out") == labels(q="3A-pro") == ["P003"]
    assert labels(show="nonsense", sort="password", page="x") == labels()


def test_a_participants_pages_show_each_selection_and_its_plot(owner, two):
    trials = analysis_of(1).trials.filter(task="pursuit")
    shown = table_of(owner, address("session", two[0]), "pursuit-trials")
    assert shown["Selected"].to_list() == trials["selected"].to_list() == trials["target"].to_list()
    assert (1000 * shown["Response (s)"]).to_list() == pytest.approx(
        trials["response_ms"].to_list()
    )
    assert len(figures_in(owner.get(address("trials", two[0])))) == 2 * len(trials)
    dot = owner.get(address("trials", two[0]), {"trial": analysis_of(1).validation["trial"][0]})
    assert dot.context["task"] == "validation"
    assert 'id="chosen"' in dot.text


def test_segments_set_aside_and_disturbed_trials_are_shown(owner, two):
    session = two[0]
    sizes = dict.fromkeys(("number", "size", "width", "height", "frames"), 8)
    damage = {"state": Segment.State.SET_ASIDE, "error": "The segment is not valid h264."}
    session.segments.create(run=session.runs.get(), first_ms=500, last_ms=1000, **sizes, **damage)
    session.attempts.filter(task="pursuit").update(flags=["face_lost"])
    assert table_of(owner, address("session", session), "video-that-was-set-aside").rows() == [
        (0.5, 1.0, 8, "The segment is not valid h264.")
    ]
    assert "Attempt 1 is flagged: face lost." in owner.get(address("trials", session)).text


def test_the_replay_has_the_paths_and_the_gaze_of_the_analysis(owner, two):
    data, analysis = owner.get(address("replay", two[0])).context["data"], analysis_of(1)
    assert np.array(data["x"], float) == pytest.approx(
        analysis.samples["gaze_x_px"].to_numpy(), abs=0.5, nan_ok=True
    )
    trial = next(trial for trial in data["trials"] if trial["task"] == "pursuit")
    row = analysis.trials.filter(trial=trial["id"]).row(0, named=True)
    assert trial["selectedAt"] == pytest.approx(row["start_ms"] + 1000 + row["response_ms"])
    assert len(trial["objects"]) == row["objects"]
    assert data["trials"][-1]["stimulus"]["box"] == pytest.approx((76.8, 0, 1382.4, 864))
