"""`studyplatform analyse`: the whole pipeline, with no server and no database."""

import argparse
from pathlib import Path

from studyplatform.commands.options import (
    add_settings_arguments,
    frame_progress,
    long_lived,
    settings_from,
    spare_recording,
)
from worker.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path, help="a recording folder, or a video file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    add_settings_arguments(parser)
    parser.add_argument(
        "--detector", type=Path, metavar="FILE", help="an eye-contact detector from train-detector"
    )
    parser.add_argument(
        "--competitors",
        action="store_true",
        help="also score pursuit against 0 to 15 simulated competitors, which takes longer",
    )


def run(arguments: argparse.Namespace) -> None:
    with long_lived():
        from worker.analysis.folders import measure_folder
        from worker.analysis.stage import analyse
        from worker.contact.detector import Detector
        from worker.formats.documents import read_small
        from worker.formats.writing import staged_folder
        from worker.reports.headlines import headlines
        from worker.reports.output import write_results

    source, out = arguments.recording, arguments.out
    settings = settings_from(arguments)
    detector = None
    if arguments.detector:
        detector = Detector.from_bytes(read_small(arguments.detector), str(arguments.detector))
    if out.resolve() == source.resolve():
        raise InputError(f"{out} holds a recording, which is the input. Choose another --out.")
    spare_recording(out)
    with staged_folder(out) as scratch:
        with frame_progress() as progress:
            recording, signals, patches = measure_folder(
                source, settings, workers=arguments.workers, progress=progress
            )
        analysis = analyse(
            recording, signals, patches, settings, detector, competitors=arguments.competitors
        )
        write_results(scratch, source.resolve().name, recording, analysis)
    for name, value in headlines(analysis):
        print(f"{name:<20}{value}")
    for note in analysis.summary.notes:
        print(f"Note: {note}")
    print(f"Results are in {out}. Open {out / 'report.html'} for the plots.")
