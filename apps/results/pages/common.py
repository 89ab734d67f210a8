"""The figures and tables that several of a study's pages use. A participant counts once in each."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from worker.reports import theme
from worker.reports.theme import Figure, axis, empty_figure, figure, label, numbers

QUALITY = {
    "Accuracy (°)": pl.col("accuracy_deg"),
    "Precision, RMS (°)": pl.col("precision_rms_deg"),
    "Precision, SD (°)": pl.col("precision_sd_deg"),
    "Data loss (%)": 100 * pl.col("data_loss"),
}


def name_of_no_condition(table: pl.DataFrame) -> str:
    """What to call the rows without a `condition`, so that they are pooled with no other."""
    taken = set(table["condition"].drop_nulls())
    name = "No condition" if taken else "All trials"
    while name in taken:
        name = f"({name})"
    return name


def describe(people: pl.DataFrame, measures: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """One row for each measure that anyone has, from one row a participant."""
    value = pl.col("value")
    return (
        people.select(column.cast(pl.Float64).alias(name) for name, column in measures.items())
        .unpivot(variable_name="Measure")
        .drop_nulls()
        .group_by("Measure", maintain_order=True)
        .agg(n=pl.len(), Mean=value.mean(), SD=value.std(), Median=value.median())
    )


def groups_figure(
    people: pl.DataFrame, group: str, value: pl.Expr, title: str, group_title: str = ""
) -> Figure:
    """A dot for each participant in each group, with the mean and one SD to either side."""
    dots = people.select(
        pl.col("participant").cast(pl.String), group=pl.col(group).cast(pl.String), value=value
    ).drop_nulls()
    if dots.is_empty():
        return empty_figure("Nobody has this measure.")
    means = dots.group_by("group", maintain_order=True).agg(
        pl.mean("value"), sd=pl.std("value"), n=pl.len()
    )
    places = dots["group"].replace_strict(means["group"], range(len(means))).to_numpy()
    # Steps of the golden ratio spread dots evenly, and the same way at every visit.
    spread = (np.arange(len(dots)) * 0.618034 + 0.5) % 1 - 0.5
    each = {
        "name": "Participant",
        "x": numbers(places - 0.1 + 0.22 * spread),
        "y": numbers(dots["value"]),
        "text": dots["participant"].to_list(),
        "cliponaxis": False,
        "mode": "markers",
        "marker": {
            "color": theme.translucent(theme.BLUE, 0.45),
            "size": 7 if len(dots) < 200 else 4,
        },
        "hovertemplate": "%{text}: %{y:.2f}<extra></extra>",
    }
    mean = {
        "name": "Mean ± SD",
        "x": numbers(np.arange(len(means)) + 0.14),
        "y": numbers(means["value"]),
        "error_y": {"array": numbers(means["sd"]), "color": theme.INK, "thickness": 1.5},
        "customdata": means["n"].to_list(),
        "cliponaxis": False,
        "mode": "markers",
        "marker": {"color": theme.INK, "size": 9, "symbol": "diamond"},
        "hovertemplate": "Mean of %{customdata}: %{y:.2f}<extra></extra>",
    }
    groups = axis(
        group_title,
        tickvals=list(range(len(means))),
        ticktext=[label(name) for name in means["group"]],
        range=[-0.6, len(means) - 0.4],
        showgrid=False,
    )
    return figure([each, mean], 300, xaxis=groups, yaxis=axis(title, rangemode="tozero"))


def histogram_figure(
    series: Mapping[str, pl.Series], title: str, counted: str, bins: int = 20
) -> Figure:
    """Stacked bars of each series' values. The first series is the one that matters."""
    values = {name: column.drop_nulls().to_numpy() for name, column in series.items()}
    everything = np.concatenate(list(values.values()))
    if not len(everything):
        return empty_figure("Nobody has this measure.")
    top = max(float(everything.max()), 1.0) * 1.05
    # A round width keeps the edges on the axis's ticks.
    widths = np.outer(10.0 ** np.arange(-2, 8), [1, 2, 5]).ravel()
    width = float(widths[np.searchsorted(widths, top / bins / 1.5)])
    edges = np.arange(0, top + width, width)
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": numbers(edges[:-1]),
            "y": np.histogram(own.round(6), edges.round(6))[0].tolist(),
            "offset": 0,
            "width": width,
            "marker": {"color": colour, "line": {"color": "white", "width": 1}},
            "hovertemplate": "%{y} from %{x}",
        }
        for (name, own), colour in zip(values.items(), (theme.BLUE, theme.FAINT), strict=False)
        if len(own)
    ]
    counts = axis(counted, **({"dtick": 1} if len(everything) < 8 else {}))
    return figure(bars, 240, barmode="stack", xaxis=axis(title), yaxis=counts)
