import random
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.jobs.running import run_pending
from apps.participants.models import Session
from apps.participants.sessions import create_session
from apps.participants.withdrawal import withdraw
from apps.recordings.feedback import ANALYSE_SESSION, MEASURE_SEGMENTS
from apps.recordings.retention import apply_retention, delete_faces
from apps.recordings.storing import store_segment
from apps.results.models import Processing, Result
from apps.results.pipeline import measuring
from apps.results.pipeline.inputs import settings_of
from apps.results.pipeline.stored import load_table
from tests import filmed
from worker.segments import parse_segment


def files_under(prefix):
    return [path for path in Path(default_storage.path(prefix)).rglob("*") if path.is_file()]


def undecodable(data):
    parsed = parse_segment(data)
    return filmed.segment(parsed.header.number, [(t, b"not video") for t, _ in parsed.packets()])


def test_a_preview_is_analysed_with_the_settings_of_its_draft(db):
    study = filmed.short_study()
    study.draft_json = study.draft_json | {"analysis": {"method": "published"}}
    preview = create_session(study, None, kind=Session.Kind.PREVIEW)
    assert settings_of(preview).method == "published"


def test_a_finished_session_gets_a_result_with_the_followed_objects(analysed):
    pursuits = load_table(analysed.result, "trials").filter(task="pursuit")
    assert pursuits["correct"].to_list() == [True, True]
    assert 0 < analysed.result.accuracy_deg < 5
    assert analysed.result.frame_rate_hz == pytest.approx(15, abs=1)
    assert analysed.processing.state == "done"
    frames = sum(segment.frames for segment in analysed.segments.all())
    assert len(load_table(analysed.result, "samples")) == frames
    assert not Job.objects.exists()


def test_analysis_leaves_one_file_of_patches_for_all_the_segments(analysed):
    assert len(files_under(f"{analysed.faces_prefix}/patches")) == analysed.chunks.count() == 1


@pytest.mark.parametrize("seed", [0, 1])
def test_the_result_is_the_same_in_any_order_with_repeats(study, undisturbed, seed):
    rng = random.Random(seed)
    arrivals = filmed.video() + rng.sample(filmed.video(), 10)
    rng.shuffle(arrivals)
    session = filmed.rehearsed_session(study)
    for data in arrivals:
        store_segment(session, data)
        if rng.random() < 0.3:
            run_pending()
    filmed.finish(session)
    run_pending()
    assert filmed.numbers(session) == undisturbed


@pytest.mark.parametrize("late", [0, 30], ids=["the reference", "a middle one"])
def test_a_segment_that_comes_after_the_result_completes_it(study, undisturbed, late):
    session = filmed.finished_session(study, filmed.video()[:late] + filmed.video()[late + 1 :])
    run_pending()
    assert filmed.numbers(session) != undisturbed
    store_segment(session, filmed.video()[late])
    run_pending()
    assert filmed.numbers(session) == undisturbed


@pytest.mark.parametrize("faces_deleted", [False, True])
def test_jobs_that_run_twice_change_nothing(analysed, undisturbed, faces_deleted):
    if faces_deleted:
        delete_faces(analysed)
    enqueue(MEASURE_SEGMENTS, analysed.pk)
    enqueue(ANALYSE_SESSION, analysed.pk)
    run_pending()
    assert filmed.numbers(analysed) == undisturbed
    assert Processing.objects.get(session=analysed).state == "done"


def test_an_undecodable_segment_is_set_aside_and_its_video_is_kept(db):
    video = filmed.video().copy()
    video[3] = undecodable(video[3])
    session = filmed.finished_session(filmed.short_study("analysed"), video)
    run_pending()
    session.refresh_from_db()
    (bad,) = session.segments.filter(state="set_aside")
    assert bad.number == 3
    assert "h264" in bad.error
    assert session.result.segments_set_aside == 1
    assert session.faces_deleted_at is None


def test_of_a_batch_that_always_fails_only_the_segment_at_fault_is_set_aside(study, monkeypatch):
    read = measuring.read_segment

    def failing(segment):
        if segment.number == 7:
            raise MemoryError("too large")
        return read(segment)

    monkeypatch.setattr(measuring, "read_segment", failing)
    session = filmed.finished_session(study)
    run_pending()
    left_out = session.segments.exclude(state="measured").values_list("number", "error")
    assert list(left_out) == [(7, "MemoryError: too large")]
    assert Result.objects.filter(session=session).exists()


def test_a_session_without_usable_video_says_so(study):
    session = filmed.finished_session(study, [undecodable(filmed.video()[0])])
    run_pending()
    processing = Processing.objects.get(session=session)
    assert processing.state == "failed"
    assert processing.error == "No video of this session could be measured."


def test_an_abandoned_session_is_analysed_as_far_as_it_went(study):
    session = filmed.rehearsed_session(study)
    last = session.attempts.last()
    last.delete()
    for data in filmed.video():
        if parse_segment(data).header.times_ms[0] < last.start_ms:
            store_segment(session, data)
    run_pending()
    assert not Result.objects.exists()
    Session.objects.update(last_seen_at=timezone.now() - timedelta(days=1))
    apply_retention()
    run_pending()
    trials = load_table(Result.objects.get(), "trials")
    assert trials.filter(task="pursuit")["correct"].to_list() == [True]


def test_video_that_is_kept_until_analysed_goes_with_the_patches(db, undisturbed):
    session = filmed.finished_session(filmed.short_study("analysed"))
    run_pending()
    assert files_under(session.faces_prefix) == []
    assert filmed.numbers(session) == undisturbed


@pytest.mark.parametrize(
    ("delete", "folder"), [(withdraw, "prefix"), (delete_faces, "faces_prefix")]
)
def test_a_deletion_reaches_what_a_running_job_writes(study, monkeypatch, told, delete, folder):
    session = filmed.rehearsed_session(study)
    store_segment(session, filmed.video()[0])
    run_pending()
    measure = measuring.measure

    def deleted_meanwhile(*arguments, **options):
        measured = measure(*arguments, **options)
        delete(Session.objects.get(pk=session.pk))
        return measured

    monkeypatch.setattr("apps.participants.withdrawal.notify", lambda *_: None)
    monkeypatch.setattr(measuring, "measure", deleted_meanwhile)
    store_segment(session, filmed.video()[1])
    run_pending()
    assert files_under(getattr(session, folder)) == []
    assert not Job.objects.exclude(error="").exists()
