"""Gaze tracks made from a script of looks, with an estimator's offset, gain and noise."""

from dataclasses import dataclass

import numpy as np

from worker.gaze import GazeTrack
from worker.recording import Label, Recording, Screen, Trial
from worker.space import gaze_towards_deg, plane_point_mm

MONITOR = Screen(1920, 1080, 531, 299)
PLACES = {"left": (-0.5, 0.5), "right": (1.5, 0.5), "up": (0.5, -0.7), "down": (0.5, 1.8)}
"""In screen sizes from the top left."""


@dataclass(frozen=True)
class Scripted:
    recording: Recording
    gaze: GazeTrack
    truth: np.ndarray

    def labels(self, use="score", start_ms=0, end_ms=np.inf):
        """The true looks that begin in a span."""
        time_ms = self.gaze.time_ms
        firsts = np.flatnonzero(np.diff(self.truth, prepend=-1))
        ends_ms = [*time_ms[firsts[1:]], time_ms[-1] + 1]
        return tuple(
            Label(time_ms[first], until_ms, bool(self.truth[first]), use)
            for first, until_ms in zip(firsts, ends_ms, strict=True)
            if start_ms <= time_ms[first] < end_ms
        )


def scripted(
    script,
    seed=0,
    *,
    screen=MONITOR,
    distance_mm=620,
    offset_deg=(0, 0),
    gain=(1, 1),
    noise_deg=(0.7, 1.2),
    used=0.9,
    fps=30,
    calibrated=False,
    confidence=0.95,
):
    """`script` has (look, ms), or (look, ms, head_deg).

    A look is a key of `PLACES`, a point in the same units, "screen" (roaming over the `used`
    part of it), "closed", "absent" or "gap".
    """
    rng = np.random.default_rng(seed)
    ends_ms = np.cumsum([step[1] for step in script])
    time_ms = np.arange(0, ends_ms[-1], 1000 / fps)
    steps = np.searchsorted(ends_ms, time_ms, side="right")
    looks = np.array([step[0] if isinstance(step[0], str) else "" for step in script])[steps]
    points = np.array([_point(step[0]) for step in script])[steps]
    fixations = np.cumsum(rng.random(len(time_ms)) < 2.2 / fps)
    roaming = 0.5 + used * rng.uniform(-0.5, 0.5, (len(time_ms) + 1, 2))[fixations]
    points = np.where(np.isnan(points), roaming, points)
    size_mm = np.array([screen.width_mm, screen.height_mm])
    eye_mm = np.tile([0.0, 0.0, distance_mm], (len(time_ms), 1))
    true_deg = gaze_towards_deg(points * size_mm - screen.camera_xy_mm, eye_mm)
    centre_deg = gaze_towards_deg(size_mm / 2 - screen.camera_xy_mm, eye_mm)
    gaze_deg = centre_deg + offset_deg + (true_deg - centre_deg) * gain
    gaze_deg += rng.normal(0, noise_deg, gaze_deg.shape)
    head_deg = np.array([(*step, (0, 0))[2] for step in script], float)[steps]
    head_deg += rng.normal(0, 0.5, head_deg.shape)

    face, closed = looks != "absent", looks == "closed"
    lids = np.where(closed, 0.05, 0.3) + rng.normal(0, 0.01, len(time_ms))
    features = np.column_stack([gaze_deg + 25 * closed[:, None] * [0, 1], head_deg, lids])
    gaze_deg[closed] = np.nan
    for values in (gaze_deg, head_deg, eye_mm, lids, features):
        values[~face] = np.nan
    plane_mm = plane_point_mm(gaze_deg, eye_mm)
    columns = {
        "time_ms": time_ms,
        "face": face,
        "confidence": np.where(face, confidence, np.nan),
        "eyes_closed": closed,
        "xy_px": (plane_mm + screen.camera_xy_mm) / screen.mm_per_px,
        "eye_mm": eye_mm,
        "gaze_deg": gaze_deg,
        "raw_gaze_deg": gaze_deg,
        "bias_deg": np.full(len(time_ms), np.nan),
        "head_deg": head_deg,
        "geometric_deg": gaze_deg,
        "by_network": np.zeros(len(time_ms), bool),
        "disagreement_deg": np.zeros_like(gaze_deg),
        "lid_opening": lids,
        "brightness": np.where(face, 110.0, np.nan),
        "features": features,
        "calibrated": np.full(len(time_ms), calibrated),
    }
    kept = looks != "gap"
    truth = ((points >= 0) & (points <= 1)).all(axis=1) & face & ~closed
    return Scripted(
        Recording(screen, (Trial("1", "eye_contact", 0, float(ends_ms[-1])),)),
        GazeTrack(**{name: values[kept] for name, values in columns.items()}),
        truth[kept].astype(float),
    )


def _point(look):
    return PLACES.get(look, (np.nan, np.nan)) if isinstance(look, str) else look


def looking_about(rounds=2):
    """The screen, and each of `PLACES` in turn."""
    return [step for place in [*PLACES] * rounds for step in (("screen", 3000), (place, 2500))]
