"""What researchers do to one session: decide on it, add a tracker file, ask for its video."""

from functools import partial

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from apps.jobs.queue import enqueue
from apps.participants.models import Session
from apps.recordings.models import Segment
from apps.recordings.retention import delete_faces
from apps.results.digests import COMPARE_TRACKER
from apps.results.models import Decision, Digest, FaceFile, Processing, State, TrackerFile
from apps.teams.models import User
from worker.errors import InputError


def decide(session: Session, user: User, *, exclude: bool, reason: str) -> None:
    """Leave a session out, or keep it whatever the rules say. Nothing is deleted."""
    values = {"exclude": exclude, "reason": reason, "decided_by": user}
    Decision.objects.update_or_create(
        session=session, defaults=values | {"decided_at": timezone.now()}
    )


def delete_video(session: Session) -> None:
    """Delete the video and the eye patches, unless a result has yet to come from them."""
    if _awaits_analysis(session):
        raise InputError("The video is still needed: the session is not analysed yet.")
    delete_faces(session)


def _awaits_analysis(session: Session) -> bool:
    if session.status == Session.Status.ACTIVE:
        return True
    # Someone who left before the end of their first trial is never analysed.
    if session.status == Session.Status.ABANDONED and not session.attempts.kept().exists():
        return False
    if Processing.objects.filter(session=session, state=State.FAILED).exists():
        return False
    unmeasured = session.segments.filter(state=Segment.State.STORED)
    return not hasattr(session, "result") or unmeasured.exists()


def attach_tracker(
    session: Session, file: "UploadedFile[bytes]", screen_px: tuple[int, int] | None
) -> None:
    """Store a tracker file in place of any earlier one, and have it compared."""
    with transaction.atomic():
        remove_tracker(session)
        name = str(file.name)[-200:]
        stored = TrackerFile.objects.create(session=session, name=name, screen_px=screen_px)
    # Outside the transaction: SQLite would hold up every participant for a large file.
    try:
        default_storage.save(stored.path, file)
    except OSError:
        stored.delete()
        raise
    enqueue(COMPARE_TRACKER, session.pk)


@transaction.atomic
def correct_offset(stored: TrackerFile, offset_ms: float | None) -> None:
    """Compare again at the researcher's offset, or with None at the one that the signals give."""
    TrackerFile.objects.filter(pk=stored.pk).update(
        corrected_offset_ms=offset_ms, state=State.WAITING, error="", requested_at=timezone.now()
    )
    _forget_comparison(stored.session)
    enqueue(COMPARE_TRACKER, stored.session_id)


@transaction.atomic
def remove_tracker(session: Session) -> None:
    for stored in TrackerFile.objects.filter(session=session):
        transaction.on_commit(partial(default_storage.delete, stored.path))
        stored.delete()
    _forget_comparison(session)


def _forget_comparison(session: Session) -> None:
    Digest.objects.filter(result__session=session, name__startswith="tracker ").delete()


def face_file(session: Session, kind: str) -> FaceFile | None:
    """The file, unless the video is gone or has grown since it was asked for."""
    if session.faces_deleted_at:
        return None
    stored = session.face_files.filter(kind=kind).first()
    if stored and session.segments.filter(stored_at__gt=stored.requested_at).exists():
        return None
    return stored


@transaction.atomic
def request_face_file(session: Session, kind: str) -> None:
    """Have the file made, unless it is there or under way."""
    if session.faces_deleted_at:
        raise InputError("The video has been deleted.")
    if not hasattr(session, "result") and session.kind != Session.Kind.UPLOADED:
        raise InputError("The session has not been analysed yet.")
    if (stored := face_file(session, kind)) and stored.state != State.FAILED:
        return
    fresh = {"state": State.WAITING, "error": "", "requested_at": timezone.now()}
    stored, _ = FaceFile.objects.update_or_create(session=session, kind=kind, defaults=fresh)
    enqueue("apps.results.errands.faces.make_face_file", stored.pk)
