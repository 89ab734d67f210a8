"""Pursuit in a study: the trials as they were run, and the paper's evaluation on them."""

from collections.abc import Iterator

import polars as pl

from apps.results.pages.common import QUALITY, describe, groups_figure, histogram_figure
from apps.results.panels import Panel
from apps.results.sample import Sample
from worker.pursuit.figures import FIGURES, HEADINGS, METHODS, SOURCES
from worker.pursuit.summary import TABLED_COMPETITORS, across_participants

GROUPS = {
    "competitors": "Competitors",
    "trajectory": "Trajectory",
    "speed": "Speed",
    "condition": "Condition",
}
MEASURES = {
    "Accuracy (%)": 100 * pl.col("correct"),
    "Response time (s)": pl.col("response_ms") / 1000,
    "Gain": pl.col("pursuit_gain"),
    "Lag in a trial (ms)": pl.col("pursuit_lag_ms"),
    "Catch-up saccades a trial": pl.col("catch_up_saccades"),
}
PLOTTED = ("Accuracy (%)", "Response time (s)")
MEANS = (
    pl.col("participants").alias("n"),
    pl.col("trials").alias("Trials"),
    (100 * pl.col("accuracy")).alias("Accuracy (%)"),
    (100 * pl.col("accuracy_sd")).alias("SD (%)"),
    (pl.col("response_ms") / 1000).alias("Response (s)"),
    (pl.col("response_sd_ms") / 1000).alias("SD (s)"),
)
FACETED = {"trajectories": "", "speeds": "As in the paper, rectangles are left out."}
"""The figures of several plots, which have a row each, and what to say of them."""


def pursuit_panels(sample: Sample) -> Iterator[Panel]:
    """The selections among the objects that the design gave each trial."""
    if (trials := sample.table("pursuit")) is None:
        return
    people = trials.group_by("participant").agg(pl.col(pl.Float64, pl.Int8, pl.Int64).mean())
    times = histogram_figure(
        {"Trials": trials["response_ms"] / 1000}, "Response time (s)", "Trials"
    )
    yield Panel(
        "Selections",
        "Each participant's mean counts once. A trial without a selection is wrong, and has no "
        "response time. Response times count from the end of a trial's skipped start.",
        table=describe(people, MEASURES),
        figures=[times],
        caption=sample.caption(len(people)),
    )
    scored = trials.drop_nulls("correct").with_columns(
        competitors=pl.col("objects") - 1,
        trials=pl.lit(1),
        selections=pl.col("response_ms").is_not_null(),
        response_sum_ms=pl.col("response_ms"),
    )
    for group, title in GROUPS.items():
        named = scored.drop_nulls(group)
        if named[group].n_unique() > 1 or (len(named) and group == "competitors"):
            each = named.group_by(group, "participant").agg(pl.mean("correct", "response_ms"))
            each = each.sort(sample.place_of(group), "participant")
            means = across_participants(named, [group]).sort(sample.place_of(group))
            yield Panel(
                f"By {group}",
                figures=[
                    groups_figure(each, group, MEASURES[name], name, title) for name in PLOTTED
                ],
                table=means.select(pl.col(group).alias(title), *MEANS),
                caption=sample.caption(named["participant"].n_unique()),
            )


def competitor_panels(sample: Sample) -> Iterator[Panel]:
    """Every method against 0 to 15 competitors that are simulated afterwards."""
    if (counts := sample.table("competitors")) is None:
        return
    caption = sample.caption(counts["participant"].n_unique())
    if (tracked := sample.table("tracker competitors")) is not None:
        counts = pl.concat(
            [counts.cast({"participant": pl.String}), tracked.cast({"participant": pl.String})]
        )
        caption += f"; {tracked['participant'].n_unique()} with a tracker"
    parts = [
        Panel(HEADINGS[name], FACETED.get(name, ""), figures=[draw(counts)], wide=name in FACETED)
        for name, draw in sorted(FIGURES.items(), key=lambda item: item[0] in FACETED)
    ]
    yield Panel(
        "Against simulated competitors",
        "Each trial is decided again among the followed object and 0 to 15 others, as in Bâce et "
        "al. (2020). Lines are means across participants, and bands one SD to either side.",
        parts=parts,
        caption=caption,
    )
    tabled = counts.filter(pl.col("competitors").is_in(TABLED_COMPETITORS))
    table = across_participants(tabled, ["method", "source", "competitors"]).select(
        pl.col("method").replace({key: name for key, (name, _) in METHODS.items()}).alias("Method"),
        pl.col("source")
        .replace({key: name for key, (name, _) in SOURCES.items()})
        .alias("Evidence"),
        pl.col("competitors").alias("Competitors"),
        *MEANS,
    )
    text = "With 1, 4, 8 and 16 objects. The export's competitors.csv has every number of them."
    yield Panel("In numbers", text, table=table, caption=caption)
    if (systems := sample.table("tracker systems")) is not None:
        yield Panel(
            "The webcam beside the tracker",
            "Both on the same validation dots, for those who have a tracker file.",
            parts=[
                Panel(name.capitalize(), table=describe(own, QUALITY))
                for (name,), own in systems.group_by("system", maintain_order=True)
            ],
            caption=sample.caption(systems["participant"].n_unique()),
        )
