import io
import re
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from apps.exports import workbook
from apps.exports.formats import export_files, zip_stream
from apps.exports.participants import participant_table
from apps.exports.selection import select
from apps.participants.device import Device
from apps.participants.withdrawal import withdraw
from apps.recordings.models import Attempt, Drawing
from apps.recordings.rehearsal import rehearse
from apps.studies.blocks.questions import Question, Questions
from apps.studies.lifecycle import open_study
from studyplatform.cli import main
from tests.analysed import address, analysis_of, rich_study, started, table_of, unzipped
from tests.researchers import owner_of, study_with
from tests.servers import ROOT
from worker.errors import InputError

STORED = {
    "trials": "trials",
    "samples": "samples",
    "validation": "validation",
    "attention": "attention",
    "attention_spans": "spans",
    "fixations": "fixations",
    "aoi": "aoi",
}


def test_tables_hold_the_analysis_unchanged_and_the_dictionary_covers_them(export):
    out, analysis = export("csv"), analysis_of(1)
    for file, name in STORED.items():
        table = analysis.tables[name]
        exported = pl.read_csv(out / f"{file}.csv", schema_overrides=table.schema)
        assert len(table), name
        assert_frame_equal(
            exported.filter(excluded=0).select(table.columns), table, check_exact=True
        )
    dictionary = pd.read_csv(out / "dictionary.csv")
    assert dictionary["description"].notna().all()
    described = dictionary.groupby("table")["column"].agg(list).to_dict()
    tables = {
        path.stem: pd.read_csv(path) for path in out.glob("*.csv") if path.stem != "dictionary"
    }
    assert {name: list(table.columns) for name, table in tables.items()} == described
    assert_frame_equal(
        pl.read_parquet(out / "samples.parquet"),
        pl.read_csv(out / "samples.csv"),
        check_dtypes=False,
    )
    paths, trial = tables["object_paths"], analysis.trials.filter(task="pursuit")[0]
    assert (
        paths[paths["trial"] == trial["trial"].item()]["object"].nunique()
        == trial["objects"].item()
    )


def test_everyone_is_exported_with_flags_and_nobody_is_pooled_silently(export):
    people = pl.read_csv(export("csv") / "participants.csv")
    assert people["participant", "simulated", "excluded", "exclusion_reason"].rows() == [
        ("P001", 0, 0, None),
        ("P002", 0, 1, '\'-"Asleep"\tat\nthe end'),
        ("P003", 0, 1, "Still taking part"),
        ("SIM001", 1, 1, "Simulated"),
    ]
    first, summary = people.row(0, named=True), analysis_of(1).summary
    assert {name: first[name] for name, _ in summary.measures} == dict(summary.measures)
    assert first["mcc"] == summary.contact_scores.mcc
    assert (first["consent_version"], first["screen_size_source"], first["distance_source"]) == (
        1,
        "assumed",
        "face",
    )


def test_a_participants_attention_never_pools_prompted_looks_with_free_viewing(study, export):
    trials = analysis_of(1).attention
    free = trials.drop_nulls("condition")
    first = pl.read_csv(export("csv") / "participants.csv").row(0, named=True)
    assert (first["attention_prompted"], len(free), len(trials)) == (0, 2, 3)
    for name in ("device_total_ms", "surroundings_total_ms", "shifts_to_surroundings"):
        assert first[name] == pytest.approx(free[name].sum())
    page = study.owner.get(address("session", study.sessions.get(label="P001")))
    facts = dict(page.context["headline"].facts)
    assert facts["Eye contact, free"] == f"{first['device_share']:.0%}"
    assert facts["Eye contact, cued"] == f"{trials['device_share'][0]:.0%}"


def test_an_answer_has_its_condition_and_a_scale_its_label(db, tmp_path):
    ease = Question(name="ease", prompt="How was it?", kind="scale", options=("Hard", "Easy"))
    blocks = [Questions(items=(ease,), condition=name) for name in ("Quiet", "Noisy")]
    study = study_with(*blocks, conditions=("Quiet", "Noisy"))
    open_study(study)
    rehearse(session := started(study))
    session.answers.filter(step=1).update(value=2)
    assert main(["export", study.slug, "--out", str(tmp_path)]) == 0
    assert pl.read_csv(tmp_path / "answers.csv")["condition", "number", "answer"].rows() == [
        ("Quiet", 1, "Hard"),
        ("Noisy", 2, "Easy"),
    ]
    assert table_of(owner_of(study.team), address("session", session), "answers").rows() == [
        ("How was it?", "Quiet", "1, Hard"),
        ("How was it?", "Noisy", "2, Easy"),
    ]


def test_the_workbook_has_the_same_numbers_and_no_formula(export):
    out = export("csv")
    book = openpyxl.load_workbook(out / "summary.xlsx")
    assert not [c for sheet in book for row in sheet.iter_rows() for c in row if c.data_type == "f"]
    for name in ("participants", "trials", "attention", "aoi"):
        sheet, table = pd.read_excel(out / "summary.xlsx", name), pd.read_csv(out / f"{name}.csv")
        numeric = table.select_dtypes("number").columns
        pd.testing.assert_frame_equal(sheet[numeric], table[numeric], check_dtype=False, rtol=1e-12)
    assert '=HYPERLINK("x")' in [cell.value for row in book["answers"].iter_rows() for cell in row]
    answers = pl.read_csv(out / "answers.csv").filter(participant="P001")
    assert answers["prompt", "answer", "number"].rows() == [
        ("'=1+1", None, -3.5),
        ("Pets?", "Cat", None),
        ("Pets?", '\'=HYPERLINK("x")', None),
    ]


