"""Eye contact against its targets: `python -m tests.benchmarks.contact [FOLDER]`.

FOLDER keeps the rendered recordings between runs. STUDYPLATFORM_SHARED adds portraits and
recordings by another renderer, and STUDYPLATFORM_STILLS the real stills.
"""

import argparse
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from studyplatform.commands.printing import print_table
from tests.benchmarks.contact_recordings import render
from tests.benchmarks.speed import analyse, repeat_recording
from tests.benchmarks.stills import load_sittings
from worker.analysis.folders import measure_folder
from worker.calibration.track import track_gaze
from worker.contact.classify import classify_contact
from worker.contact.labels import frame_labels
from worker.contact.scores import ContactScores
from worker.formats.folder import ASSUMED_SCREEN
from worker.metrics.attention import attention_spans
from worker.recording import Recording
from worker.settings import AnalysisSettings
from worker.signals import Patches, Signals

METHODS = ("default", "published")
KNOWLEDGE = ("dots and prompts", "dots", "no calibration", "bare video", "bare trial")
"""From all that a study can give down to a video of the eye-contact trial alone."""
RUNS = [*((each, "default") for each in KNOWLEDGE), ("bare video", "published")]
"""The published method reads neither the screen nor a calibration, so one run serves."""


@dataclass(frozen=True)
class Measured:
    """A recording that ends in an eye-contact trial, with each frame's true state."""

    name: str
    recording: Recording
    signals: Signals
    patches: Patches
    states: np.ndarray

    @classmethod
    def at(cls, folder, name):
        truth = pl.read_csv(folder / "truth_frames.csv", infer_schema_length=None)
        states = np.where(truth["eye_contact"], "contact", "away")
        states = truth["state"].to_numpy() if "state" in truth.columns else states
        return cls(name, *measure_folder(folder, AnalysisSettings()), states)


def judge(recording, signals, patches, knowledge, method):
    """The contact of each frame, and the spans of the last trial."""
    trial = recording.trials[-1]
    if knowledge == "dots":
        recording = replace(recording, labels=())
    if knowledge.startswith("bare"):
        recording = Recording(ASSUMED_SCREEN, (replace(trial, task="eye_contact"),))
    if knowledge == "bare trial":
        signals = signals.take(signals.time_ms >= trial.start_ms)
    settings = AnalysisSettings(method=method, calibration=knowledge.startswith("dots"))
    gaze, calibrations = track_gaze(recording, signals, patches, settings)
    contact = classify_contact(recording, gaze, calibrations, settings)
    return contact, attention_spans(recording, contact, settings.contact)


def score(measured, knowledge, method):
    """Every frame after the fitted looks counts, shifts too. Unjudged counts as no contact."""
    recording, time_ms = measured.recording, measured.signals.time_ms
    contact, spans = judge(recording, measured.signals, measured.patches, knowledge, method)
    fitted_ms = time_ms[~np.isnan(frame_labels(recording.labels, time_ms, "fit"))]
    start_ms = fitted_ms.max(initial=recording.trials[-1].start_ms)
    states = measured.states[time_ms > start_ms]
    called = contact.eye_contact[contact.time_ms > start_ms]
    truth = states == "contact"
    scores = ContactScores.count(truth.astype(float), np.nan_to_num(called))
    # Closing the eyes ends a span but is no shift.
    shifts = (truth[1:] != truth[:-1]) & (states[1:] != "eyes_closed")
    shifts &= states[:-1] != "eyes_closed"
    return {
        "recording": measured.name,
        "knowledge": knowledge,
        "method": method,
        "mcc": scores.mcc,
        "true_negative_rate": scores.true_negative_rate,
        "contact": np.mean(called == 1),
        "unjudged": np.mean(np.isnan(called)),
        "shifts": spans.filter(pl.col("start_ms") > start_ms)["shift"].sum(),
        "true_shifts": int(shifts.sum()),
        "unconfident": unconfident(measured.signals),
    }


def unconfident(signals):
    """The share of frames with a face that the published threshold discards."""
    return np.mean(signals.confidence[signals.face] < AnalysisSettings().contact.min_confidence)


def scores(recordings):
    rows = [score(each, *run) for each in recordings for run in RUNS]
    return pl.DataFrame(rows, infer_schema_length=None)


def show(title, table):
    print(f"\n{title}")
    print_table(table, decimals=3)


