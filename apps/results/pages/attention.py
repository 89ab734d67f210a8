"""Attention by condition. Prompted looks say nothing of attention, so they stand apart."""

from collections.abc import Iterator

import polars as pl

from apps.results.pages.common import describe, groups_figure, name_of_no_condition
from apps.results.panels import Panel
from apps.results.sample import Sample
from worker.metrics.attention import pool_attention

MEASURES = {
    "Time towards the device (%)": 100 * pl.col("device_share"),
    "Time that could be judged (%)": 100 * pl.col("judged_share"),
    "Primary focus on the device (%)": 100 * (pl.col("primary_focus") == "device"),
    "Glances": pl.col("glances"),
    "Shifts to the surroundings": pl.col("shifts_to_surroundings"),
    "Shifts to the device": pl.col("shifts_to_device"),
    **{
        f"{kind.capitalize()}: {words} (s)": pl.col(f"{kind}_{name}_ms") / 1000
        for kind in ("device", "surroundings")
        for name, words in {
            "total": "total",
            "mean": "mean span",
            "shortest": "shortest span",
            "longest": "longest span",
        }.items()
    },
}
PLOTTED = (
    "Time towards the device (%)",
    "Device: mean span (s)",
    "Shifts to the surroundings",
    "Glances",
)
TASKS = (
    (
        "Free viewing",
        "Each participant's trials in a condition are pooled. Time that cannot be judged, such "
        "as a gap in the video, counts towards neither side.",
    ),
    (
        "Prompted looks",
        "Here sounds told people where to look, so these numbers check the measure and say nothing "
        "of their attention. Uploaded trials that have labels and no areas are here too.",
    ),
)
"""By the value of `prompted`."""


def attention_panels(sample: Sample) -> Iterator[Panel]:
    if (trials := sample.table("attention")) is None:
        return
    for prompted, (heading, text) in enumerate(TASKS):
        own = trials.filter(prompted=prompted)
        if own.is_empty():
            continue
        unnamed = name_of_no_condition(own)
        own = own.with_columns(pl.col("condition").fill_null(unnamed))
        people = pool_attention(own, ["condition", "participant"])
        people = people.sort(sample.place_of("condition"), "participant")
        figures = [
            Panel(
                title.partition(" (")[0],
                figures=[groups_figure(people, "condition", MEASURES[title], title, "Condition")],
            )
            for title in PLOTTED
        ]
        tables = [
            Panel(
                unnamed if condition == unnamed else f"Condition: {condition}",
                table=describe(group, MEASURES),
                caption=sample.caption(len(group)),
                wide=people["condition"].n_unique() == 1,
            )
            for (condition,), group in people.group_by("condition", maintain_order=True)
        ]
        caption = sample.caption(people["participant"].n_unique())
        yield Panel(heading, text, parts=figures + tables, caption=caption)
