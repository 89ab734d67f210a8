"""What the light stage takes, from the database and storage."""

import tempfile
from pathlib import Path

from apps.participants.models import Session
from apps.recordings.recording import build_recording
from apps.results.models import Processing
from apps.results.pipeline.chunks import load_chunks
from apps.results.pipeline.files import copy_folder
from apps.results.pipeline.uploads import tables_prefix
from worker.errors import InputError
from worker.formats.folder import read_recording
from worker.recording import Recording
from worker.settings import AnalysisSettings
from worker.signals import Patches, Signals

NO_FRAMES = "No video of this session could be measured."


def processing_of(session: Session) -> Processing:
    """The session's record, begun with the settings of its design or, if uploaded, its study's."""
    try:
        return session.processing
    except Processing.DoesNotExist:
        version = session.study.current_version
        design = session.design or (version.design if version else session.study.draft)
        settings = design.analysis.model_dump(mode="json")
        return Processing.objects.get_or_create(session=session, defaults={"settings": settings})[0]


def settings_of(session: Session) -> AnalysisSettings:
    """The settings of the session's stored signals and result."""
    return AnalysisSettings.model_validate(processing_of(session).settings)


def load_recording(session: Session) -> Recording:
    """What was shown in a session, whether it was taken here or uploaded."""
    if session.kind != Session.Kind.UPLOADED:
        return build_recording(session)
    with tempfile.TemporaryDirectory() as scratch:
        copy_folder(tables_prefix(session), Path(scratch))
        return read_recording(Path(scratch))


def load_inputs(session: Session) -> tuple[Recording, Signals, Patches | None]:
    """There are no patches once the faces have been deleted."""
    if not (chunks := list(session.chunks.order_by("first_ms"))):
        raise InputError(NO_FRAMES)
    return load_recording(session), *load_chunks(session, chunks)
