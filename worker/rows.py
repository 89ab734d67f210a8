"""Records of arrays that have one row a frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from worker.arrays import Bools, Floats, Ints

BLOCK_FRAMES = 4096


@dataclass(frozen=True)
class Rows:
    """Every field is an array as long as `time_ms`."""

    time_ms: Floats

    def __len__(self) -> int:
        return len(self.time_ms)

    def take(self, rows: slice | Bools | Ints) -> Self:
        """A subset of the rows."""
        return type(self)(**{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One or more parts, end to end."""
        names = [f.name for f in fields(cls)]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})

    @classmethod
    def in_blocks(cls, count: int, make: Callable[[slice], Self]) -> Self:
        """As `make(slice(0, count))`, without a long recording's intermediate arrays in memory."""
        first = make(slice(0, BLOCK_FRAMES))
        if count <= BLOCK_FRAMES:
            return first
        whole = first.take(np.arange(count) % BLOCK_FRAMES)
        for start in range(BLOCK_FRAMES, count, BLOCK_FRAMES):
            part = make(rows := slice(start, start + BLOCK_FRAMES))
            for field in fields(cls):
                getattr(whole, field.name)[rows] = getattr(part, field.name)
        return whole
