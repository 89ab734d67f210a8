"""The heavy stage: a segment's frames and the session's reference to signals and eye patches.

Nothing else goes in, so any worker gives the same result for a segment, in any order.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from worker.arrays import Floats, Pixels
from worker.network.weights import load_network
from worker.settings import AnalysisSettings
from worker.signals import PATCH_SHAPE, Signals
from worker.vision.eyes import cut_patches, eye_boxes, measure_eyes
from worker.vision.frames import Frame
from worker.vision.geometry import eye_turns_rad, head_poses, iris_offsets_mm, outlines_px
from worker.vision.head import POSE_POINTS, camera_matrix, estimate_pose
from worker.vision.landmarks import box_around, find_mesh, search_frame
from worker.vision.networks import Networks
from worker.vision.reference import Reference, make_reference, opening, search_reference
from worker.vision.torch_device import active_networks
from worker.vision.tracking import FaceTracker, Sighting
from worker.vision.watch import EyeCheck, EyeWatch

if TYPE_CHECKING:
    from worker.network.estimator import GazeNetwork

__all__ = ["CameraCheck", "Reference", "find_reference", "inspect", "measure"]

# The images here are too small for threads to pay, and workers already fill the cores.
cv2.setNumThreads(0)

BRIEF_MS = 300.0
"""Segments for live feedback are shorter than this. Starting each with the networks would add half
to its cost."""

_NOTHING: Floats = np.empty(0)


@dataclass(frozen=True)
class CameraCheck:
    """What the camera sees, for guidance before a study."""

    face: bool
    faces: int
    distance_mm: float | None
    """From the face's size, with an assumed field of view."""
    brightness: float
    """The mean grey level of the face, or of the frame without one: 0 to 255."""
    centre_xy: tuple[float, float] | None
    """The face's middle as shares of the unmirrored frame."""


def inspect(frames: Iterable[Frame]) -> CameraCheck:
    """Look at the last of one or more frames."""
    *_, frame = frames
    networks = active_networks()
    meshes = [find_mesh(networks, frame, face.box) for face in search_frame(networks, frame)]
    faces = [mesh for mesh in meshes if mesh is not None]
    if not faces:
        return CameraCheck(False, 0, None, float(frame.luma[::8, ::8].mean()), None)
    box = box_around(faces[0])
    pose = estimate_pose(faces[0][POSE_POINTS, :2], camera_matrix(frame.size))
    skin = frame.crop_luma(box.to_image("iris"), (64, 64))[20:44, 20:44]
    x, y = map(float, box.centre_px / frame.size)
    return CameraCheck(True, len(faces), float(pose.position_mm[2]), float(skin.mean()), (x, y))


def find_reference(
    frames: Iterable[Frame], settings: AnalysisSettings, networks: Networks | None = None
) -> Reference | None:
    """A segment's first clear view of its largest face. A session uses its earliest."""
    return search_reference(frames, networks or active_networks())


@dataclass(frozen=True)
class _Glimpse:
    """What must be taken from a frame while it is at hand."""

    sighting: Sighting
    frame_size: tuple[int, int]
    patches: Pixels
    eyes: EyeCheck
    estimate: tuple[Floats, Floats]


class _Watcher:
    def __init__(
        self, reference: Reference, networks: Networks, full_face: "GazeNetwork | None", brief: bool
    ) -> None:
        self.reference, self._full_face = reference, full_face
        self._tracker = FaceTracker(reference, networks, brief=brief)
        self._eyes = EyeWatch(reference, networks)

    def glimpse(self, frame: Frame) -> _Glimpse | None:
        frame = frame.turned(int(self.reference.rotation_deg))
        if not (sighting := self._tracker.follow(frame)):
            return None
        patches = cut_patches(frame, sighting.view)
        eyes = self._eyes.check(frame, sighting, patches)
        estimate = _NOTHING, _NOTHING
        if self._full_face:
            pose = head_poses(self.reference, sighting.view[None], camera_matrix(frame.size)[None])
            estimate = self._full_face.estimate(frame, pose[0][0], pose[1][0])
        return _Glimpse(sighting, frame.size, patches, eyes, estimate)


