"""Whether gaze falls on the screen, when its offset and gain are known only roughly."""

from dataclasses import replace

import numpy as np

from worker.arrays import Floats
from worker.contact.bounds import Looks, Prior, fit_bounds
from worker.gaze import GazeTrack
from worker.metrics.fixations import moving_median
from worker.recording import Recording

UNCALIBRATED = Prior((0, -3), (3, 5.5), (1.05, 0.85), (0.15, 0.2))
"""Eyes and faces differ, most of all in how far down they seem to look."""
CALIBRATED = Prior((0, 0), (1.5, 2), (1, 1), (0.06, 0.1))
LARGEST_ASSUMED_DEG = 23.0
"""Half the width that a screen of unknown size may have: who sits closer has a smaller one."""
AGREEING_DEG = np.array([25.0, 15.0])
"""The two eyes' measures differ by up to this. Beyond it a reflection has taken an iris's place."""
FOLLOWING_DEG, HEAD_WEIGHT = np.array([15.0, 5.0]), 1.3
"""The head follows gaze this far within a screen. More of a turn pushes gaze further out."""
TURNED_DEG, TURNED_WEIGHT = 25.0, 3.0
"""Beyond this turn the eyes are measured badly, and seldom stay on the screen."""
USUAL_POSTURE_DEG, FURTHEST_POSTURE_DEG = np.array([0.0, -4.0]), 15.0
"""Where a head rests, from the screen's centre."""
USUAL_PLACES, PLACE_DEG = 4, 8.0
"""The usual posture counts as much as the one seen in looks at this many places on the screen."""
STEADY_MS = 100.0


def screen_evidence(
    recording: Recording, gaze: GazeTrack, known: Floats, margin_deg: float
) -> Floats:
    """(n,) from 1 (on the screen) to -1 (off it), or NaN. `known` (n,) has the `fit` labels."""
    centre_deg, half_deg = screen_angles(recording, gaze)
    gaze_deg, head_deg = _from_centre_deg(recording, gaze, centre_deg), gaze.head_deg - centre_deg
    # Lids hide eyes that look far up or down, so calibration's gain holds only on the screen.
    gaze_deg[:, 1] += gaze.calibrated * _beyond(gaze_deg[:, 1], half_deg[:, 1])
    # Of two eyes that disagree, the one that is nearer to where the head points is believed.
    doubt_deg = _beyond(_steady(gaze.time_ms, gaze.disagreement_deg), AGREEING_DEG) / 2
    gaze_deg = head_deg + _beyond(gaze_deg - head_deg, doubt_deg)
    turned = np.abs(gaze.head_deg[:, 0]) > TURNED_DEG
    looks = Looks(gaze.time_ms, gaze_deg, half_deg + margin_deg, known, turned)
    seen, chance = np.isfinite(gaze_deg).all(axis=1), np.full(len(known), np.nan)
    for rows, prior in ((gaze.calibrated, CALIBRATED), (~gaze.calibrated, UNCALIBRATED)):
        if (rows := rows & seen).any():
            chance[rows] = _chance(looks.take(rows), head_deg[rows], prior)
    return np.asarray(2 * chance - 1)


def _from_centre_deg(recording: Recording, gaze: GazeTrack, centre_deg: Floats) -> Floats:
    """(n, 2) steady gaze from the screen's centre.

    A personal model, or a network that was trained on dots, has seen only the screen and draws
    looks beyond it back. So geometric gaze counts wherever it is further out.
    """
    fitted_deg = _steady(gaze.time_ms, gaze.gaze_deg - centre_deg)
    plain_deg = _steady(gaze.time_ms, gaze.geometric_deg - centre_deg)
    plain_deg[:, 1] -= _bias_deg(gaze)
    calibrating = np.zeros(len(gaze), bool)
    for trial in recording.trials:
        if trial.task == "calibration":
            calibrating[slice(*np.searchsorted(gaze.time_ms, [trial.start_ms, trial.end_ms]))] = 1
    calibrating &= gaze.calibrated & np.isfinite(fitted_deg).all(axis=1)
    if calibrating.any():
        fitted, plain = fitted_deg[calibrating], plain_deg[calibrating]
        # Never magnified: that would carry its noise off the screen.
        scale = np.maximum(plain.std(0) / (fitted.std(0) + 1e-6), 1)
        matched_deg = (plain_deg - plain.mean(0)) / scale + fitted.mean(0)
        plain_deg = np.where(gaze.calibrated[:, None], matched_deg, plain_deg)
    learnt = (gaze.calibrated | gaze.by_network)[:, None]
    return np.where(learnt & (np.abs(fitted_deg) >= np.abs(plain_deg)), fitted_deg, plain_deg)


