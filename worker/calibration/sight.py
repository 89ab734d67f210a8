"""Gaze from geometry alone: the eyes' turn in the head, carried by the head's pose."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from worker.arrays import Bools, Floats
from worker.calibration.blinks import closed_eyes
from worker.calibration.kalman import filter_rotation
from worker.rows import Rows
from worker.signals import Signals
from worker.space import (
    TO_PARTICIPANT,
    angles,
    direction,
    normalising_rotation,
    rotate,
    rotation_matrices,
)


@dataclass(frozen=True)
class Sight(Rows):
    """One row a frame, in the participant's space (see `GazeTrack`)."""

    usable: Bools
    """A face with open eyes."""
    eye_mm: Floats
    head: Floats
    """(n, 3, 3) from the head to the normalised space that keeps roll."""
    turns_rad: Floats
    """(n, k, 2) estimates of the eyes' turn in the head: one an eye, or the network's."""
    irises_rad: Floats
    """(n, 2) the mean of the eyes' turns by their irises, whichever estimator is in use."""

    @classmethod
    def of(cls, signals: Signals, distance_scale: float = 1.0) -> Self:
        """`distance_scale` corrects the camera's assumed focal length, on which depth rests."""
        steady = replace(
            signals, head_rotation=filter_rotation(signals.time_ms, signals.head_rotation)
        )
        usable = signals.face & ~closed_eyes(signals)
        return cls.in_blocks(
            len(signals), lambda rows: cls._of(steady.take(rows), usable[rows], distance_scale)
        )

    @classmethod
    def _of(cls, signals: Signals, usable: Bools, distance_scale: float) -> Self:
        position_mm = signals.head_mm.astype(float)
        seen = cls(
            signals.time_ms,
            usable,
            position_mm * [1, 1, distance_scale],
            normalising_rotation(position_mm) @ rotation_matrices(signals.head_rotation),
            signals.eye_rad.astype(float),
            signals.eye_rad.astype(float).mean(1),
        ).mirrored()
        if not signals.network_deg.shape[1]:
            return seen
        return replace(seen, turns_rad=seen.turn_for(signals.network_deg)[:, None])

    def mirrored(self, rows: Bools | slice = slice(None)) -> Self:
        """With left and right swapped in these rows."""
        signs = np.ones_like(self.eye_mm)
        signs[rows] = TO_PARTICIPANT
        return replace(
            self,
            eye_mm=self.eye_mm * signs,
            head=self.head * signs[:, :, None] * signs[:, None],
            turns_rad=self.turns_rad * signs[:, None, :2],
            irises_rad=self.irises_rad * signs[:, :2],
        )

    def gaze_deg(self, turn_rad: Floats | None = None) -> Floats:
        """(n, 2) in the normalised space, for a turn of the eyes: by default the measured one."""
        turn_rad = self.turns_rad.mean(1) if turn_rad is None else turn_rad
        return np.degrees(angles(rotate(self.head, direction(turn_rad))))

    def turn_for(self, gaze_deg: Floats) -> Floats:
        """(n, 2) the turn of the eyes that gives this gaze."""
        return angles(rotate(self.head.swapaxes(1, 2), direction(np.radians(gaze_deg))))
