"""The vision stage on stored segments."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from django.db import transaction

from apps.jobs.running import TooEarlyError
from apps.participants.models import Session
from apps.recordings.files import read_segment
from apps.recordings.models import Segment
from apps.results.models import Processing, State
from apps.results.pipeline.chunks import delete_chunk_files, new_chunk
from apps.results.pipeline.files import read_file, write_file
from apps.results.pipeline.inputs import processing_of, settings_of
from worker.arrays import Pixels
from worker.errors import InputError
from worker.settings import AnalysisSettings
from worker.signals import Signals
from worker.vision.frames import Frame, decode_packets
from worker.vision.stage import Reference, find_reference, measure

Measured = tuple[Segment, Signals, Pixels]


def frames_of(segment: Segment) -> Iterator[Frame]:
    """A segment's frames, on the session's clock."""
    return decode_packets(segment.codec, read_segment(segment).packets(segment.run.offset_ms))


def _measure(
    segment: Segment, reference: Reference | None, settings: AnalysisSettings
) -> tuple[Signals, Pixels]:
    span_ms = segment.last_ms - segment.first_ms
    return measure(frames_of(segment), reference, settings, span_ms=span_ms)


def waiting_segments(session: Session, most: int) -> list[Segment]:
    """The earliest segments that are not measured yet."""
    waiting = session.segments.filter(state=Segment.State.STORED)
    return list(waiting.select_related("run").order_by("first_ms")[:most])


def measure_batch(session: Session, segments: Sequence[Segment]) -> list[Measured]:
    """Measure segments in time order, and keep their signals as one chunk.

    The reference is that of the session's earliest segment to yield one, however they arrive.
    """
    processing, settings = processing_of(session), settings_of(session)
    done: list[Measured] = []
    for segment in segments:
        try:
            if session.faces_deleted_at:
                raise InputError("The video was deleted before it was measured.")
            earliest = processing.reference_ms is None or segment.first_ms < processing.reference_ms
            if earliest:
                reference = find_reference(frames_of(segment), settings)
            else:
                reference = _read_reference(reference_file(session, processing.generation))
            done.append((segment, *_measure(segment, reference, settings)))
            # Only now, so that no segment that is set aside has any part in the result.
            if earliest and reference is not None:
                _adopt(processing, reference, segment.first_ms)
        except InputError as error:
            set_aside(segment, str(error))
    if done:
        _keep(processing, done)
    return done


def measure_afresh(
    session: Session, settings: AnalysisSettings
) -> Iterator[tuple[Segment, Reference | None, Signals, Pixels]]:
    """Measure all the session's usable segments with other settings, and keep nothing."""
    reference = None
    usable = session.segments.filter(state=Segment.State.MEASURED).select_related("run")
    for segment in usable.order_by("first_ms"):
        if reference is None:
            reference = find_reference(frames_of(segment), settings)
        yield segment, reference, *_measure(segment, reference, settings)


def set_aside(segment: Segment, reason: str) -> None:
    """Leave a segment out of the analysis for good. Its file stays."""
    waiting = Segment.objects.filter(pk=segment.pk, state=Segment.State.STORED)
    waiting.update(state=Segment.State.SET_ASIDE, error=reason)


def reference_file(session: Session, generation: int) -> str:
    return f"{session.faces_prefix}/reference-{generation}"


@lru_cache(maxsize=256)
def _read_reference(name: str) -> Reference:
    return Reference.from_bytes(read_file(name))


def unchanged(processing: Processing) -> Processing:
    """Lock the row for this transaction, or start over if the signals were begun afresh."""
    same = Processing.objects.filter(pk=processing.pk, generation=processing.generation)
    if (locked := same.select_for_update().first()) is None:
        raise TooEarlyError
    return locked


def _adopt(processing: Processing, reference: Reference, first_ms: float) -> None:
    """Take a new reference. Whatever was measured after its segment must be measured again."""
    session = processing.session
    measured = session.segments.filter(state=Segment.State.MEASURED)
    with transaction.atomic():
        unchanged(processing)
        processing.generation += 1
        processing.reference_ms = first_ms
        processing.save(update_fields=["generation", "reference_ms"])
        write_file(reference_file(session, processing.generation), reference.to_bytes())
        stale = []
        if measured.filter(first_ms__gt=first_ms).exists():
            stale = list(session.chunks.all())
            session.chunks.all().delete()
            measured.update(state=Segment.State.STORED)
    delete_chunk_files(session, stale)


def _keep(processing: Processing, done: Sequence[Measured]) -> None:
    segments, signals, patches = zip(*done, strict=True)
    chunk = new_chunk(
        processing.session, Signals.join(signals), np.concatenate(patches), merged=False
    )
    same = Processing.objects.filter(pk=processing.pk, generation=processing.generation)
    waiting = Segment.objects.filter(pk__in=[s.pk for s in segments], state=Segment.State.STORED)
    with transaction.atomic():
        if not same.update(state=State.WAITING):
            raise TooEarlyError
        # Fewer are waiting if this worker was taken for dead, and another did its work.
        if waiting.update(state=Segment.State.MEASURED) != len(segments):
            raise TooEarlyError
        chunk.save()
