"""Where gaze stayed, and for how long. A dwell is wider than a fixation, and outlasts a blink."""

from math import hypot, inf

import numpy as np

from worker.arrays import Floats, Ints

DWELL_DEG = 6.0
"""A dwell ends when gaze is this far from its mean."""
PASSING_MS = 120.0
"""Gaze that stays for less than this is on its way elsewhere."""


def find_dwells(time_ms: Floats, gaze_deg: Floats) -> tuple[Ints, Floats]:
    """Each dwell's middle row and its length in ms, from one or more rows of gaze without NaN."""
    firsts, mean_x, mean_y = [], inf, inf
    for row, (x, y) in enumerate(zip(gaze_deg[:, 0].data, gaze_deg[:, 1].data, strict=True)):
        if hypot(x - mean_x, y - mean_y) > DWELL_DEG:
            firsts.append(row)
            mean_x, mean_y = x, y
        else:
            mean_x += (x - mean_x) / (row + 1 - firsts[-1])
            mean_y += (y - mean_y) / (row + 1 - firsts[-1])
    starts, stops = np.array(firsts), np.array([*firsts[1:], len(time_ms)])
    length_ms = time_ms[stops - 1] - time_ms[starts]
    kept = length_ms >= min(PASSING_MS, length_ms.max())
    return ((starts + stops) // 2)[kept], length_ms[kept]
