"""Options and the progress bar that the commands which analyse recordings share."""

import argparse
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worker.errors import InputError

if TYPE_CHECKING:
    from worker.settings import AnalysisSettings

MAX_WORKERS = 256


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An option's type: a whole number from `low` to `high`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"give a whole number from {low} to {high}")
        return int(text)

    return parse


def add_settings_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that `settings_from` reads, and `--workers`."""
    parser.add_argument(
        "--method", choices=["default", "published"], help="published: as in the two papers"
    )
    parser.add_argument(
        "--no-calibration",
        dest="calibration",
        action="store_const",
        const=False,
        help="learn nothing from calibration trials or fit labels",
    )
    parser.add_argument(
        "--estimator", choices=["eyes", "full-face"], help="the gaze estimator (default: eyes)"
    )
    parser.add_argument("--weights", help="for full-face: a folder, or a Hugging Face repository")
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="a JSON file of settings; options override it"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change one setting, such as contact.glance_ms=1000; may be repeated",
    )
    parser.add_argument(
        "--workers",
        type=whole_number(1, MAX_WORKERS),
        default=1,
        metavar="N",
        help="processes that measure the video",
    )


def settings_from(arguments: argparse.Namespace) -> "AnalysisSettings":
    """The defaults, then the settings file, then the options."""
    from worker.formats.documents import check_document, read_document
    from worker.settings import AnalysisSettings

    base = AnalysisSettings()
    if arguments.settings:
        base = read_document(arguments.settings, AnalysisSettings)
    values = base.model_dump()
    for change in arguments.set:
        name, equals, value = change.partition("=")
        group, _, key = name.rpartition(".")
        holder: Any = values.get(group) if group else values
        if not equals or not isinstance(holder, dict) or key not in holder:
            raise InputError(
                f"--set {change}: give NAME=VALUE, with a name from a result's settings.json."
            )
        holder[key] = value
    for name in ("method", "calibration", "estimator", "weights"):
        if (value := getattr(arguments, name)) is not None:
            values[name] = value
    settings = check_document(values, AnalysisSettings, "--set")
    if arguments.weights and settings.estimator != "full-face":
        raise InputError("--weights is for the full-face network. Add --estimator full-face.")
    return settings


def spare_recording(out: Path) -> None:
    """Refuse to write a `trials.csv` of results over a recording's own."""
    if (out / "recording.json").exists():
        raise InputError(
            f"{out} holds a recording, whose trials.csv would be lost. Choose another."
        )


@contextmanager
def long_lived() -> Iterator[None]:
    """For heavy imports: the collector would spend a quarter of their time and free nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def frame_progress(title: str = "Measuring") -> Iterator[Callable[[int, int | None], None]]:
    """A bar on standard error, and the function that takes the frames done and their number."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("frames"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        refresh_per_second=2,
    )
    task = bar.add_task(title, total=None)

    def advance(done: int, total: int | None) -> None:
        bar.update(task, completed=done, total=total)
        # The bar starts with the first frames, so that bad input gives its message alone.
        if not bar.live.is_started:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
