"""From views and eye measures to the head's pose and the eyes' turn, for many frames at once."""

import numpy as np

from worker.arrays import Floats
from worker.space import AHEAD_DOWN_RAD, normalising_rotation, rotation_vectors
from worker.vision.eyes import EyeMeasures
from worker.vision.head import camera_matrix
from worker.vision.reference import Reference
from worker.vision.registration import px_per_mm, view_rotation

ACROSS_MM = 11.0
"""How far the iris is from the eye's centre of rotation."""
DOWN_MM = 6.5
"""How far the visible iris and the upper lid move for a radian. The lower lid hides the rest."""
NETWORK_GAIN = 0.52
"""The iris network reports only this share of a sideways move from the eye's corners."""
AHEAD_OFFSET_MM = -1.55
"""A level gaze has the iris this far above the eye's corners, in portraits that face the camera."""
HIDDEN_SINES = np.sin(np.radians([18, 32]))


def head_poses(reference: Reference, views: Floats, cameras: Floats) -> tuple[Floats, Floats]:
    """Rotation vectors and positions in mm, each (n, 3), for views and camera matrices.

    The pose is the reference's, from PnP, moved by what registration measured since.
    """
    focal_px = cameras[:, 0, 0]
    width, height = reference.frame_px
    first_focal_px = camera_matrix((int(width), int(height)))[0, 0]
    size = reference.distance_mm * px_per_mm(reference.view) / first_focal_px
    depth_mm = size * focal_px / np.sqrt((views[:, :, :3] ** 2).sum((1, 2)) / 2)
    sideways = (views[:, :, 3] - cameras[:, :2, 2]) / focal_px[:, None]
    position_mm = np.column_stack([sideways, np.ones(len(views))]) * depth_mm[:, None]
    normalised = view_rotation(views) @ view_rotation(reference.view).T @ reference.head
    rotation = normalising_rotation(position_mm).swapaxes(1, 2) @ normalised
    return rotation_vectors(rotation), position_mm


def network_offsets_mm(reference: Reference, outline_px: Floats, iris_px: Floats) -> Floats:
    """(2, 2) each iris from where a level gaze has it, by the iris network's landmarks.

    Irises rest off the middle of their openings, each the other way and by as much as 15 degrees.
    Both eyes looked at one place in the reference, which shows by how much.
    """
    first_mm = _from_corners_mm(reference.outline_px, reference.network_iris_px)
    return np.asarray(_from_corners_mm(outline_px, iris_px) - first_mm + first_mm.mean(0))


def _from_corners_mm(outline_px: Floats, iris_px: Floats) -> Floats:
    level_px = outline_px[:, [0, 3]].mean(1) + np.array([0, AHEAD_OFFSET_MM])
    return np.asarray((iris_px - level_px) / [NETWORK_GAIN, 1])


def iris_offsets_mm(reference: Reference, eyes: EyeMeasures) -> Floats:
    """(n, 2, 2) the same by the filters, which measure the move since the reference."""
    across_mm = eyes.iris_px[..., 0] - reference.iris_px[:, 0]
    moved_mm = np.stack([across_mm, _drop_px(reference, eyes)], axis=-1)
    first_mm = network_offsets_mm(reference, reference.outline_px, reference.network_iris_px)
    return first_mm + moved_mm


def eye_turns_rad(offsets_mm: Floats, views: Floats) -> Floats:
    """(n, 2, 2) each eye's turn towards the head's x and y axes.

    As the head turns aside, the nose hides the far eye, which then takes the near one's turn.
    """
    across_rad = np.arcsin(np.clip(offsets_mm[..., 0] / ACROSS_MM, -0.95, 0.95))
    turns = np.stack([across_rad, AHEAD_DOWN_RAD + offsets_mm[..., 1] / DOWN_MM], axis=-1)
    farther = view_rotation(views)[:, 2, :1] * [-1, 1]
    hidden = np.interp(farther, HIDDEN_SINES, (0, 1))[..., None]
    return np.asarray(turns + hidden * (turns[:, ::-1] - turns))


def _drop_px(reference: Reference, eyes: EyeMeasures) -> Floats:
    """(n, 2) how far below the reference's the iris and the upper lid are, on average."""
    return (eyes.iris_px[..., 1] - reference.iris_px[:, 1] + eyes.lid_px - reference.lid_px) / 2


def outlines_px(reference: Reference, eyes: EyeMeasures) -> Floats:
    """(n, 2, 6, 2) the reference's outlines, with the lids where they are now."""
    outline = np.tile(reference.outline_px, (len(eyes.lid_px), 1, 1, 1))
    drop_px = _drop_px(reference, eyes)[..., None]
    outline[..., 4:6, 1] += 0.3 * drop_px
    upper = outline[..., 1:3, 1] + 1.2 * drop_px
    outline[..., 1:3, 1] = np.minimum(upper, outline[..., [5, 4], 1])
    return outline
