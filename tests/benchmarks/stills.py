"""Gaze on real webcam stills: `python -m tests.benchmarks.stills FOLDER`.

FOLDER is `data` in the public repository harryshu1997/Eye-Tracking-ViT: four people, 50 sittings
of 16 dots. It has no licence, so nothing of it is kept here. Settings were chosen on the
even-numbered sittings; the odd-numbered ones were only ever scored.
"""

import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from worker.calibration.track import track_gaze
from worker.recording import ObjectPath, Recording, Screen, Trial
from worker.settings import AnalysisSettings
from worker.signals import Signals
from worker.vision.frames import Frame
from worker.vision.stage import find_reference, measure

PEOPLE = ("hy", "khoa", "math10", "zhihao_shu")
HOLD_MS, FRAME_MS = 1000, 100
SEGMENT_FRAMES = 20  # Two seconds, as in a video.
MM_PER_PX = 0.2  # Not in the data: about a laptop's.


@dataclass(frozen=True)
class Sitting:
    """Each still is held for a second, as a calibration trial."""

    person: str
    dots_px: np.ndarray
    recording: Recording
    signals: Signals
    patches: np.ndarray


def load_sittings(folder):
    for person in PEOPLE:
        for index in sorted(Path(folder, person).glob("*/capture_data.json")):
            yield _measure(person, index)


def _measure(person, index):
    shots = json.loads(index.read_text())["image_data"][-16:]
    dots = np.array([[shot["x"], shot["y"]] for shot in shots], float)
    size = dots.max(0) + dots.min(0)
    trials, frames = [], []
    for number, (shot, dot) in enumerate(zip(shots, dots, strict=True)):
        start, end = number * HOLD_MS, (number + 1) * HOLD_MS
        path = ObjectPath(np.array([start, end], float), np.array([dot, dot]))
        trials.append(Trial(str(number), "calibration", start, end, {"dot": path}))
        frame = Frame.from_rgb(np.asarray(Image.open(index.with_name(shot["filename"]))))
        frames += [replace(frame, time_ms=time) for time in range(start, end, FRAME_MS)]
    settings = AnalysisSettings()
    reference = find_reference(frames, settings)
    starts = range(0, len(frames), SEGMENT_FRAMES)
    parts = [measure(frames[at : at + SEGMENT_FRAMES], reference, settings) for at in starts]
    signals, patches = Signals.join([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
    recording = Recording(Screen(*size, *size * MM_PER_PX), tuple(trials))
    return Sitting(person, dots, recording, signals, patches)


def _mean_px(gaze, trial):
    xy = gaze.between(trial.start_ms + 600, trial.end_ms).xy_px
    return np.nanmean(xy, 0) if np.isfinite(xy).any() else np.full(2, np.nan)


def uncalibrated_px(sitting):
    settings = AnalysisSettings(calibration=False)
    gaze, _ = track_gaze(sitting.recording, sitting.signals, sitting.patches, settings)
    return np.array([_mean_px(gaze, trial) for trial in sitting.recording.trials])


def correlations(sitting):
    gaze = uncalibrated_px(sitting)
    seen = np.isfinite(gaze[:, 0])
    return [np.corrcoef(gaze[seen, k], sitting.dots_px[seen, k])[0, 1] for k in (0, 1)]


def left_out_errors_px(sitting):
    """Each dot's error when the other 15 calibrate. A failed calibration counts with its error."""
    errors = []
    for held, dot in zip(sitting.recording.trials, sitting.dots_px, strict=True):
        trials = [
            replace(t, task="validation") if t is held else t for t in sitting.recording.trials
        ]
        recording = replace(sitting.recording, trials=tuple(trials))
        gaze, _ = track_gaze(recording, sitting.signals, sitting.patches, AnalysisSettings())
        errors.append(np.hypot(*(_mean_px(gaze, held) - dot)))
    return np.array(errors)


def main(folder):
    sittings = list(load_sittings(folder))
    r = np.array([correlations(sitting) for sitting in sittings])
    errors = np.array([left_out_errors_px(sitting) for sitting in sittings])
    print("Real stills | r across | r down | Left-out error, px | Dots without gaze")
    for name, rows in [
        ("All 50 sittings", slice(None)),
        ("The 25 never tuned on", slice(1, None, 2)),
    ]:
        across, down = np.median(r[rows], 0)
        error = np.median(np.nanmean(errors[rows], 1))
        print(f"{name} | {across:.3f} | {down:.3f} | {error:.0f} | {np.isnan(errors[rows]).sum()}")


if __name__ == "__main__":
    if folder := sys.argv[1] if len(sys.argv) > 1 else os.environ.get("STUDYPLATFORM_STILLS"):
        main(folder)
    else:
        print("Real stills: skipped. STUDYPLATFORM_STILLS names their folder.")
