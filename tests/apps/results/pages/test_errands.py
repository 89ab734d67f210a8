"""What researchers ask jobs for: reanalysis, detectors, tracker files, uploads and video."""

import io
import json
import zipfile

import av
import numpy as np
import polars as pl
import pytest
from django.core.files.storage import default_storage

from apps.jobs.running import run_pending
from apps.participants.models import Session
from apps.participants.withdrawal import withdraw
from apps.recordings.rehearsal import rehearse
from apps.results.changes import decide
from apps.results.models import ContactEvaluation, FaceFile, Result, StudyDetector, TrackerFile
from apps.results.pipeline.stored import load_table
from studyplatform.cli import main
from tests import filmed
from tests.analysed import (
    address,
    analysed,
    analysis_of,
    rich_study,
    started,
    table_of,
    tracker_file,
    unzipped,
)
from tests.researchers import submit
from tests.stimulus_files import upload, video_bytes


def test_reanalysis_shows_its_progress_its_refusals_and_the_mix_it_leaves(study, owner, two):
    owner.post(address("delete_video", two[1]))
    submit(owner, address("reanalyse", study), {"analysis.method": "published"})
    assert "0 of 2 done" in owner.get(address("progress", study)).text
    assert "being analysed again" in owner.get(address("exports:study", study)).text
    run_pending()
    assert owner.get(address("progress", study))["HX-Refresh"] == "true"
    page = owner.get(address("methods", study))
    assert "1 of 2 done" in page.text
    assert "P002</a>: These settings need the pictures of the eyes" in page.text
    assert "made in 2 different ways" in page.text
    assert "by the method of Bâce et al. (2020)" in page.context["text"]
    assert "by gathering evidence over time" in page.context["text"]


def test_a_withdrawal_reaches_the_detector_and_every_result_that_used_it(study, owner, two):
    other = rich_study("Second study")
    applied = analysed(other, 2)
    page = address("detection", study)
    owner.post(page, {"action": "train", "name": "Lab", "teacher": "default"})
    owner.post(address("detection", other), {"action": "evaluate", "others": [study.pk]})
    assert owner.get(address("detection_pending", study)).status_code == 204
    run_pending()
    scores = table_of(owner, address("detection", other), "in-numbers")
    assert set(scores["Protocol"]) == {"Own data", "Leave one out", "Across studies"}
    own = scores.filter(pl.col("Method") == "default", pl.col("Scored on") == "Second study")
    assert own["MCC"].item() == pytest.approx(analysis_of(2).summary.contact_scores.mcc)

    detector = StudyDetector.objects.get()
    saved = json.loads(owner.get(address("detector_file", study, detector.pk)).content)
    assert saved["participants"] == [f"P00{n} of {study.name}" for n in (1, 2)]
    submit(owner, address("reanalyse", other), {"detector": detector.pk})
    owner.post(address("delete_detector", study, detector.pk))
    run_pending()
    owner.post(address("delete_detector", study, detector.pk))
    assert Result.objects.get(session=applied).detector == detector

    owner.post(address("erase", two[0]))
    run_pending()
    assert StudyDetector.objects.count() == ContactEvaluation.objects.count() == 0
    assert filmed.numbers(applied) == filmed.numbers_of(analysis_of(2))


def test_a_detector_is_never_trained_on_someone_who_withdrew_while_it_waited(study, owner, two):
    owner.post(address("detection", study), {"action": "train", "name": "L", "teacher": "default"})
    withdraw(two[0])
    run_pending()
    assert not StudyDetector.objects.exists()


def test_simulated_and_real_studies_are_not_evaluated_together(study, owner, two):
    other = rich_study("Rendered")
    analysed(other, kind=Session.Kind.SIMULATED)
    page = owner.post(address("detection", study), {"action": "evaluate", "others": [other.pk]})
    assert "would mix simulated participants with real ones" in page.text


