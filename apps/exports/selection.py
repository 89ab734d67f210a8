"""What an export covers, and one participant's data at a time."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from apps.participants.models import Session
from apps.results.pipeline.inputs import load_recording
from apps.results.pipeline.stored import load_table
from apps.results.sample import Entry, Sample, study_sample
from apps.results.showings import Staging, staging_of
from apps.studies.models import Study
from worker.analysis.record import Summary
from worker.errors import InputError
from worker.recording import Recording

ExportFile = tuple[str, Iterable[bytes]]
"""A path inside the export, and its contents. Each is read to its end before the next is made."""


class Member:
    """One participant in an export. What is loaded for them goes when this does."""

    def __init__(self, entry: Entry) -> None:
        self.entry, self.label, self.result = entry, entry.label, entry.result
        # A session keeps its plan once it has read it, and hundreds of those fill the memory.
        self.session: Session = copy.copy(entry.session)

    @cached_property
    def summary(self) -> Summary:
        assert self.result is not None
        return Summary.model_validate(self.result.summary)

    @cached_property
    def recording(self) -> Recording:
        return load_recording(self.session)

    @cached_property
    def staging(self) -> Staging:
        return staging_of(self.session, self.recording)

    def table(self, name: str) -> pl.DataFrame:
        """One table of the stored `Analysis`."""
        assert self.result is not None
        try:
            return load_table(self.result, name)
        except FileNotFoundError as error:
            raise InputError(
                f"The results of {self.label} are gone, as after a withdrawal. Export again."
            ) from error


@dataclass(frozen=True)
class Selection:
    """The sessions of an export, each flagged as the study's pages count it."""

    study: Study
    entries: list[Entry]
    sample: Sample
    """Those among them that the methods paragraph describes."""
    recruiter_ids: bool
    subject: str
    """Who was asked for, as the access log says it."""

    def members(self) -> Iterator[Member]:
        return map(Member, self.entries)

    def analysed(self) -> Iterator[Member]:
        return (Member(entry) for entry in self.entries if entry.result)

    def require_results(self) -> None:
        if not any(entry.result for entry in self.entries):
            raise InputError("There are no results to export yet: no session has been analysed.")


def select(
    study: Study, participant: str | None = None, *, recruiter_ids: bool = False
) -> Selection:
    """Every session that took part, or the one that `participant` names."""
    sample = study_sample(study)
    entries = sample.flagged()
    if participant is not None:
        entries = [entry for entry in entries if entry.label == participant]
        if not entries:
            raise InputError(f"The study {study.slug} has no participant {participant}.")
        own = [entry for entry in sample.entries if entry.label == participant]
        sample = Sample(study, own, own[0].simulated)
    subject = (participant or "All participants") + " with recruiter ids" * recruiter_ids
    return Selection(study, entries, sample, recruiter_ids, subject)
