"""What is learnt from several participants together: detectors, and the methods' evaluation."""

from collections.abc import Sequence

from django.db import transaction

from apps.jobs.queue import Priority, enqueue
from apps.results.models import ContactEvaluation, Result, StudyDetector
from apps.results.sample import Sample
from worker.contact.detector import Detector
from worker.errors import InputError

MOST_SESSIONS = 60
"""Leaving each participant out in turn trains that many classifiers for each of four methods."""


def load_detector(detector_id: int) -> Detector:
    """A trained detector."""
    stored = StudyDetector.objects.filter(pk=detector_id).first()
    if stored is None or stored.data is None:
        raise InputError("The detector has been deleted.")
    return Detector.from_bytes(bytes(stored.data), stored.name)


@transaction.atomic
def request_detector(sample: Sample, name: str, teacher: str) -> StudyDetector:
    """Have a detector trained on those who count."""
    detector = StudyDetector.objects.create(
        study=sample.study, name=name, teacher=teacher, **_members([sample])
    )
    enqueue("apps.results.errands.contact.train", detector.pk, priority=Priority.BULK)
    return detector


@transaction.atomic
def request_evaluation(sample: Sample, others: Sequence[Sample] = ()) -> ContactEvaluation:
    """Have the methods scored on this study, and across it and `others`. It replaces the last."""
    members = _members([sample, *others])
    sample.study.contact_evaluations.filter(simulated=sample.simulated).delete()
    evaluation = ContactEvaluation.objects.create(study=sample.study, **members)
    enqueue("apps.results.errands.contact.evaluate", evaluation.pk, priority=Priority.BULK)
    return evaluation


def _members(samples: Sequence[Sample]) -> dict[str, object]:
    keys, captions = [], []
    for sample in samples:
        name = sample.study.name
        if sample.simulated != samples[0].simulated:
            raise InputError(f"“{name}” would mix simulated participants with real ones.")
        own = [
            entry.session.key.hex
            for entry in sample.included
            if entry.result and entry.result.summary["measures"]["eye_contact_trials"]
        ]
        if not own:
            raise InputError(f"Nobody who counts in “{name}” has an eye-contact trial.")
        most = MOST_SESSIONS // len(samples)
        keys += own[:most]
        caption = sample.caption(len(own)) + f"; the first {most} were used" * (len(own) > most)
        captions.append(f"{name}: {caption}" if len(samples) > 1 else caption)
    return {
        "session_keys": " ".join(keys),
        "simulated": samples[0].simulated,
        "sample": ". ".join(captions),
    }


def forget_participant(session_key: str) -> list[int]:
    """Delete all that was learnt from a session, in any study.

    Returns the sessions whose results used a deleted detector, and so must be made again.
    """
    ContactEvaluation.objects.filter(session_keys__contains=session_key).delete()
    detectors = StudyDetector.objects.filter(session_keys__contains=session_key)
    affected = list(Result.objects.filter(detector__in=detectors).values_list("session", flat=True))
    detectors.delete()
    return affected