def test_video_is_not_deleted_before_its_result_is_made(study, owner):
    def deleted(session):
        owner.post(address("delete_video", session))
        return Session.objects.get(pk=session.pk).faces_deleted_at is not None

    decide(running := started(study), owner.user, exclude=True, reason="A colleague")
    rehearse(left := started(study))
    Session.objects.filter(pk=left.pk).update(status=Session.Status.ABANDONED)
    never_began = started(study, status=Session.Status.ABANDONED)
    sessions = running, left, never_began, analysed(study)
    assert [deleted(session) for session in sessions] == [False, False, True, True]


def compared(owner, session, **sent):
    owner.post(address("tracker", session), sent)
    run_pending()
    return TrackerFile.objects.filter(session=session).first()


def test_a_tracker_is_aligned_can_be_corrected_and_joins_the_studys_figures(study, owner, two):
    def correlation():
        return table_of(owner, address("tracker", two[0]), "agreement")["Correlation"][0]

    stored = compared(owner, two[0], action="upload", file=tracker_file(1, 5000))
    assert stored.alignment["offset_ms"] == pytest.approx(5000, abs=1000 / 15)
    systems = table_of(owner, address("tracker", two[0]), "accuracy-precision-and-data-loss")
    assert systems["Accuracy (°)"][0] == pytest.approx(two[0].result.accuracy_deg)
    methods = table_of(owner, address("competitors", study), "in-numbers")
    assert set(methods.filter(Method="Pursuits on the tracker")["n"]) == {1}
    tables = unzipped(owner.get(address("exports:download", study)))
    assert pl.read_csv(tables["tracker_quality.csv"])["accuracy_deg"].equals(
        systems["Accuracy (°)"]
    )

    found = correlation()
    compared(owner, two[0], action="correct", offset_ms=5800)
    assert correlation() < found - 0.05
    assert "Offset set by hand" in owner.get(address("tracker", two[0])).text
    compared(owner, two[0], action="reset")
    assert correlation() == found

    submit(
        owner, address("reanalyse", study) + "?participant=P001", {"analysis.dot_settle_ms": 800}
    )
    run_pending()
    again = table_of(owner, address("tracker", two[0]), "accuracy-precision-and-data-loss")
    assert again["Accuracy (°)"][0] == pytest.approx(
        Result.objects.get(session=two[0]).accuracy_deg
    )
    assert again["Accuracy (°)"][0] != systems["Accuracy (°)"][0]
    assert compared(owner, two[0], action="remove") is None
    assert "tracker" not in owner.get(address("competitors", study)).text


def test_another_sessions_tracker_file_and_a_wrong_file_are_refused(owner, two):
    page = address("tracker", two[0])
    stored = compared(owner, two[0], action="upload", file=tracker_file(2, 5000))
    assert (stored.state, stored.comparison) == ("failed", None)
    assert "tracker.tsv does not seem to be from this session" in owner.get(page).text
    compared(owner, two[0], action="correct", offset_ms=5000)
    assert "the signals do not confirm it" in owner.get(page).text
    stored = compared(owner, two[0], action="upload", file=upload(b"a,b\n1,2\n", "notes.csv"))
    assert stored.error.startswith("notes.csv")
    assert "Give the offset yourself" not in owner.get(page).text


def zipped(files, name="recording.zip"):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, contents in files.items():
            archive.writestr(path, contents)
    return upload(packed.getvalue(), name)


def assert_same_numbers(owner, session, out):
    """What `analyse` wrote to `out` is on the pages and in each export."""
    url = address("exports:session_download", session)
    csv, tobii, bids = (unzipped(owner.get(url, {"format": f})) for f in ("csv", "tobii", "bids"))
    accuracy_deg = json.loads((out / "quality.json").read_text("utf-8"))["accuracy_deg"]
    quality = table_of(owner, address("study", session.study), "data-quality")
    assert {
        quality.filter(Measure="Accuracy (°)")["Mean"].item(),
        pl.read_csv(csv["participants.csv"])["accuracy_deg"].item(),
        pl.read_csv(tobii["P001.tsv"], separator="\t")["Average validation accuracy [°]"][0],
        pl.read_csv(bids["participants.tsv"], separator="\t")["accuracy_deg"].item(),
    } == {accuracy_deg}
    for page in (address("session", session), address("sessions", session.study)):
        assert f">{accuracy_deg:.2f}" in owner.get(page).text
    for name in ("trials.csv", "samples.csv"):
        written = pl.read_csv(out / name)
        assert pl.read_csv(csv[name]).select(written.columns).equals(written), name


