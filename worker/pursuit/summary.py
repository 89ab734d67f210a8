"""The tables of the competitor evaluation. Importing this loads no vision library."""

from collections.abc import Sequence

import polars as pl

TRIAL_SCHEMA = pl.Schema(
    {
        "trial": pl.String(),
        "trajectory": pl.String(),
        "speed": pl.String(),
        "method": pl.String(),
        "source": pl.String(),
        "competitors": pl.Int64(),
        "correct": pl.Boolean(),
        "response_ms": pl.Float64(),
        "support": pl.String(),
        "support_correct": pl.Boolean(),
    }
)
COLUMNS = {
    "method": "default, published, eyeflow, or tracker (Pursuits on an eye tracker's samples).",
    "source": "The evidence used: gaze, flow, or both (joint).",
    "competitors": "Objects simulated beside the one that was followed.",
    "correct": "Whether the followed object was selected. No selection counts as wrong.",
    "response_ms": "Time to the selection, right or wrong. Empty where there was none.",
    "support": "Which part gave the joint method's first detection: gaze, flow or both.",
    "support_correct": "Whether that first detection, before any voting, was right.",
}
KEYS = ["method", "source", "competitors", "trajectory", "speed"]
TABLED_COMPETITORS = (0, 3, 7, 15)
"""Where a table has no room for every number: 1, 4, 8 and 16 objects."""
CONTRIBUTIONS = {
    f"{support}_{'right' if right else 'wrong'}": (support, right)
    for right in (True, False)
    for support in ("both", "gaze", "flow")
}


def summarise(trials: pl.DataFrame) -> pl.DataFrame:
    """Counts by `KEYS`, which can be added up over recordings without the trials."""
    return (
        trials.group_by(KEYS)
        .agg(
            pl.len().alias("trials"),
            pl.sum("correct"),
            pl.count("response_ms").alias("selections"),
            pl.sum("response_ms").alias("response_sum_ms"),
            *(
                ((pl.col("support") == support) & (pl.col("support_correct") == right))
                .sum()
                .alias(name)
                for name, (support, right) in CONTRIBUTIONS.items()
            ),
        )
        .sort(KEYS)
    )


def across_participants(summaries: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Mean and SD of accuracy and response time, with each participant counted once.

    `summaries` are those of `summarise`, end to end, with a `participant` column.
    """
    return (
        summaries.lazy()
        .group_by("participant", *by)
        .agg(pl.sum("trials", "correct", "selections", "response_sum_ms"))
        .with_columns(
            accuracy=pl.col("correct") / pl.col("trials"),
            response_ms=(pl.col("response_sum_ms") / pl.col("selections")).fill_nan(None),
        )
        .group_by(by)
        .agg(
            pl.len().alias("participants"),
            pl.sum("trials"),
            pl.mean("accuracy"),
            pl.std("accuracy").alias("accuracy_sd"),
            pl.mean("response_ms"),
            pl.std("response_ms").alias("response_sd_ms"),
        )
        .sort(by)
        .collect()
    )
