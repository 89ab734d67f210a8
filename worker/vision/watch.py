"""The iris network as a check on the cheap eye filters. It runs only where they are in doubt."""

from dataclasses import dataclass

import numpy as np

from worker.arrays import Floats, Pixels
from worker.vision.eyes import IrisContrast, measure_eyes
from worker.vision.frames import Frame
from worker.vision.geometry import iris_offsets_mm, network_offsets_mm
from worker.vision.networks import Networks
from worker.vision.reference import Reference, opening, outline_eyes
from worker.vision.tracking import Sighting

DOUBT, DOUBT_STEP = 0.7, 0.07
"""Below this contrast the eyes may be closed, or only lowered, or in poorer light. They are
checked again whenever it has moved by a step."""
AGREEMENT_MM = 2.0
"""The network jitters, so it corrects the filters only by what lies beyond this. Then a
reflection or a shadow has taken the iris's place."""
FAINT = 0.6
"""A reference with less contrast than this has irises that are easily lost."""
RECHECK_MS = 200.0
_UNASKED = np.full((2, 2), np.nan)


@dataclass(frozen=True)
class EyeCheck:
    """The first two are shares of the reference's, as in `Signals`."""

    contrast: float
    lid_gap: float
    correction_mm: Floats
    """(2, 2) to add to each iris's offset."""
    network_mm: Floats
    """(2, 2) each iris's offset by the network; NaN unless it saw open eyes in this frame."""


class EyeWatch:
    """Watches the reference's eyes through frames in time order."""

    def __init__(self, reference: Reference, networks: Networks) -> None:
        self._reference, self._networks = reference, networks
        self._contrast = IrisContrast(reference.outline_px.mean(1))
        self._last, self._next_ms = EyeCheck(1.0, 1.0, np.zeros((2, 2)), _UNASKED), -np.inf
        self._uneasy, self._first = bool(reference.contrast < FAINT), True

    def check(self, frame: Frame, sighting: Sighting, patches: Pixels) -> EyeCheck:
        """For the next frame with a face."""
        contrast = self._contrast(patches) / float(self._reference.contrast)
        doubtful = contrast < DOUBT
        changed = doubtful and abs(contrast - self._last.contrast) > DOUBT_STEP
        self._uneasy |= sighting.fresh
        if self._first and not self._uneasy:
            self._uneasy = self._eyes_disagree(patches)
        self._first = False
        network_mm = _UNASKED
        if changed or (self._uneasy and frame.time_ms >= self._next_ms):
            self._last = self._ask_network(frame, sighting.view, patches, contrast)
            network_mm = self._last.network_mm
            self._uneasy = bool(self._last.correction_mm.any() or self._reference.contrast < FAINT)
            self._next_ms = frame.time_ms + RECHECK_MS
        lid_gap = self._last.lid_gap if doubtful else 1.0
        return EyeCheck(contrast, lid_gap, self._last.correction_mm, network_mm)

    def _filtered_mm(self, patches: Pixels) -> Floats:
        measures = measure_eyes(patches[None], self._reference.outline_px.mean(1))
        return np.asarray(iris_offsets_mm(self._reference, measures)[0])

    def _eyes_disagree(self, patches: Pixels) -> bool:
        """A reflection seldom misleads both eyes' filters alike."""
        return bool(np.ptp(self._filtered_mm(patches), axis=0).max() > AGREEMENT_MM)

    def _ask_network(
        self, frame: Frame, view: Floats, patches: Pixels, contrast: float
    ) -> EyeCheck:
        reference = self._reference
        outline_px, iris_px = outline_eyes(frame, view, reference.shape_mm, self._networks)
        gap = float(opening(outline_px).mean() / opening(reference.outline_px).mean())
        if contrast < DOUBT and gap < 0.85:
            # The lids hide the irises from the network too.
            return EyeCheck(contrast, gap, np.zeros((2, 2)), _UNASKED)
        network_mm = network_offsets_mm(reference, outline_px, iris_px)
        apart_mm = network_mm - self._filtered_mm(patches)
        correction_mm = apart_mm - np.clip(apart_mm, -AGREEMENT_MM, AGREEMENT_MM)
        return EyeCheck(contrast, gap, correction_mm, network_mm)
