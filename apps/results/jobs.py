"""The pipeline's jobs. Only workers import this module, since it loads the vision libraries."""

import logging

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from apps.jobs.queue import Priority, enqueue
from apps.jobs.running import TooEarlyError, is_retry, on_giving_up
from apps.participants.models import Session
from apps.recordings.feedback import ANALYSE_SESSION, MEASURE_SEGMENTS, Verdict
from apps.recordings.files import read_stored
from apps.recordings.models import Attempt, Segment
from apps.results.detectors import forget_participant
from apps.results.models import Processing, State
from apps.results.pipeline import feedback, measuring
from apps.results.pipeline.analysing import analyse_and_store
from apps.results.pipeline.inputs import processing_of
from apps.results.pipeline.reanalysis import waiting_items
from apps.results.pipeline.sessions import find_session, outrun_by_deletion
from worker.errors import InputError
from worker.vision.frames import Frame
from worker.vision.stage import inspect

logger = logging.getLogger(__name__)

BATCH_SEGMENTS = 12
"""After these a session goes to the back of the line, so that a backlog delays no other."""


def warm_up() -> None:
    """Load the networks before the first participant waits for them."""
    inspect([Frame.from_rgb(np.zeros((64, 64, 3), np.uint8))])


def _set_first_aside(reason: str, session_id: int) -> None:
    if session := find_session(session_id):
        with transaction.atomic():
            for segment in measuring.waiting_segments(session, 1):
                measuring.set_aside(segment, reason)
            enqueue(MEASURE_SEGMENTS, session_id, priority=Priority.LIVE)


@on_giving_up(_set_first_aside)
def measure_segments(session_id: int) -> None:
    """Run the vision stage on a session's waiting segments, and tell its page what they show."""
    if (session := find_session(session_id)) is None:
        return
    generation = processing_of(session).generation
    segments = measuring.waiting_segments(session, BATCH_SEGMENTS)
    # After a failure each is kept as it is done, so the one at fault ends up first in line.
    batches = [[segment] for segment in segments] if is_retry() else [segments]
    with outrun_by_deletion(session):
        done = [each for batch in batches for each in measuring.measure_batch(session, batch)]
    if len(segments) == BATCH_SEGMENTS or processing_of(session).generation != generation:
        enqueue(MEASURE_SEGMENTS, session_id, priority=Priority.LIVE)
    elif session.status != Session.Status.ACTIVE:
        enqueue(ANALYSE_SESSION, session_id)
    if session.status == Session.Status.ACTIVE and not is_retry():
        # A fault in feedback must never count against a segment.
        try:
            feedback.report(session, done)
        except Exception:
            logger.exception("No feedback for session %s", session_id)


def inspect_camera(session_id: int, name: str) -> None:
    """Tell the page what a frame of its camera check shows, and delete the frame.

    No frame is tried twice: the page keeps sending newer ones.
    """
    try:
        if (session := find_session(session_id)) and not is_retry():
            feedback.tell(session, feedback.camera_guidance(read_stored(name)))
    except (InputError, FileNotFoundError) as error:
        logger.warning("A frame of a camera check could not be read: %s", error)
    finally:
        default_storage.delete(name)


def _report_no_accuracy(reason: str, attempt_id: int) -> None:
    if dot := Attempt.objects.filter(pk=attempt_id).first():
        feedback.tell(dot.session, Verdict(step=dot.step, attempt=dot.number, accuracy_deg=None))


@on_giving_up(_report_no_accuracy)
def check_validation(attempt_id: int) -> None:
    """Tell the page how accurate the validation that ended with this dot was."""
    if dot := Attempt.objects.filter(pk=attempt_id).first():
        if dot.session.segments.filter(
            state=Segment.State.STORED, first_ms__lt=dot.end_ms
        ).exists():
            raise TooEarlyError
        feedback.tell(dot.session, feedback.validation_verdict(dot))


def _record_failed_analysis(reason: str, session_id: int) -> None:
    if (session := find_session(session_id)) is None:
        return
    with transaction.atomic():
        if item := waiting_items(session_id).first():
            item.state, item.reason = State.FAILED, reason
            item.save()
            if waiting_items(session_id).exists() or processing_of(session).state == State.WAITING:
                enqueue(ANALYSE_SESSION, session_id)
        else:
            failed = Processing.objects.filter(pk=processing_of(session).pk)
            failed.update(state=State.FAILED, error=reason)


@on_giving_up(_record_failed_analysis)
def analyse_session(session_id: int) -> None:
    """Make an ended session's result, with the settings of a reanalysis if one is waiting."""
    if (session := find_session(session_id)) is None:
        return
    item = waiting_items(session_id).first()
    if session.status == Session.Status.ACTIVE and item is None:
        return
    if session.status != Session.Status.ACTIVE and measuring.waiting_segments(session, 1):
        # Nobody is watching any more, so the backlog leaves the live lane. It ends by coming here.
        enqueue(MEASURE_SEGMENTS, session_id)
        return
    with outrun_by_deletion(session):
        analyse_and_store(session, item.reanalysis if item else None)
    if waiting_items(session_id).exists():
        enqueue(ANALYSE_SESSION, session_id)


@transaction.atomic
def forget_session(study_id: int, session_key: str) -> None:
    """Delete what was learnt from someone who withdrew, and redo the results that used it."""
    for session_id in forget_participant(session_key):
        enqueue(ANALYSE_SESSION, session_id)
