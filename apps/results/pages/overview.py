"""A study at a glance: data quality, and where people drop out."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from django.db.models import CharField, Count, Exists, Func, OuterRef, QuerySet

from apps.participants.models import Session
from apps.recordings.models import Attempt
from apps.results.pages.common import QUALITY, describe, histogram_figure
from apps.results.panels import Panel
from apps.results.sample import Sample
from worker.reports import theme
from worker.reports.figures import rule
from worker.reports.theme import Figure, axis, figure, numbers

SET_UP = "Before the first trial"
MEASURES = {
    **QUALITY,
    "Frame rate (Hz)": pl.col("frame_rate_hz"),
    "Face found (%)": 100 * pl.col("face_share"),
    "Lag (ms)": pl.col("lag_ms"),
}
PLOTTED = {
    "Accuracy (°)": "max_accuracy_deg",
    "Precision, RMS (°)": None,
    "Data loss (%)": "max_data_loss_percent",
    "Frame rate (Hz)": "min_fps",
}
"""Each measure that has a histogram, and the exclusion rule on it."""


class BlockOfStep(Func):
    """The block of one step of a stored plan. The ORM has no look-up by a column's index."""

    template = "(%(expressions)s ->> 'block')"
    arg_joiner = " -> 'steps' -> "
    output_field = CharField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "json_extract(%(expressions)s || '].block')"
        return self.as_sql(compiler, connection, template=template, arg_joiner=", '$.steps[' || ")


def with_place(sessions: QuerySet[Session]) -> QuerySet[Any]:
    """Add `block`, where each session is or stopped, and whether it has `begun` any trial."""
    return sessions.annotate(
        block=BlockOfStep("given__plan", "next_step"),
        begun=Exists(Attempt.objects.filter(session=OuterRef("pk"))),
    )


def overview_panels(sample: Sample) -> Iterator[Panel]:
    if any(entry.result for entry in sample.members):
        yield _quality(sample)
    if any(entry.session.step_count for entry in sample.members):
        yield _drop_out(sample)
    screened = sample.study.sessions.filter(status=Session.Status.SCREENED_OUT)
    counts = screened.exclude(kind=Session.Kind.PREVIEW).values_list("screen_out_reason")
    if rows := list(counts.annotate(people=Count("pk")).order_by("-people")):
        table = pl.DataFrame(rows, ["Cause", "People"], orient="row")
        yield Panel(
            "Screened out",
            "Their device fell short of the study's rules, so they were never part of the sample.",
            table=table.with_columns(pl.col("Cause").str.replace_all("_", " ")),
            caption=f"{table['People'].sum()} screened out",
        )


def _quality(sample: Sample) -> Panel:
    analysed = [
        (entry, entry.result.summary["measures"]) for entry in sample.members if entry.result
    ]
    names = [column.meta.root_names()[0] for column in MEASURES.values()]
    people = pl.DataFrame(
        [[*(measures[name] for name in names), not entry.ground] for entry, measures in analysed],
        dict.fromkeys(names, pl.Float64) | {"counts": pl.Boolean},
        orient="row",
    )
    counted, left_out = people.filter("counts"), people.filter(~pl.col("counts"))
    parts = []
    for title, rule_name in PLOTTED.items():
        series = {
            name: group.select(MEASURES[title].alias("value"))["value"]
            for name, group in (("Counted", counted), ("Left out", left_out))
        }
        drawn = histogram_figure(series, title, "Participants")
        limits = {getattr(entry.rules, rule_name or "", None) for entry, _ in analysed}
        drawn["layout"]["shapes"] = [
            rule("x", limit, theme.RED, "dash") for limit in limits if limit is not None
        ]
        caption = sample.caption(series["Counted"].count())
        parts.append(Panel(title.rpartition(" (")[0], figures=[drawn], caption=caption))
    assumed = sum(measures["degrees_assumed"] for entry, measures in analysed if not entry.ground)
    set_aside = sum(bool(result.segments_set_aside) for result in sample.results)
    notes = {
        f"For {assumed} of {len(counted)}, degrees rest on an assumed screen size or on a "
        "distance estimated from the face.": assumed,
        f"For {set_aside} of {len(counted)}, some video could not be read and was set aside. "
        "Their pages say which.": set_aside,
    }
    return Panel(
        "Data quality",
        "Accuracy, precision and data loss come from validation dots, which teach the model "
        "nothing. A dashed line is an exclusion rule.",
        notes=[note for note, applies in notes.items() if applies],
        table=describe(counted, MEASURES),
        parts=parts,
    )


def _drop_out(sample: Sample) -> Panel:
    ended = [
        entry.session
        for entry in sample.members
        if entry.session.step_count and entry.session.status != Session.Status.ACTIVE
    ]
    gone = [session for session in ended if session.status == Session.Status.ABANDONED]
    running = sum(entry.session.status == Session.Status.ACTIVE for entry in sample.members)
    people = f"{len(ended)} {'simulated ' * sample.simulated}sessions that have ended"
    caption = f"All {people}; " + (
        f"{running} in progress left out" if running else "none left out"
    )
    if not gone:
        return Panel("Where people drop out", "Nobody has left early.", caption=caption)
    stopped = with_place(sample.study.sessions.filter(status=Session.Status.ABANDONED))
    places = dict.fromkeys(session.pk for session in gone)
    rows = [
        ((block or "After the last step") if begun else SET_UP, step)
        for pk, block, begun, step in stopped.values_list("pk", "block", "begun", "next_step")
        if pk in places
    ]
    table = (
        pl.DataFrame(rows, {"Block": pl.String, "step": pl.Int64}, orient="row")
        .sort("step")
        .group_by("Block", maintain_order=True)
        .agg(pl.len().alias("Left"), (100 * pl.len() / len(ended)).alias("Of all (%)"))
    )
    return Panel(
        "Where people drop out",
        f"{len(gone)} of {len(ended)} left early. An hour of silence counts as leaving.",
        figures=[_survival_figure([s.next_step / s.step_count for s in gone], len(ended))],
        table=table,
        caption=caption,
    )


def _survival_figure(stopped_at: list[float], started: int) -> Figure:
    remaining = [100 * (1 - gone / started) for gone in range(len(stopped_at) + 1)]
    line = {
        "x": numbers([0, *(100 * share for share in sorted(stopped_at)), 100], 1),
        "y": numbers([*remaining, remaining[-1]], 1),
        "mode": "lines",
        "line": {"shape": "hv", "color": theme.BLUE},
        "fill": "tozeroy",
        "fillcolor": theme.translucent(theme.BLUE, 0.12),
        "hovertemplate": "%{y:.0f}% went on past %{x:.0f}%<extra></extra>",
    }
    across, up = axis("Steps of the study done (%)"), axis("Still there (%)", range=[0, 104])
    return figure([line], 260, xaxis=across, yaxis=up)
