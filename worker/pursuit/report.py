"""The competitor evaluation as files."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from worker.formats.writing import write_csv
from worker.pursuit.figures import FIGURES, HEADINGS
from worker.pursuit.summary import TABLED_COMPETITORS, across_participants, summarise
from worker.reports.page import Section, write_page

ABOUT = (
    "Competitors are simulated around the followed object's path, as in Bâce et al. (2020). "
    "No selection counts as wrong. Lines are means across participants, and bands their "
    "standard deviation."
)


def write_evaluation(
    folder: Path, trials: pl.DataFrame, opening: Sequence[Section] = ()
) -> pl.DataFrame:
    """Write tables and `report.html` for `TRIAL_SCHEMA` rows with a `participant` column.

    Returns the accuracy in per cent of each method and source, at a few numbers of objects.
    """
    counts = pl.concat(
        summarise(part).with_columns(participant=pl.lit(participant))
        for (participant,), part in trials.group_by("participant", maintain_order=True)
    )
    by = ["method", "source", "competitors"]
    means = across_participants(counts, by)
    write_csv(trials.select("participant", pl.exclude("participant")), folder / "trials.csv")
    write_csv(means, folder / "summary.csv")
    for group in ("trajectory", "speed"):
        write_csv(across_participants(counts, [group, *by]), folder / f"{group}.csv")
    overview = (
        means.filter(pl.col("competitors").is_in(TABLED_COMPETITORS))
        .with_columns(
            pl.format("{} competitors (%)", "competitors").alias("competitors"),
            (pl.col("accuracy") * 100).round(1),
        )
        .pivot("competitors", index=["method", "source"], values="accuracy")
    )
    plots = [Section(HEADINGS[name], figures=[draw(counts)]) for name, draw in FIGURES.items()]
    sections = [*opening, Section("Accuracy", ABOUT, table=overview), *plots]
    write_page(folder / "report.html", "Pursuit evaluation", sections)
    return overview
