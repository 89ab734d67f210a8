"""What an eye tracker recorded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from worker.arrays import Floats


@dataclass(frozen=True)
class TrackerSamples:
    """One row a gaze sample, on the tracker's own clock."""

    time_ms: Floats
    """(n,) never falling."""
    xy_px: Floats
    """(n, 2) from the top left; NaN where the tracker had no valid gaze."""
    layout: str
    """The kind of file, such as "Tobii Pro Lab"."""
    screen_px: tuple[float, float] | None = None
    """The display's size in these pixels, where the file or the caller gave it."""

    def onto_area(
        self, display_px: tuple[float, float], origin_px: tuple[float, float] = (0, 0)
    ) -> Self:
        """The samples in a page's CSS pixels, from the top left of its stimulus area.

        `display_px` is the whole display in CSS pixels and `origin_px` the area's place on it.
        Where the tracker's own screen size is unknown, its pixels are taken for CSS pixels.
        """
        scale = np.divide(display_px, self.screen_px or display_px)
        return replace(self, xy_px=self.xy_px * scale - origin_px, screen_px=display_px)

    def at(self, time_ms: Floats) -> Floats:
        """(..., 2) gaze between the samples on either side of each time.

        NaN where either is invalid or they are over three usual intervals apart.
        """
        after = np.searchsorted(self.time_ms, time_ms, side="right").clip(1, len(self.time_ms) - 1)
        before_ms, after_ms = self.time_ms[after - 1], self.time_ms[after]
        share = (time_ms - before_ms) / np.maximum(after_ms - before_ms, 1e-9)
        known = (share >= 0) & (share <= 1) & (after_ms - before_ms <= 3 * self.interval_ms)
        share = np.where(known, share, np.nan)[..., None]
        return np.asarray(self.xy_px[after - 1] * (1 - share) + self.xy_px[after] * share)

    @cached_property
    def interval_ms(self) -> float:
        """The usual time between samples."""
        return usual_step(self.time_ms) or np.inf


def usual_step(times: Floats) -> float | None:
    """The median rise from one time to the next. A fast tracker repeats whole milliseconds."""
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else None
