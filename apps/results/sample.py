"""Who counts in a study's figures, and why the others do not. Pages and exports both ask here."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from apps.participants.models import Session
from apps.results.digests import unpack
from apps.results.models import Decision, Digest, Result, State
from apps.studies.models import Study
from apps.studies.rules import ExclusionRules

Ground = Literal["hand", "rule", "unfinished", "running", "waiting", "failed", "simulated"]
GROUNDS: dict[Ground, str] = {
    "rule": "by an exclusion rule",
    "hand": "by hand",
    "unfinished": "left early",
    "running": "still taking part",
    "waiting": "not analysed yet",
    "failed": "could not be analysed",
    "simulated": "simulated",
}


@dataclass(frozen=True)
class Entry:
    """A session and how it counts."""

    session: Session
    result: Result | None
    decision: Decision | None
    rules: ExclusionRules
    ground: Ground | None
    """Why it is left out. None if it counts."""
    reason: str

    @property
    def label(self) -> str:
        return self.session.label

    @property
    def simulated(self) -> bool:
        return self.session.kind == Session.Kind.SIMULATED

    @property
    def kept_by_hand(self) -> bool:
        """Whether it counts only because a researcher said so."""
        undecided, _ = _standing(self.session, self.result, None, self.rules)
        return self.ground is None and undecided is not None


@dataclass(frozen=True)
class Sample:
    """A study's real sessions, or its simulated ones. The two are never pooled."""

    study: Study
    entries: list[Entry]
    """Every session but previews and those screened out, in the order of arrival."""
    simulated: bool

    @cached_property
    def included(self) -> list[Entry]:
        return [entry for entry in self.members if entry.ground is None]

    @cached_property
    def members(self) -> list[Entry]:
        """The sessions of this kind, whether they count or not."""
        return [entry for entry in self.entries if entry.simulated == self.simulated]

    @property
    def results(self) -> list[Result]:
        return [entry.result for entry in self.included if entry.result]

    @property
    def others(self) -> int:
        """How many sessions are of the other kind."""
        return len(self.entries) - len(self.members)

    @property
    def left_out(self) -> int:
        return len(self.members) - len(self.included)

    @property
    def grounds(self) -> str:
        """As in "2 by an exclusion rule, 1 left early"."""
        counts = Counter(entry.ground for entry in self.members)
        return ", ".join(f"{counts[key]} {words}" for key, words in GROUNDS.items() if counts[key])

    def caption(self, used: int | None = None) -> str:
        """For a figure or table that rests on `used` of those who count, or on all of them."""
        used = len(self.included) if used is None else used
        text = f"{used} {'simulated ' * self.simulated}participant{pluralize(used)}"
        if without := len(self.included) - used:
            text += f", {without} more without such data"
        return f"{text}; {self.left_out or 'none'} left out"

    def flagged(self) -> list[Entry]:
        """Every session, with the simulated ones left out too where there are real ones."""
        return [
            replace(entry, ground="simulated", reason="Simulated")
            if entry.simulated and not self.simulated
            else entry
            for entry in self.entries
        ]

    def place_of(self, column: str) -> pl.Expr:
        """A key that sorts conditions as the design lists them, and all else after, by value."""
        listed = self.study.draft_json.get("conditions", []) if column == "condition" else []
        places = {name: place for place, name in enumerate(listed)}
        named = pl.col(column).cast(pl.String)
        place = named.replace_strict(places, default=len(places), return_dtype=pl.Int64)
        return pl.struct(place.alias("place"), column)

    def table(self, name: str) -> pl.DataFrame | None:
        """The digests `name` of those who count."""
        return stack_digests(self.study, self.included, name)


def stack_digests(study: Study, entries: list[Entry], name: str) -> pl.DataFrame | None:
    """The entries' digests end to end, with a `participant` column. None if nobody has one."""
    labels = {entry.result.pk: entry.label for entry in entries if entry.result}
    digests = Digest.objects.filter(result__session__study=study, name=name)
    stored = dict(digests.values_list("result", "table"))
    parts = {label: unpack(stored[result]) for result, label in labels.items() if result in stored}
    if not parts:
        return None
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts.values()])
    participant = pl.Series(list(parts), dtype=pl.Enum(list(parts))).gather(owners)
    return pl.concat(parts.values(), rechunk=True).with_columns(participant=participant)


def study_sample(study: Study, simulated: bool = False) -> Sample:
    """The real sessions, unless the simulated ones are asked for or are all that has results."""
    entries = entries_of(study, study.sessions.in_results())
    real = any(entry.result and not entry.simulated for entry in entries)
    return Sample(study, entries, (simulated or not real) and any(e.simulated for e in entries))


def entries_of(study: Study, sessions: QuerySet[Session]) -> list[Entry]:
    """Each session is held to the rules of the version that it took, an upload to today's."""
    stored = study.versions.values_list("pk", "design_json__exclusion")
    rules = {version: ExclusionRules.model_validate(limits or {}) for version, limits in stored}
    drafted = ExclusionRules.model_validate(study.draft_json.get("exclusion", {}))
    related = sessions.select_related("result", "processing", "decision")
    return [
        _entry(session, rules.get(session.version_id or study.current_version_id or 0, drafted))
        for session in related.defer("result__provenance", "processing__settings")
    ]


def _entry(session: Session, rules: ExclusionRules) -> Entry:
    result, decision = getattr(session, "result", None), getattr(session, "decision", None)
    return Entry(session, result, decision, rules, *_standing(session, result, decision, rules))


def _standing(
    session: Session, result: Result | None, decision: Decision | None, rules: ExclusionRules
) -> tuple[Ground | None, str]:
    processing = getattr(session, "processing", None)
    if decision and decision.exclude:
        return "hand", decision.reason
    if session.status == Session.Status.ACTIVE:
        return "running", "Still taking part"
    if result and decision:
        return None, ""
    if session.status == Session.Status.ABANDONED:
        return "unfinished", f"Left after {session.next_step} of {session.step_count} steps"
    # A result beside a failure is out of date, as when someone left, came back and finished.
    if processing and processing.state == State.FAILED:
        return "failed", processing.error
    if result is None:
        return "waiting", "Not analysed yet"
    broken = "; ".join(broken_rules(result, rules))
    return ("rule", broken) if broken else (None, "")


def broken_rules(result: Result, rules: ExclusionRules) -> Iterator[str]:
    """A value that could not be measured breaks its rule: a failed calibration has no accuracy."""
    loss_percent = None if result.data_loss is None else 100 * result.data_loss
    for name, value, limit, unit, side in (
        ("Validation error", result.accuracy_deg, rules.max_accuracy_deg, "°", "above"),
        ("Data loss", loss_percent, rules.max_data_loss_percent, "%", "above"),
        ("Frame rate", result.frame_rate_hz, rules.min_fps, " Hz", "below"),
    ):
        if limit is None:
            continue
        if value is None:
            yield f"{name} could not be measured"
        # A camera of exactly 30 frames a second must pass a limit of 30, whatever rounding did.
        elif round(value, 2) > limit if side == "above" else round(value, 2) < limit:
            yield f"{name} of {value:.2f}{unit} is {side} {limit:g}{unit}"
