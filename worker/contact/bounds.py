"""Find where the screen lies in one person's measured gaze.

Measured gaze is about `offset + gain * true gaze` on each axis, so the screen is a box whose
place and size are uncertain. Each dwell is either somewhere in that box or somewhere clear of it.
Bayes' rule weighs every box on a grid, with each habit that the person might have. Unlike a
clustering, the box may hold all the looks or none, and it is always in one piece.
"""

from dataclasses import dataclass

import numpy as np

from worker.arrays import Bools, Floats, Ints
from worker.contact.dwells import find_dwells
from worker.contact.runs import spread
from worker.rows import Rows

MOST_DWELLS, PLACES, BOXES = 500, 56, 24
"""These bound the work: the dwells that are weighed, those drawn from them, and the boxes kept."""
CLEAR_DEG = 3.0
"""People look at the screen or well away from it, so looks this near the bound are rare."""
ON_SOFT_DEG, OFF_SOFT_DEG = 1.2, 1.5
SURROUNDINGS_DEG2 = 3500.0
"""The area over which looks away are spread, at their density near the screen."""
STRAY = 0.03
"""How often, against elsewhere, a look away is measured on the screen."""
DWELL_MS, ROAMING_NATS = (1200, 3000), (1, -2)
"""Most people's looks at a screen roam over it, while a look away rests. So a short dwell speaks
for a box that holds it, and a long one against. This only places the box: a stare in it counts."""
HABITS = (*((share, ROAMING_NATS) for share in (0.02, 0.3, 0.7, 0.98)), (0.98, (0, 0)))
"""The share of dwells on the screen, and what their lengths say. People never, sometimes or always
look, and some who always do stare."""
SUREST_SHARE = 0.7
"""Someone who nearly always looks at the screen does not get a larger one for it."""
WHOLE_MS, PLACE_DEG, REPEAT_POWER, MOST_WORTH = 400.0, 4.0, 0.7, 30.0
"""A dwell counts in full from this length, and less for each other at its place. All together
count as no more than so many, since their errors are not independent."""
TAILS = 8.0
"""Degrees of freedom of the offset's t distribution: glare can move gaze by a screen's height."""
LABEL_NATS = 30.0
"""The cost if all prompted looks of one kind fell on the wrong side."""

_OFFSET_SDS, _GAIN_SDS = np.mgrid[-4.2:4.2:19j, -2.25:2.25:7j].reshape(2, -1).astype(np.float32)
_PRIOR_NATS = -(TAILS + 1) / 2 * np.log1p(_OFFSET_SDS**2 / TAILS) - _GAIN_SDS**2 / 2


@dataclass(frozen=True)
class Looks(Rows):
    """One row for each frame with gaze. Angles are (n, 2)."""

    gaze_deg: Floats
    """From the screen's centre."""
    half_deg: Floats
    """Half the screen's size, with the margin."""
    known: Floats
    """(n,) 1 where the person was asked to look at the screen, 0 away from it, else NaN."""
    turned: Bools
    """(n,) whether the head is turned so far that gaze says nothing of where the screen is."""


@dataclass(frozen=True)
class Prior:
    """What is believed beforehand, across and down. The offset is that at the screen's centre."""

    offset_deg: tuple[float, float]
    offset_sd_deg: tuple[float, float]
    gain: tuple[float, float]
    log_gain_sd: tuple[float, float]


@dataclass(frozen=True)
class Bounds:
    """Boxes that the screen may be, each as likely as the others. The first two are (boxes, 2)."""

    offset_deg: Floats
    gain: Floats
    share: Floats

    def chance(self, looks: Looks) -> Floats:
        """(n,) that each look is at the screen."""
        total = np.zeros(len(looks))
        for box, share in enumerate(np.minimum(self.share, SUREST_SHARE)):
            on, off = _densities(looks, self.offset_deg[[box]], self.gain[[box]])
            total += (share * on / (share * on + (1 - share) * off))[0, 0]
        return total / len(self.share)


def fit_bounds(looks: Looks, prior: Prior) -> Bounds:
    """Draws from the posterior, given one or more looks."""
    offset_deg = prior.offset_deg + np.outer(_OFFSET_SDS, prior.offset_sd_deg)
    gain = prior.gain * np.exp(np.outer(_GAIN_SDS, prior.log_gain_sd))
    places, dwell_ms, worth = _places(looks if looks.turned.all() else looks.take(~looks.turned))
    on, off = _densities(places, offset_deg, gain)
    nats = np.tile(_PRIOR_NATS[:, None] + _PRIOR_NATS, (len(HABITS), 1, 1))
    for own, (share, by_length) in zip(nats, HABITS, strict=True):
        odds = np.exp(np.interp(dwell_ms, DWELL_MS, by_length), dtype=np.float32)
        own += worth * np.log(share * odds * on + (1 - share) * off).mean(-1)
    for answer in (0, 1):
        if len(rows := spread(looks.known == answer, PLACES)):
            on, off = _densities(looks.take(rows), offset_deg, gain)
            nats -= LABEL_NATS * np.abs(answer - (on / (on + off)).mean(-1))
    habits, *by_axis = np.unravel_index(_draw(np.exp(nats - nats.max()), BOXES), nats.shape)
    chosen = np.transpose(by_axis), [0, 1]
    return Bounds(offset_deg[chosen], gain[chosen], np.array([HABITS[h][0] for h in habits]))


def _places(looks: Looks) -> tuple[Looks, Floats, float]:
    """Dwells that stand for all, their lengths, and as how many observations they count."""
    rows, dwell_ms = find_dwells(looks.time_ms, looks.gaze_deg)
    some = spread(np.ones(len(rows), bool), MOST_DWELLS)
    dwells, dwell_ms = looks.take(rows[some]), dwell_ms[some]
    apart_deg = np.hypot(*(axis[:, None] - axis for axis in dwells.gaze_deg.T))
    weights = np.sum(apart_deg < PLACE_DEG, axis=1) ** -REPEAT_POWER
    weights *= np.minimum(1, (dwell_ms + 1) / WHOLE_MS)
    drawn = _draw(weights, PLACES)
    return dwells.take(drawn), dwell_ms[drawn], min(float(weights.sum()), MOST_WORTH)


def _draw(weights: Floats, count: int) -> Ints:
    """Flat indices in proportion to their weights, evenly and so the same every time."""
    total = np.cumsum(weights, dtype=float)
    return np.searchsorted(total, np.linspace(0, total[-1], 2 * count + 1)[1::2])


def _densities(looks: Looks, offset_deg: Floats, gain: Floats) -> tuple[Floats, Floats]:
    """(across, down, looks) how likely each look is if at the screen, and if away from it.

    A box pairs one of the (k, 2) candidates' first column with another's second.
    """
    on, near = [], []
    for axis in range(2):
        scale, half_deg = gain[:, axis, None], looks.half_deg[:, axis]
        out_deg = np.abs(looks.gaze_deg[:, axis] - offset_deg[:, axis, None]) / scale
        edge_deg = np.maximum(half_deg - CLEAR_DEG, 1)
        on.append(_step(edge_deg - out_deg, ON_SOFT_DEG) / np.float32(2 * edge_deg * scale))
        near.append(_step(half_deg - out_deg, OFF_SOFT_DEG))
    return SURROUNDINGS_DEG2 * on[0][:, None] * on[1], 1 + STRAY - near[0][:, None] * near[1]


def _step(depth_deg: Floats, softness_deg: float) -> Floats:
    return np.asarray((1 + np.tanh(depth_deg / (2 * softness_deg), dtype=np.float32)) / 2)