def measure(
    frames: Iterable[Frame],
    reference: Reference | None,
    settings: AnalysisSettings,
    networks: Networks | None = None,
    *,
    span_ms: float = np.inf,
) -> tuple[Signals, Pixels]:
    """A segment's signals and patches (n, 2, rows, columns), which are black without a face.

    Without a reference the segment's first face serves, however it is turned. `span_ms` is from
    the first frame to the last, where that is known.
    """
    networks = networks or active_networks()
    full_face = load_network(settings.weights) if settings.estimator == "full-face" else None
    watcher = _Watcher(reference, networks, full_face, span_ms < BRIEF_MS) if reference else None
    times_ms, glimpses = [], []
    for frame in frames:
        if not watcher and (faces := search_frame(networks, frame)):
            own = make_reference([frame], faces, networks)
            watcher = _Watcher(own, networks, full_face, brief=False) if own else None
        times_ms.append(frame.time_ms)
        glimpses.append(watcher.glimpse(frame) if watcher else None)

    face = np.array([glimpse is not None for glimpse in glimpses], bool)
    seen = [glimpse for glimpse in glimpses if glimpse]
    patches = np.zeros((len(face), 2, *PATCH_SHAPE), np.uint8)
    columns = _empty_columns(len(face), full_face.feature_count if full_face else 0)
    if watcher and seen:
        patches[face] = [glimpse.patches for glimpse in seen]
        for name, values in _describe(watcher.reference, seen, patches[face]).items():
            columns[name][face] = values
    return Signals(time_ms=np.array(times_ms, float), face=face, **columns), patches


def _empty_columns(count: int, network_features: int) -> dict[str, Floats]:
    shapes = {
        **dict.fromkeys(("confidence", "brightness", "roll_rad", "iris_contrast", "lid_gap"), ()),
        "head_rotation": (3,),
        "head_mm": (3,),
        "eye_rad": (2, 2),
        "checked_down_rad": (),
        "outline_px": (2, 6, 2),
        "lid_opening": (2,),
        "eye_box_px": (2, 2, 3),
        "network_deg": (2 if network_features else 0,),
    }
    return {
        **{name: np.full((count, *shape), np.nan, np.float32) for name, shape in shapes.items()},
        "network_features": np.full((count, network_features), np.nan, np.float16),
    }


def _describe(reference: Reference, seen: list[_Glimpse], patches: Pixels) -> dict[str, Floats]:
    views = np.array([glimpse.sighting.view for glimpse in seen])
    cameras = {size: camera_matrix(size) for size in {glimpse.frame_size for glimpse in seen}}
    pose = head_poses(reference, views, np.array([cameras[g.frame_size] for g in seen]))
    eyes = measure_eyes(patches, reference.outline_px.mean(1))
    outline_px = outlines_px(reference, eyes)
    offsets_mm = iris_offsets_mm(reference, eyes) + [g.eyes.correction_mm for g in seen]
    checked_rad = eye_turns_rad(np.array([glimpse.eyes.network_mm for glimpse in seen]), views)
    return {
        "confidence": np.array([glimpse.sighting.confidence for glimpse in seen]),
        "brightness": patches[:, :, ::2, ::2].mean((1, 2, 3)),
        "head_rotation": pose[0],
        "head_mm": pose[1],
        "roll_rad": np.arctan2(views[:, 1, 0], views[:, 0, 0]),
        "eye_rad": eye_turns_rad(offsets_mm, views),
        "checked_down_rad": checked_rad[..., 1].mean(1),
        "iris_contrast": np.array([glimpse.eyes.contrast for glimpse in seen]),
        "lid_gap": np.array([glimpse.eyes.lid_gap for glimpse in seen]),
        "outline_px": outline_px,
        "lid_opening": opening(outline_px),
        "eye_box_px": eye_boxes(views),
        "network_deg": np.array([glimpse.estimate[0] for glimpse in seen]),
        "network_features": np.array([glimpse.estimate[1] for glimpse in seen]),
    }
