"""What the vision stage measures in each frame. Importing this loads no vision library."""

import io
from dataclasses import dataclass, fields
from typing import Protocol, Self

import numpy as np

from worker.arrays import Bools, Floats, Pixels
from worker.rows import Rows

PATCH_SHAPE = (32, 48)
"""Rows and columns of an eye patch."""


class Patches(Protocol):
    """Eye patches (n, 2, 32, 48), the right eye first. An array is one; so is a file of them.

    They are grey, registered to the rigid face, upright with the head, and as the camera sees
    them: the participant's right is to the left. They are pictures of a person.
    """

    def __getitem__(self, rows: slice, /) -> Pixels: ...


@dataclass(frozen=True)
class Signals(Rows):
    """One row a frame, NaN without a face. Eyes come in the order right, left."""

    face: Bools
    confidence: Floats
    """(n,) the detector's score. A tracked frame has that of the last frame detected in its
    segment; NaN if there was none."""
    brightness: Floats
    """(n,) mean grey level of the face."""
    head_rotation: Floats
    """(n, 3) rotation vector from the head to the camera (x right in the image, y down)."""
    head_mm: Floats
    """(n, 3) the point between the eyes in the camera's space."""
    roll_rad: Floats
    """(n,) how far the patches' x axis is turned clockwise in the image."""
    eye_rad: Floats
    """(n, 2, 2) each eye's turn in the head: towards the head's x and y axes."""
    checked_down_rad: Floats
    """(n,) the eyes' mean turn down by the iris network; NaN where it did not run, as mostly."""
    iris_contrast: Floats
    """(n,) how sharply the irises' sides show, against the reference. Lids lower it."""
    lid_gap: Floats
    """(n,) the iris network's gap between the lids against the reference's; 1 while the contrast
    is high enough to leave no doubt."""
    outline_px: Floats
    """(n, 2, 6, 2) each eye's polygon in its patch: left corner, two points on the upper lid,
    right corner, two points on the lower lid."""
    lid_opening: Floats
    """(n, 2) the gap between the lids over the eye's width."""
    eye_box_px: Floats
    """(n, 2, 2, 3) each patch's affine map to the image, which undoes the registration."""
    network_deg: Floats
    """(n, 2) the full-face network's gaze in the normalised space, as `GazeTrack.gaze_deg`;
    (n, 0) where that network did not run."""
    network_features: Floats
    """(n, d) that network's last hidden layer; (n, 0) where it did not run."""

    def to_bytes(self) -> bytes:
        """A NumPy file of one structured array, a field a signal."""
        columns = {f.name: getattr(self, f.name) for f in fields(self)}
        table = np.empty(len(self), [(k, v.dtype, v.shape[1:]) for k, v in columns.items()])
        for name, values in columns.items():
            table[name] = values
        stream = io.BytesIO()
        np.save(stream, table)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` wrote."""
        table = np.load(io.BytesIO(data))
        return cls(**{f.name: table[f.name] for f in fields(cls)})