def report_rendered(recordings):
    table = scores(recordings)
    name, mcc, contact = pl.col("recording"), pl.col("mcc"), pl.col("contact")
    mixed = table.filter(~name.str.contains("-looks"))
    miscount = (pl.col("shifts") - pl.col("true_shifts")).abs()
    summary = mixed.group_by("method", "knowledge", maintain_order=True).agg(
        mcc.mean(),
        mcc.min().alias("worst"),
        (mcc >= 0.92).sum().alias("at 0.92"),
        pl.col("true_negative_rate", "unjudged").mean(),
        pl.col("shifts", "true_shifts").sum(),
        (miscount <= 0.1 * pl.col("true_shifts")).sum().alias("shifts within 10%"),
    )
    show(f"Rendered, {mixed['recording'].n_unique()} who look about", summary.sort("method"))
    default = mixed.filter(method="default")
    show("The default's MCC", default.pivot("knowledge", index="recording", values="mcc"))
    for habit in ("always", "never"):
        shares = table.filter(name.str.contains(f"{habit}-looks"))
        shares = shares.group_by("method", "knowledge", maintain_order=True).agg(
            contact.mean(),
            contact.min().alias("least"),
            contact.max().alias("most"),
            pl.col("unjudged").mean(),
        )
        show(f"Rendered, {habit} looks", shares.sort("method"))
    report_confidence(table.unique("recording")["unconfident"].to_numpy())


def report_confidence(shares):
    print(
        f"The published confidence discards {shares.mean():.0%} of the frames with a face, "
        f"and over 90% in {np.sum(shares > 0.9)} of {len(shares)} recordings."
    )


def report_stills(sittings):
    rows = [
        {
            "sittings": "odd, only scored" if number % 2 else "even, tuned on",
            "method": method,
            "knowledge": knowledge,
            "held_s": held_s,
            "contact": np.mean(called == 1),
            "unjudged": np.mean(np.isnan(called)),
        }
        for number, each in enumerate(sittings)
        for knowledge, method in RUNS
        if knowledge in ("no calibration", "bare video")
        for held_s in (1, 3)[: 1 + (method == "default")]
        for signals in [replace(each.signals, time_ms=held_s * each.signals.time_ms)]
        for called in [judge(each.recording, signals, None, knowledge, method)[0].eye_contact]
    ]
    contact = pl.col("contact")
    summary = pl.DataFrame(rows).group_by(
        "method", "sittings", "knowledge", "held_s", maintain_order=True
    )
    summary = summary.agg(
        contact.mean(),
        contact.min().alias("worst"),
        (contact >= 0.95).sum().alias("at 95%"),
        pl.col("unjudged").mean(),
    )
    show("Real stills, where everyone looks at the screen", summary.sort("method"))
    report_confidence(np.array([unconfident(each.signals) for each in sittings]))


def report_length(folder, lengths_min):
    """The whole command on one core, on a bare video that repeats the folder's."""
    print("\nMinutes | Method | CPU-ms a frame | MB")
    for minutes in lengths_min:
        with tempfile.TemporaryDirectory() as scratch:
            repeat_recording(folder, minutes, Path(scratch, "long"))
            for method in METHODS:
                before = os.times()
                _, megabytes, samples = analyse(Path(scratch, "long/video.mp4"), "--method", method)
                seconds = sum(os.times()[2:4]) - sum(before[2:4])
                frames = samples.count(b"\n") - 1
                print(f"{minutes:g} | {method} | {1000 * seconds / frames:.2f} | {megabytes:.0f}")


def main(cache, lengths_min):
    shared = os.environ.get("STUDYPLATFORM_SHARED")
    rendered = list(render("scoring", cache, Path(shared) if shared else None))
    report_rendered(Measured.at(r.folder, f"{r.screen} {r.conditions}") for r in rendered)
    if shared:
        folders = sorted(Path(shared, "data", "recordings").iterdir())
        table = scores(Measured.at(folder, folder.name) for folder in folders)
        show("By another renderer, tuned on", table.filter(pl.col("knowledge") != KNOWLEDGE[0]))
    if stills := os.environ.get("STUDYPLATFORM_STILLS"):
        report_stills(list(load_sittings(stills)))
    else:
        print("Real stills: skipped. STUDYPLATFORM_STILLS names their folder.")
    if lengths_min:
        report_length(rendered[1].folder, lengths_min)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--minutes", type=float, nargs="*", default=[6, 60], help="to time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.folder or Path(scratch), arguments.minutes)