def _bias_deg(gaze: GazeTrack) -> float:
    """How far too low geometric gaze is throughout, as far as that is known."""
    known_deg = gaze.bias_deg[np.isfinite(gaze.bias_deg)]
    return float(np.median(known_deg)) if len(known_deg) else 0.0


def _beyond(angles_deg: Floats, limit_deg: Floats | float) -> Floats:
    """What is left of signed angles after their first `limit_deg`."""
    return np.asarray(angles_deg - np.clip(angles_deg, -limit_deg, limit_deg))


def _chance(looks: Looks, head_deg: Floats, prior: Prior) -> Floats:
    """(n,) that each look is at the screen.

    Gaze is underestimated when the head turns with it, so that turn pushes it further out.
    A head that turns while the eyes stay on the screen adds nothing, unless it turns far.
    """
    bounds = fit_bounds(looks, prior)
    inside = bounds.chance(looks) > 0.5
    turn_deg = head_deg - _posture_deg(looks.gaze_deg[inside], head_deg[inside])
    aside_deg = looks.gaze_deg - bounds.offset_deg.mean(axis=0)
    along_deg = np.clip(
        _beyond(turn_deg, FOLLOWING_DEG), np.minimum(aside_deg, 0), np.maximum(aside_deg, 0)
    )
    push_deg = HEAD_WEIGHT * along_deg + TURNED_WEIGHT * _beyond(turn_deg, TURNED_DEG)
    pushed = replace(looks, gaze_deg=looks.gaze_deg + push_deg)
    return fit_bounds(pushed, prior).chance(pushed)


def _posture_deg(gaze_deg: Floats, head_deg: Floats) -> Floats:
    """(2,) where the head rests, from looks that seem to be at the screen. A few may not be."""
    if not (places := len(np.unique(np.round(gaze_deg / PLACE_DEG), axis=0))):
        return USUAL_POSTURE_DEG
    own_deg = np.clip(np.median(head_deg, axis=0), -FURTHEST_POSTURE_DEG, FURTHEST_POSTURE_DEG)
    return np.average([own_deg, USUAL_POSTURE_DEG], axis=0, weights=[places, USUAL_PLACES])


def _steady(time_ms: Floats, angles_deg: Floats) -> Floats:
    """The median of the frames seen within `STEADY_MS`: noise goes, and jumps stay sharp."""
    rows = np.flatnonzero(np.isfinite(angles_deg).all(axis=1))
    if len(rows) < 2:
        return angles_deg
    reach = int(STEADY_MS / max(float(np.median(np.diff(time_ms[rows]))), 5) + 0.25)
    steady_deg = angles_deg.copy()
    steady_deg[rows] = moving_median(angles_deg[rows], 2 * reach + 1)
    return steady_deg


def screen_angles(recording: Recording, gaze: GazeTrack) -> tuple[Floats, Floats]:
    """(n, 2) each: the screen's centre as the eyes see it, from the camera, and half its size."""
    centre_deg, half_deg = np.empty((2, len(gaze.time_ms), 2))
    shown = [(slice(None), recording.screen)] + [
        (slice(*np.searchsorted(gaze.time_ms, [trial.start_ms, trial.end_ms])), trial.screen)
        for trial in recording.trials
        if trial.screen
    ]
    for rows, screen in shown:
        eye_mm, distance_mm = gaze.eye_mm[rows, :2], gaze.eye_mm[rows, 2:]
        edges_mm = np.array([[[0, 0]], [[screen.width_mm, screen.height_mm]]]) - screen.camera_xy_mm
        near, far = np.degrees(
            np.arctan2(edges_mm - eye_mm, distance_mm) - np.arctan2(-eye_mm, distance_mm)
        )
        shrink = 1.0
        if screen.size_assumed:
            shrink = np.minimum(
                2 * LARGEST_ASSUMED_DEG / (far - near).max(axis=1, keepdims=True), 1
            )
        centre_deg[rows], half_deg[rows] = shrink * (far + near) / 2, shrink * (far - near) / 2
    return centre_deg, half_deg
