"""The tidy tables, each as its dictionary and a function from a participant to their rows."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from apps.exports.participants import KEY_COLUMNS, keys_of
from apps.exports.selection import Member, Selection
from apps.participants.answers import answer_texts
from apps.participants.device import StimulusArea
from apps.recordings.models import Attempt
from apps.results.digests import unpack
from apps.studies.steps import AttentionStep
from worker.analysis.columns import COLUMNS
from worker.formats.trials import path_table
from worker.metrics.attention import ATTENTION_COLUMNS, pool_attention
from worker.pursuit import summary
from worker.trackers.columns import AGREEMENT_COLUMNS, SYSTEM_COLUMNS

SHOWING_COLUMNS = {
    "order": "The trial's place among those that this participant was shown, from 1",
    "attempt": "Which showing of the trial this is, from 1",
    "block": "The design's block",
    "stimulus": "The image, video or text that was shown",
    "flags": "What disturbed it, between semicolons, such as hidden, resized or face_lost",
    "drawn_frames": "Frames of the stimulus that the page drew",
    "dropped_frames": "Frames of the stimulus that the page missed",
    "area_width_px": "The stimulus area's width",
    "area_height_px": "Its height",
    "area_left_px": "Its place on the screen, from the left",
    "area_top_px": "Its place on the screen, from the top",
    "orientation": "landscape or portrait",
    "camera_side": "The side of the screen that the camera was on",
}
ATTEMPT_COLUMNS = {
    **{name: COLUMNS["trials"][name] for name in ("trial", "task", "condition")},
    "outcome": "completed (the attempt that is analysed), repeated, interrupted or running",
    "start_ms": "When its first frame was drawn",
    "end_ms": "When it ended",
    **SHOWING_COLUMNS,
}
ANSWER_COLUMNS = {
    "question": "The question's name",
    "block": "The design's block",
    "condition": "The condition of that block, or else the participant's",
    "step": "The step's place in this participant's plan, from 1",
    "prompt": "The question as it was asked",
    "answer": "A text, a choice, or the label of a point on a scale. Several choices take a row "
    "each; a skipped question is empty",
    "number": "A number, or a point on a scale from 1",
    "time_ms": "When the page of questions was sent",
}
EVENT_COLUMNS = {
    "time_ms": "When it happened",
    "page_load": "Which load of the page it happened in, from 1",
    "event": "What happened, such as a cue or a hidden tab",
    "detail": "More about it, as JSON",
}
PATH_COLUMNS = {
    "trial": "The trial",
    "object": "The object, whether it was drawn or is a simulated competitor",
    "time_ms": "When it was there. It moves in a straight line between rows",
    "x_px": "From the left of the stimulus area",
    "y_px": "From the top",
}
PROMPTED = {
    "prompted": "1 if sounds told the participant where to look, or an uploaded trial has labels "
    "and no areas; 0 for free viewing"
}
COMPETITOR_COLUMNS = {
    **{name: COLUMNS["competitors"][name] for name in summary.KEYS},
    "trials": "Trials that were decided this way",
    "correct": "Those in which the followed object was selected",
    "selections": "Those with any selection",
    "response_sum_ms": "The sum of those selections' response times",
    **{
        name: f"Trials first detected by {support}, {'rightly' if right else 'wrongly'}"
        for name, (support, right) in summary.CONTRIBUTIONS.items()
    },
}


@dataclass(frozen=True)
class TidyTable:
    about: str
    columns: Mapping[str, str]
    rows: Callable[[Member], pl.DataFrame | None]
    in_workbook: bool = True
    needs_result: bool = True

    def parts(self, selection: Selection) -> Iterator[pl.DataFrame]:
        """`KEY_COLUMNS` and `columns`, one participant at a time."""
        for member in selection.analysed() if self.needs_result else selection.members():
            if (own := self.rows(member)) is not None and len(own):
                keys = (pl.lit(value).alias(name) for name, value in keys_of(member).items())
                yield own.select(*keys, *self.columns)

    @property
    def dictionary(self) -> dict[str, str]:
        return {**KEY_COLUMNS, **self.columns}


def _from_rows(rows: list[dict[str, object]], columns: Mapping[str, str]) -> pl.DataFrame:
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in columns}, strict=False)


def attempt_rows(member: Member) -> pl.DataFrame:
    rows: list[dict[str, object]] = []
    orders: dict[str, int] = {}
    for attempt in member.session.attempts.all():
        step, area = member.session.plan.steps[attempt.step], StimulusArea(**attempt.area)
        same = ("trial", "task", "outcome", "start_ms", "end_ms", "drawn_frames", "dropped_frames")
        sides = ("width_px", "height_px", "left_px", "top_px")
        row = {
            **{name: getattr(attempt, name) for name in same},
            **{f"area_{name}": float(getattr(area, name)) for name in sides},
            "order": orders.setdefault(attempt.trial, len(orders) + 1),
            "attempt": attempt.number,
            "condition": step.condition,
            "block": attempt.block or None,
            "stimulus": step.stimulus.name if isinstance(step, AttentionStep) else None,
            "flags": ";".join(attempt.flags) or None,
            "orientation": area.orientation,
            "camera_side": area.camera_side,
        }
        rows.append(row)
    return _from_rows(rows, ATTEMPT_COLUMNS)


def trial_rows(member: Member) -> pl.DataFrame:
    """An upload has no attempts: each of its trials was shown once, in the order of time."""
    trials = member.table("trials")
    shown = attempt_rows(member).cast({"trial": pl.String, "outcome": pl.String})
    kept = shown.filter(outcome=Attempt.Outcome.COMPLETED.value).select("trial", *SHOWING_COLUMNS)
    return trials.join(kept, on="trial", how="left", maintain_order="left").with_columns(
        pl.col("order").cast(pl.Int64).fill_null(pl.int_range(1, pl.len() + 1)),
        pl.col("attempt").cast(pl.Int64).fill_null(1),
    )


def _answers(member: Member) -> pl.DataFrame:
    rows: list[dict[str, object]] = []
    for answer in member.session.answers.all():
        step = member.session.plan.steps[answer.step]
        asked = {name: getattr(answer, name) for name in ("question", "prompt", "time_ms")}
        asked |= {"step": answer.step + 1, "block": step.block, "condition": step.condition}
        if isinstance(answer.value, int | float):
            asked["number"] = float(answer.value)
        rows += [asked | {"answer": text} for text in answer_texts(answer, step)] or [asked]
    return _from_rows(rows, ANSWER_COLUMNS)


def event_rows(member: Member) -> pl.DataFrame:
    events = member.session.events.values_list("time_ms", "run__number", "kind", "data")
    rows = [
        (time_ms, run, kind, json.dumps(data, ensure_ascii=False, sort_keys=True) if data else None)
        for time_ms, run, kind, data in events
    ]
    types = (pl.Float64, pl.Int64, pl.String, pl.String)
    return pl.DataFrame(rows, dict(zip(EVENT_COLUMNS, types, strict=True)), orient="row")


def _stored(name: str) -> Callable[[Member], pl.DataFrame]:
    return lambda member: member.table(name)


def _digest(*names: str) -> Callable[[Member], pl.DataFrame | None]:
    def rows(member: Member) -> pl.DataFrame | None:
        assert member.result is not None
        stored = member.result.digests.filter(name__in=names).order_by("name")
        tables = [unpack(data) for data in stored.values_list("table", flat=True)]
        return pl.concat(tables) if tables else None

    return rows


def _attention_by_condition(member: Member) -> pl.DataFrame | None:
    trials = _digest("attention")(member)
    return None if trials is None else pool_attention(trials, ["prompted", "condition"])


TABLES = {
    "trials": TidyTable("One row a trial.", COLUMNS["trials"] | SHOWING_COLUMNS, trial_rows),
    "attempts": TidyTable(
        "Every showing of a trial, those that were repeated or interrupted too.",
        ATTEMPT_COLUMNS,
        attempt_rows,
        in_workbook=False,
        needs_result=False,
    ),
    "answers": TidyTable("One row an answer.", ANSWER_COLUMNS, _answers, needs_result=False),
    "validation": TidyTable(
        "One row a validation dot.", COLUMNS["validation"], _stored("validation")
    ),
    "attention": TidyTable(
        "Attention metrics, one row an eye-contact trial.",
        COLUMNS["attention"] | PROMPTED,
        _digest("attention"),
    ),
    "attention_by_condition": TidyTable(
        "The same, pooled over each participant's trials in a condition.",
        PROMPTED | {"condition": "The trials' condition"} | ATTENTION_COLUMNS,
        _attention_by_condition,
    ),
    "aoi": TidyTable(
        "One row for each area of interest in a trial, unless a resized window moved it.",
        COLUMNS["aoi"],
        _stored("aoi"),
    ),
    "tracker_quality": TidyTable(
        "The webcam beside an eye tracker, where a tracker file was added.",
        SYSTEM_COLUMNS,
        _digest("tracker systems"),
    ),
    "tracker_agreement": TidyTable(
        "How well the two agree on each axis.", AGREEMENT_COLUMNS, _digest("tracker agreement")
    ),
    "competitors": TidyTable(
        "Counts of pursuit trials decided again against 0 to 15 simulated competitors.",
        COMPETITOR_COLUMNS,
        _digest("competitors", "tracker competitors"),
        in_workbook=False,
    ),
    "events": TidyTable(
        "What happened on the page.",
        EVENT_COLUMNS,
        event_rows,
        in_workbook=False,
        needs_result=False,
    ),
    "attention_spans": TidyTable(
        "One row a span of attention.", COLUMNS["spans"], _stored("spans"), in_workbook=False
    ),
    "fixations": TidyTable(
        "One row a fixation.", COLUMNS["fixations"], _stored("fixations"), in_workbook=False
    ),
    "object_paths": TidyTable(
        "Where each object was.",
        PATH_COLUMNS,
        lambda member: path_table(member.recording).with_columns(pl.col(pl.Float64).round(3)),
        in_workbook=False,
    ),
    "samples": TidyTable(
        "One row a frame of video.", COLUMNS["samples"], _stored("samples"), in_workbook=False
    ),
}
"""By file name."""
