"""`studyplatform evaluate-pursuit`: the 2020 paper's evaluation, on recording folders."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from studyplatform.commands.options import (
    add_settings_arguments,
    frame_progress,
    settings_from,
    spare_recording,
)
from worker.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from worker.settings import AnalysisSettings
    from worker.trackers.samples import TrackerSamples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "recordings", type=Path, nargs="+", metavar="RECORDING", help="one folder a participant"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    parser.add_argument(
        "--tracker",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a Tobii file for the Pursuits baseline; give one for each recording, in order",
    )
    add_settings_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Write the tables and the report, and print an overview."""
    import polars as pl

    from studyplatform.commands.printing import print_table
    from worker.formats.writing import staged_folder
    from worker.pursuit.report import write_evaluation

    settings, paths, out = settings_from(arguments), arguments.recordings, arguments.out
    if arguments.tracker and len(arguments.tracker) != len(paths):
        raise InputError(f"Give --tracker once for each of the {len(paths)} recordings, or never.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A recording is named twice, which would count that participant twice.")
    spare_recording(out)
    # Every input is checked before the first video, which takes minutes, is measured.
    trackers = list(map(_check, paths, arguments.tracker or [None] * len(paths)))
    with staged_folder(out) as scratch:
        trials = pl.concat(
            _evaluate(path, tracker, settings, arguments.workers)
            for path, tracker in zip(paths, trackers, strict=True)
        )
        overview = write_evaluation(scratch, trials)
        (scratch / "settings.json").write_text(settings.model_dump_json(indent=2), "utf-8")
    print_table(overview, decimals=1)
    print(f"Results are in {out}. Open {out / 'report.html'} for the plots.")


def _check(path: Path, tracker: Path | None) -> "tuple[str, TrackerSamples] | None":
    from worker.formats.folder import read_folder
    from worker.pursuit.evaluation import followed_object
    from worker.trackers.reading import read_tracker

    recording = read_folder(path).recording
    if not any(followed_object(trial) for trial in recording.trials):
        raise InputError(
            f"{path}: no pursuit trial says which object was followed. "
            "Name it in a `target` column of trials.csv."
        )
    if tracker is None:
        return None
    size_px = recording.screen.width_px, recording.screen.height_px
    # The file may count the display's own pixels, of which a CSS pixel can take several.
    return str(tracker), read_tracker(tracker, size_px).onto_area(size_px)


def _evaluate(
    path: Path,
    tracker: "tuple[str, TrackerSamples] | None",
    settings: "AnalysisSettings",
    workers: int,
) -> "pl.DataFrame":
    import polars as pl

    from worker.analysis.folders import measure_folder
    from worker.analysis.stage import analyse
    from worker.trackers.alignment import align
    from worker.trackers.comparison import compare

    with frame_progress(path.name) as progress:
        measured = measure_folder(path, settings, workers=workers, progress=progress)
    analysis = analyse(*measured, settings, competitors=True)
    table, notes = analysis.competitors, list(analysis.summary.notes)
    if tracker:
        name, samples = tracker
        alignment = align(measured[0], analysis.samples, samples, name)
        table = compare(measured[0], analysis, samples, alignment.offset_ms).competitors
        notes += filter(None, [alignment.doubt])
    for note in notes:
        print(f"Note on {path}: {note}", file=sys.stderr)
    return table.with_columns(participant=pl.lit(str(path)))
