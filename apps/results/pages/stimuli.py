"""Where people looked on each stimulus: a heatmap, and the metrics of its areas of interest."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from django.urls import reverse

from apps.results.digests import HEAT_CELLS, unpack
from apps.results.models import Digest
from apps.results.pages.common import groups_figure, name_of_no_condition
from apps.results.panels import Panel
from apps.results.sample import Sample
from worker.arrays import Floats
from worker.reports import theme
from worker.reports.theme import Figure, empty_figure, figure, label, numbers

BLUR = 0.03
"""The SD of the heatmap's blur, as a share of the stimulus's longer side."""
SHADES = (
    (0, "rgba(253,231,37,0)"),
    (0.15, "rgba(253,231,37,0.35)"),
    (0.5, "rgba(240,130,30,0.6)"),
    (1, "rgba(175,20,50,0.8)"),
)
AREA_MEASURES = {
    "Looked (%)": 100 * pl.col("looked"),
    "Fixation time (s)": pl.col("total_duration_of_fixations_ms") / 1000,
    "Fixations": pl.col("number_of_fixations"),
    "Time to first (s)": pl.col("time_to_first_fixation_ms") / 1000,
    "First fixation (s)": pl.col("duration_of_first_fixation_ms") / 1000,
    "Visit time (s)": pl.col("total_duration_of_visit_ms") / 1000,
    "Visits": pl.col("number_of_visits"),
}
MOVED = "Showings left out because the window changed size, which moved the stimulus: {}."


def shown_stimuli(sample: Sample) -> list[dict[str, Any]]:
    """Each stimulus that anyone who counts was shown. One that was changed is there twice."""
    if (shown := sample.table("stimuli")) is None:
        return []
    edition = pl.int_range(1, pl.len() + 1).over("name")
    title = pl.when(edition > 1).then(pl.format("{} (edit {})", "name", edition - 1))
    return (
        shown.unique("key", keep="first", maintain_order=True)
        .with_columns(title=title.otherwise("name"))
        .sort("title")
        .to_dicts()
    )


def stimulus_panels(sample: Sample, stimulus: dict[str, Any]) -> Iterator[Panel]:
    key = stimulus["key"]
    digests = Digest.objects.filter(result__session__study=sample.study, name=f"outlines {key}")
    stored = digests.values_list("table", flat=True).first()
    outlines = unpack(stored).to_dicts() if stored else []
    text = (
        f"Time in fixations, blurred by {BLUR:.0%} of the stimulus's longer side. Everyone has "
        "the same weight, and each map is red at its own peak. Only calibrated gaze counts."
    )
    moved = sample.table(f"moved {key}")
    notes = [] if moved is None else [MOVED.format(len(moved))]
    if (heat := sample.table(f"heat {key}")) is None:
        nothing = empty_figure("Nobody has a fixation on this stimulus.")
        yield Panel("Heatmap", text, notes=notes, figures=[nothing], caption=sample.caption(0))
    else:
        conditions = heat.with_columns(pl.col("condition").fill_null(name_of_no_condition(heat)))
        conditions = conditions.sort(sample.place_of("condition"))
        parts = [
            Panel(
                stimulus["title"] + f": {condition}" * bool(heat["condition"].count()),
                figures=[_heatmap(heat_grid(own, stimulus["aspect"]), stimulus, outlines)],
                caption=sample.caption(own["participant"].n_unique()),
            )
            for (condition,), own in conditions.group_by("condition", maintain_order=True)
        ]
        yield Panel("Heatmap", text, notes=notes, parts=parts)
    if (areas := sample.table(f"aoi {key}")) is not None:
        yield _areas(sample, areas.drop_nulls("number_of_fixations"), notes)


def heat_grid(cells: pl.DataFrame, aspect: float) -> Floats:
    """(rows, columns) blurred fixation time, 1 at its peak."""
    share = pl.col("duration_ms") / pl.col("duration_ms").sum().over("participant")
    grid = np.bincount(cells["cell"], cells.select(share).to_series(), HEAT_CELLS**2)
    apart = np.subtract.outer(*[np.arange(HEAT_CELLS) / HEAT_CELLS] * 2)
    down, across = (
        np.exp(-0.5 * (apart * side / max(aspect, 1) / BLUR) ** 2) for side in (1, aspect)
    )
    blurred = down @ grid.reshape(HEAT_CELLS, HEAT_CELLS) @ across
    return np.asarray(blurred / blurred.max())


def _heatmap(grid: Floats, stimulus: dict[str, Any], outlines: list[dict[str, Any]]) -> Figure:
    centres = numbers((np.arange(HEAT_CELLS) + 0.5) / HEAT_CELLS, 5)
    heat = {
        "type": "heatmap",
        "x": centres,
        "y": centres,
        "z": grid.round(3).tolist(),
        "zmin": 0,
        "zmax": 1,
        "zsmooth": "best",
        "colorscale": SHADES,
        "showscale": False,
        "hovertemplate": "%{z:.0%} of the peak<extra></extra>",
    }
    lines = [
        {
            "name": label(outline["area"]),
            "x": numbers([*outline["x"], outline["x"][0]], 4),
            "y": numbers([*outline["y"], outline["y"][0]], 4),
            "mode": "lines",
            "line": {"width": 2},
            "hoverinfo": "name",
            "showlegend": True,
        }
        for outline in outlines
    ]
    frame = {"showgrid": False, "showticklabels": False, "constrain": "domain", "fixedrange": True}
    frame |= {"ticks": "", "showline": True, "mirror": True, "linecolor": theme.FAINT}
    meta: dict[str, Any] = {"aspect": stimulus["aspect"]}
    if stimulus["file"]:
        meta |= {
            "backdrop": reverse("stimuli:file", args=[stimulus["file"]]),
            "kind": stimulus["kind"],
        }
    return figure(
        [heat, *lines],
        520,
        xaxis=frame | {"range": [0, 1]},
        yaxis=frame | {"range": [1, 0], "scaleanchor": "x", "scaleratio": 1 / stimulus["aspect"]},
        margin={"l": 4, "r": 4, "t": 30, "b": 4},
        meta=meta,
    )


def _areas(sample: Sample, trials: pl.DataFrame, notes: list[str]) -> Panel:
    if trials["media"].n_unique() > 1:
        # An upload may show several pictures at once, each with an area of the same name.
        trials = trials.with_columns(area=pl.format("{} - {}", "media", "area"))
    people = (
        trials.with_columns(
            pl.col("condition").fill_null(name_of_no_condition(trials)),
            looked=pl.col("number_of_fixations") > 0,
        )
        .group_by("condition", "area", "participant", maintain_order=True)
        .agg(pl.col(pl.Float64, pl.Int64, pl.Boolean).mean())
        .sort(sample.place_of("condition"), maintain_order=True)
    )
    table = people.group_by(Condition="condition", Area="area", maintain_order=True).agg(
        pl.len().alias("n"), *(value.mean().alias(name) for name, value in AREA_MEASURES.items())
    )
    if people["condition"].n_unique() > 1:
        people = people.with_columns(area=pl.format("{}: {}", "condition", "area"))
    elif not trials["condition"].count():
        table = table.drop("Condition")
    return Panel(
        "Areas of interest",
        "Means across participants, each with their mean over showings. The time to the first "
        "fixation, and its length, are over showings in which the area was looked at.",
        notes=notes,
        figures=[
            groups_figure(people, "area", AREA_MEASURES[name], name, "Area")
            for name in ("Fixation time (s)", "Time to first (s)")
        ],
        table=table,
        caption=sample.caption(people["participant"].n_unique()),
    )
