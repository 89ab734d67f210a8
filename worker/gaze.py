"""Gaze over time: what calibration gives to pursuit, eye contact and the metrics."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from worker.arrays import Bools, Floats
from worker.rows import Rows


@dataclass(frozen=True)
class GazeTrack(Rows):
    """One row a frame. Values are NaN without a face, and gaze is NaN while the eyes are closed.

    No row depends on a later frame, apart from the calibration that was used.
    Space is the participant's: mm from the camera, x to their right, y down, z towards them.
    Angles are (to their right, down).
    """

    face: Bools
    confidence: Floats
    """(n,) the detector's score. A tracked frame has that of the last frame detected in its
    segment; NaN if there was none."""
    eyes_closed: Bools
    xy_px: Floats
    """(n, 2) where gaze meets the screen's plane. It may lie off the screen."""
    eye_mm: Floats
    """(n, 3) the point between the eyes."""
    gaze_deg: Floats
    """(n, 2) gaze in the normalised space: zero looks into the camera."""
    raw_gaze_deg: Floats
    """(n, 2) the same without the personal model, which is only known to hold on the screen."""
    geometric_deg: Floats
    """(n, 2) the same from the irises' places alone, even where the full-face network ran."""
    disagreement_deg: Floats
    """(n, 2) between the two eyes' turns by that measure."""
    bias_deg: Floats
    """(n,) how much lower geometric gaze is than a second opinion, in the few frames that have
    one. Its zero rests on the lids at the reference, so their median is its error throughout."""
    head_deg: Floats
    """(n, 2) the head's direction in the normalised space: zero faces the camera."""
    lid_opening: Floats
    """(n,) the gap between the lids over the eye's width, the mean of both eyes."""
    brightness: Floats
    """(n,) mean grey level of the face, 0 to 255."""
    features: Floats
    """(n, d) the estimator's features, for the eye-contact classifier."""
    by_network: Bools
    """(n,) whether the full-face network gave this row."""
    calibrated: Bools
    """(n,) whether a personal model gave this row. Otherwise offset and gain may be far off."""

    def between(self, start_ms: float, end_ms: float) -> Self:
        """The rows from `start_ms` up to but not including `end_ms`."""
        return self.take(slice(*np.searchsorted(self.time_ms, [start_ms, end_ms])))


@dataclass(frozen=True)
class Calibration:
    """How one calibration turned out."""

    start_ms: float
    end_ms: float
    kind: Literal["fixation", "pursuit", "mixed"]
    failure: str | None
    """Why it cannot be used, and what to do. None where it worked."""
    error_deg: float | None
    """The mean error on parts that were left out of the fit in turn."""
    lag_ms: float | None
    """Camera plus eye, measured on a moving dot. None where there was none."""
    jump_lag_ms: float | None
    """From a dot's jump to the eyes' jump in the video: camera plus saccadic reaction time."""
    mirrored: bool
