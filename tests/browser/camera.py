"""The script that gives a page a camera, with a face rendered by the simulator."""

import base64
import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from apps.participants.device import ASSUMED_MM_PER_PX
from tests.kept import kept
from worker.recording import Recording, Screen, Trial
from worker.simulation.conditions import Conditions
from worker.simulation.participant import SimulatedParticipant

MM_PER_PX = 0.3
GRID_SIDE = 9


def sitter(size, viewport=(1280, 720)):
    """Someone on a chin rest, in a steady light."""
    # A phone's pixels are far smaller. Eyes that moved twice as far as a dot would not follow it.
    mm_per_px = ASSUMED_MM_PER_PX["phone"] if min(viewport) < 500 else MM_PER_PX
    screen = Screen(*viewport, viewport[0] * mm_per_px, viewport[1] * mm_per_px)
    recording = Recording(screen, (Trial("1", "eye_contact", 0, 500),), distance_mm=480)
    still = {"head_motion": 0, "noise": 0, "attention": "always"}
    return SimulatedParticipant(recording, 1, Conditions(width=size[0], height=size[1], **still))


def camera_script(size=(640, 480), viewport=(1280, 720)):
    source = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    return f"{{ const FACE = {json.dumps(_face(size, viewport))};\n{source}\n}}"


@kept
def _face(size, viewport):
    person = sitter(size, viewport)
    xs, ys = (np.linspace(0, side, GRID_SIDE) for side in viewport)
    points = [(x, y) for y in ys for x in xs] + [(-viewport[0], viewport[1] / 2)]
    pictures = np.array([person.still(point) for point in points])
    rows, columns = np.nonzero(np.ptp(pictures, axis=0).any(axis=-1))
    top, bottom, left, right = rows.min(), rows.max() + 1, columns.min(), columns.max() + 1
    return {
        "picture": _png(pictures[0]),
        "eyes": _png(np.concatenate(pictures[:, top:bottom, left:right])),
        "box": [int(left), int(top), int(right - left), int(bottom - top)],
        "side": GRID_SIDE,
    }


def _png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()