def test_a_downloaded_recording_gives_the_same_numbers_everywhere(db, owner, tmp_path):
    session = filmed.finished_session(filmed.short_study())
    run_pending()
    for kind in FaceFile.Kind:
        assert owner.get(address("face_file", session, kind)).status_code == 404
        owner.post(address("prepare_face_file", session, kind))
    run_pending()

    film = owner.get(address("face_file", session, "film")).getvalue()
    with av.open(io.BytesIO(film)) as video:
        shown_ms = np.array([1000 * frame.time for frame in video.decode()])
    start_ms = session.face_files.get(kind="film").start_ms
    captured_ms = load_table(session.result, "samples")["time_ms"].to_numpy()
    assert shown_ms + start_ms == pytest.approx(captured_ms, abs=0.51)

    files = unzipped(owner.get(address("face_file", session, "folder")))
    zipfile.ZipFile(zipped(files)).extractall(tmp_path)
    assert main(["analyse", str(tmp_path / "P001"), "--out", str(tmp_path / "out")]) == 0
    assert_same_numbers(owner, session, tmp_path / "out")

    as_on_a_mac = zipped(files | {"__MACOSX/P001/._trials.csv": b"\0", "P001/.DS_Store": b"\0"})
    owner.post(address("upload", session.study), {"recording": as_on_a_mac, "consented": "on"})
    run_pending()
    copy = Session.objects.get(label="U001")
    assert filmed.numbers(copy) == filmed.numbers(session)
    for name in ("session", "trials", "replay", "tracker"):
        assert owner.get(address(name, copy)).status_code == 200

    paths = [stored.path for stored in session.face_files.all()]
    owner.post(address("delete_video", session))
    assert not any(map(default_storage.exists, paths))
    assert owner.get(address("face_file", session, "film")).status_code == 404


def test_a_bare_video_without_a_face_gets_every_page_and_export(study, owner):
    sent = {"recording": upload(video_bytes(), "clip.webm"), "consented": "on"}
    page = owner.post(address("upload", study), sent).url
    run_pending()
    assert "No face was found" in owner.get(page).text
    session = study.sessions.get()
    for name in ("trials", "replay"):
        assert owner.get(address(name, session)).status_code == 200
    for name in ("study", "pursuit", "attention", "stimuli", "detection", "methods", "sessions"):
        assert owner.get(address(name, study)).status_code == 200
    for name in ("csv", "tobii", "bids"):
        assert unzipped(owner.get(address("exports:download", study), {"format": name}))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (lambda: upload(b"not a zip", "a.zip"), "The zip file cannot be opened"),
        (lambda: zipped({"empty/": b""}), "holds no recording"),
        (lambda: zipped({"a/video.mp4": b"1", "b/video.mp4": b"2"}), "two files called video.mp4"),
        (
            lambda: zipped({"../../video.mp4": b"1", "trials.csv": b"x"}),
            "The upload has no recording",
        ),
        (lambda: zipped({"video.mp4": bytes(2_000_000)}), "larger than the limit of 1 MB"),
        (lambda: zipped({f"{n}.txt": b"1" for n in range(101)}), "over 100 files"),
        (lambda: upload(b"trial,task", "trials.csv"), "trials.csv is not a video"),
    ],
)
def test_a_bad_upload_names_the_cause_and_leaves_no_session(db, owner, settings, file, cause):
    settings.SESSION_MAX_BYTES = 1_000_000
    study = rich_study()
    page = owner.post(address("upload", study), {"recording": file(), "consented": "on"})
    assert cause in page.context["form"].errors["recording"][0]
    assert not study.sessions.exists()


def test_a_full_disk_refuses_uploads_and_is_shown_to_researchers(study, owner, settings):
    settings.MIN_FREE_BYTES = 10**18
    sent = {"recording": upload(b"1", "clip.webm"), "consented": "on"}
    assert "disk is nearly full" in owner.post(address("upload", study), sent).text
    assert not study.sessions.exists()
    assert "disk is nearly full" in owner.get(address("study", study)).text
