"""Hold on to one face through a segment. The networks run only when registration cannot follow."""

from dataclasses import dataclass

import numpy as np

from worker.arrays import Floats
from worker.vision.eyes import MIDDLE_PX, eye_boxes
from worker.vision.frames import Frame
from worker.vision.landmarks import (
    Box,
    Detection,
    box_around,
    detect_faces,
    find_mesh,
    search_frame,
)
from worker.vision.networks import Networks
from worker.vision.reference import Reference
from worker.vision.registration import COARSE_MM, FaceTemplate, fit_view, project, px_per_mm

MAX_GAP_MS = 500.0
USABLE_MATCH, GOOD_MATCH = 0.8, 0.93
"""Above the first the reference's template can register a face. The second is seldom reached
by another person, but a match is no proof of who it is."""
DISAGREEMENT_MM = 2.5
"""A registration that puts the eyes this far from where the mesh has them has slipped."""
KEY_TURN_RAD = 0.06
"""The mesh runs again once the head has turned this far since it last ran."""
MESH_TURN_RAD = 0.14
"""At this turn from the reference the mesh and the template count equally. The template is far
steadier, but it takes glasses for skin, and that error grows with the turn."""


@dataclass(frozen=True)
class Sighting:
    """The face in one frame."""

    view: Floats
    confidence: float
    fresh: bool
    """Whether the mesh ran on this frame."""


@dataclass
class _Lock:
    """What was learnt when the mesh last ran, and where the face has got to since."""

    template: FaceTemplate
    correction: Floats
    key_view: Floats
    match: float
    likeness: float
    """The match with the reference's template, which may not be the one in use."""
    confidence: float
    view: Floats
    time_ms: float
    shift_px: Floats | float = 0.0


def _turn_rad(view: Floats, other: Floats) -> float:
    """How far the head has turned out of the image's plane between two views."""
    return float(np.hypot(*(view[:, 2] / px_per_mm(view) - other[:, 2] / px_per_mm(other))))


def _apart(box: Box, other: Box) -> float:
    """In place, as a share of the other's side, and in size."""
    shift = np.hypot(*(box.centre_px - other.centre_px)) / other.side_px
    return float(shift + 1.5 * abs(np.log(box.side_px / other.side_px)))


class FaceTracker:
    """Follows the reference's face through frames in time order."""

    def __init__(self, reference: Reference, networks: Networks, *, brief: bool) -> None:
        """In a `brief` segment the face is first sought by its template, without a network."""
        self._reference, self._networks, self._hasty = reference, networks, brief
        self._lock: _Lock | None = None

    def follow(self, frame: Frame) -> Sighting | None:
        """The face in the next frame, or None where it is not to be seen."""
        hasty, self._hasty = self._hasty, False
        if hasty and (lock := self._as_in_reference(frame)):
            self._lock = lock
            return Sighting(lock.view, lock.confidence, fresh=False)
        lock = self._lock
        if lock and frame.time_ms - lock.time_ms > MAX_GAP_MS:
            lock = None
        if lock:
            view, match = self._register(frame, lock)
            if match > lock.match - 0.05 and _turn_rad(view, lock.key_view) < KEY_TURN_RAD:
                lock.shift_px = view[:, 3] - lock.view[:, 3]
                lock.view, lock.time_ms = view, frame.time_ms
                return Sighting(view + lock.correction, lock.confidence, fresh=False)
            face = Detection(
                box_around(project(lock.view, self._reference.shape_mm)), lock.confidence
            )
            if match < lock.match - 0.15:
                # The face has jumped, and the mesh fits nonsense to a crop that is far off.
                face = next(iter(self._faces_near(frame, face.box, 0.8)), face)
            lock = self._lock_on(frame, face.box, face.confidence)
        self._lock = lock = lock or self._search(frame)
        return Sighting(lock.view + lock.correction, lock.confidence, fresh=True) if lock else None

    def _as_in_reference(self, frame: Frame) -> _Lock | None:
        """The face, if it has hardly moved: as if it had been followed from the reference."""
        template, first = self._reference.template, self._reference.view
        view, match = template.align(frame, template.align(frame, first, COARSE_MM)[0])
        if match < GOOD_MATCH or _turn_rad(view, first) >= KEY_TURN_RAD:
            return None
        return _Lock(
            template, np.zeros_like(view), first, match, match, np.nan, view, frame.time_ms
        )

    def _register(self, frame: Frame, lock: _Lock) -> tuple[Floats, float]:
        guess = lock.view.copy()
        guess[:, 3] += lock.shift_px
        view, match = lock.template.align(frame, guess)
        if match > lock.match - 0.02:
            return view, match
        return lock.template.align(frame, lock.template.align(frame, guess, COARSE_MM)[0])

    def _faces_near(self, frame: Frame, box: Box, reach: float) -> list[Detection]:
        faces = detect_faces(self._networks, frame, Box(box.centre_px, 2.2 * box.side_px))
        near = [face for face in faces if _apart(face.box, box) < reach]
        return sorted(near, key=lambda face: _apart(face.box, box))

    def _search(self, frame: Frame) -> _Lock | None:
        """Look where the face was at first, then everywhere. Another face never takes its place."""
        home, *others = self._reference.boxes(frame)
        faces = self._faces_near(frame, home, 0.6) or search_frame(self._networks, frame)
        reach = 1.2 if len(faces) == 1 and not others else 0.6
        for face in sorted(faces, key=lambda face: _apart(face.box, home)):
            apart = _apart(face.box, home)
            if any(_apart(face.box, other) < apart for other in others):
                continue
            lock = self._lock_on(frame, face.box, face.confidence)
            # Far from home it may be a passer-by, who would be further back and look different.
            as_near = face.box.side_px > 0.9 * home.side_px
            if lock and (apart < reach or (as_near and lock.likeness > GOOD_MATCH)):
                return lock
        return None

    def _lock_on(self, frame: Frame, box: Box, confidence: float) -> _Lock | None:
        reference = self._reference
        for _ in range(3):
            if (mesh := find_mesh(self._networks, frame, box)) is None:
                return None
            mesh_view = fit_view(reference.shape_mm, mesh[:, :2])
            view, likeness = reference.template.align(frame, mesh_view)
            turn_rad = _turn_rad(view, reference.view)
            # Where the mesh will count, it must come from a crop that fits the face.
            last, box = box, box_around(mesh)
            fitted = _apart(box, last) + abs(box.angle_rad - last.angle_rad) < 0.08
            if fitted or (likeness > GOOD_MATCH and turn_rad < MESH_TURN_RAD / 2):
                break
        template, match = reference.template, likeness
        slip_mm = np.abs(eye_boxes(view - mesh_view) @ [*MIDDLE_PX, 1]).max() / px_per_mm(mesh_view)
        if likeness < USABLE_MATCH or slip_mm > DISAGREEMENT_MM:
            template = FaceTemplate.capture(reference.shape_mm, [(frame, mesh_view)])
            view, match = mesh_view, 0.96
        correction = turn_rad**2 / (turn_rad**2 + MESH_TURN_RAD**2) * (mesh_view - view)
        return _Lock(template, correction, view, match, likeness, confidence, view, frame.time_ms)