def test_the_manuals_pandas_code_gives_the_numbers_of_the_page(study, export, monkeypatch):
    manual = (ROOT / "docs/first-study.md").read_text(encoding="utf-8")
    monkeypatch.chdir(export("csv"))
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names := {})
    shown = table_of(study.owner, address("pursuit", study), "by-trajectory")
    assert list(names["table"].index) == shown["Trajectory"].to_list() == ["circular", "linear"]
    assert names["table"].to_numpy() == pytest.approx(
        shown["Accuracy (%)", "Response (s)"].to_numpy() * [0.01, 1000]
    )


def test_a_screen_that_was_not_reported_is_empty_and_not_zero(db):
    session = started(study := rich_study())
    study.sessions.update(device=Device().model_dump())
    assert participant_table(select(study))["screen_width_px", "device"].rows() == [
        (None, "computer")
    ]
    assert "0 × 0" not in owner_of(study.team).get(address("session", session)).text


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 3)
    book = workbook.Workbook(tmp_path / "book.xlsx")
    book.append("trials", pl.DataFrame({"n": [1, 2, 3]}))
    book.append("trials", pl.DataFrame({"n": [4]}))
    book.close()
    sheets = pd.read_excel(tmp_path / "book.xlsx", None)
    assert {name: list(sheet["n"]) for name, sheet in sheets.items()} == {
        "trials": [1, 2],
        "trials 2": [3, 4],
    }


def test_a_repeated_trial_is_one_row_of_trials_and_two_of_attempts(study, export):
    kept = Attempt.objects.filter(session__label="P001", task="pursuit").first()
    Attempt.objects.filter(pk=kept.pk).update(number=2)
    kept.pk, kept.outcome, kept.flags = None, "repeated", ["hidden", "resized"]
    kept.start_ms, kept.end_ms = kept.start_ms - 300, kept.start_ms - 100
    kept.save()
    Drawing.objects.create(attempt=kept, paths=b"")
    out, columns = export("csv", "--participant", "P001"), ["order", "attempt", "flags"]
    assert pl.read_csv(out / "trials.csv").filter(trial=kept.trial)[columns].rows() == [
        (10, 2, None)
    ]
    assert pl.read_csv(out / "attempts.csv").filter(trial=kept.trial)[columns].rows() == [
        (10, 1, "hidden;resized"),
        (10, 2, None),
    ]
    assert set(pl.read_csv(out / "samples.csv")["participant"]) == {"P001"}


@pytest.mark.parametrize("format", ["csv", "tobii", "bids"])
def test_the_page_and_the_command_agree_and_keep_recruiter_ids_back(study, export, format):
    out, url = export(format), address("exports:download", study)
    response = study.owner.get(url, {"format": format})
    assert response.streaming
    files = unzipped(response)
    written = {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}
    assert files.keys() == written.keys()
    dated = {"README", "README.txt", "summary.xlsx"}
    assert [name for name in files if name not in dated and files[name] != written[name]] == []
    secret = study.sessions.get(label="P001").external_id.encode()
    assert not any(secret in contents for contents in files.values())
    asked = unzipped(study.owner.get(url, {"format": format, "recruiter_ids": "on"}))
    assert [name.split(".")[0] for name in asked if secret in asked[name]] == ["participants"]


def test_the_accuracy_csv_is_the_table_of_participants(study, export):
    response = study.owner.get(address("exports:accuracy", study))
    assert response.content == (export("csv") / "participants.csv").read_bytes()


def test_a_study_without_results_exports_its_sessions_as_csv_and_nothing_else(db, tmp_path, capsys):
    study, out = rich_study(), str(tmp_path / "out")
    assert main(["export", study.slug, "--format", "bids", "--out", out]) == 1
    assert main(["export", "nonesuch", "--out", out]) == 1
    assert main(["export", study.slug, "--participant", "P009", "--out", out]) == 1
    assert capsys.readouterr().err.splitlines() == [
        "studyplatform: There are no results to export yet: no session has been analysed.",
        f"studyplatform: There is no study nonesuch. The studies are: {study.slug}.",
        f"studyplatform: The study {study.slug} has no participant P009.",
    ]
    assert not list(tmp_path.iterdir())
    for expected in ([], ["P001"]):
        assert main(["export", study.slug, "--out", out]) == 0
        assert list(pd.read_csv(f"{out}/participants.csv")["participant"]) == expected
        started(study)


def test_an_export_does_not_overwrite_a_recordings_trials(db, tmp_path, capsys):
    (tmp_path / "recording.json").touch()
    assert main(["export", rich_study().slug, "--out", str(tmp_path)]) == 1
    assert "holds a recording" in capsys.readouterr().err


def test_a_withdrawal_during_an_export_leaves_no_zip_that_passes_for_whole(study):
    stream = zip_stream(export_files(select(study), "csv"))
    received = [next(stream)]
    withdraw(study.sessions.get(label="P002"))
    with pytest.raises(InputError, match="The results of P002 are gone"):
        received.extend(stream)
    assert not zipfile.is_zipfile(io.BytesIO(b"".join(received)))


@given(
    st.dictionaries(st.sampled_from(["a.csv", "é/b.gz", "c"]), st.lists(st.binary(), max_size=3))
)
def test_a_streamed_zip_holds_what_it_was_given(files):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(zip_stream(files.items()))))
    unpacked = {name: archive.read(name) for name in archive.namelist()}
    assert unpacked == {name: b"".join(chunks) for name, chunks in files.items()}
