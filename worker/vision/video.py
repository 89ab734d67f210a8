"""The vision stage over a whole video file, in segments, on one or more cores."""

import multiprocessing
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from worker.arrays import Floats, Ints
from worker.errors import InputError
from worker.patches import PatchFile
from worker.settings import AnalysisSettings
from worker.signals import Patches, Signals
from worker.vision.decoding import KeyFrame, VideoIndex, decode_video, index_video
from worker.vision.frames import Frame
from worker.vision.networks import Networks
from worker.vision.stage import Reference, find_reference, measure

SEGMENT_FRAMES = 60
"""Segments are at least this long where key frames cut them, and at most twice this."""
MIN_SHARE_FRAMES = 300
"""A process takes as long to start as this many frames take to measure."""

Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class _Job:
    """A video cut into segments, or one process's share of it."""

    video: Path
    settings: AnalysisSettings
    times_ms: Floats | None
    cuts: list[int]
    reference: Reference | None = None
    reference_frame: int = 0
    start: KeyFrame | None = None
    stop: KeyFrame | None = None

    def segments(self) -> Iterator[tuple[int, Iterator[Frame], float]]:
        """Each segment's first frame number, its frames, and their span where that is known."""
        first = self.start.frame if self.start else 0
        frames = enumerate(decode_video(self.video, self.start, self.stop), first)
        ends = iter([cut for cut in self.cuts if cut > first])
        known_ms = np.empty(0) if self.times_ms is None else self.times_ms
        for number, frame in frames:
            length = next(ends, number + 2 * SEGMENT_FRAMES) - number
            rest = islice(frames, length - 1)
            times_ms = known_ms[number : number + length]
            span_ms = float(np.ptp(times_ms)) if len(times_ms) else np.inf
            yield number, (self._timed(*each) for each in chain([(number, frame)], rest)), span_ms
            for _ in rest:
                pass

    def _timed(self, number: int, frame: Frame) -> Frame:
        if self.times_ms is None or number >= len(self.times_ms):
            return frame
        return replace(frame, time_ms=float(self.times_ms[number]))


def measure_video(
    video: Path,
    settings: AnalysisSettings,
    *,
    frame_times_ms: Floats | None = None,
    segment_starts: Sequence[int] | Ints | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    networks: Networks | None = None,
) -> tuple[Signals, Patches]:
    """Signals and patches of every frame. They do not depend on the number of workers.

    `segment_starts` are frame numbers: given a session's own, the numbers are the server's.
    """
    index = index_video(video)
    cuts = _cuts(index) if segment_starts is None else [*map(int, segment_starts), index.packets]
    job = _Job(video, settings, frame_times_ms, cuts)
    report = progress or (lambda done, total: None)
    with threadpool_limits(1):
        for number, frames, _ in job.segments():
            if reference := find_reference(frames, settings, networks):
                job = replace(job, reference=reference, reference_frame=number)
                break
        signals, patches = _run(job, index, workers, report, networks)
        if workers > 1 and len(signals) != index.packets:
            # Packets that are not frames have shifted the shares' frame numbers.
            signals, patches = _run(job, index, 1, report, networks)
    if frame_times_ms is not None and len(frame_times_ms) != len(signals):
        raise InputError(
            f"{video.with_name('frames.csv')}: it lists {len(frame_times_ms)} frames, but "
            f"{video.name} has {len(signals)}. One of them is cut short, or they do not belong "
            "together."
        )
    if (backwards := np.flatnonzero(np.diff(signals.time_ms) < 0)).size:
        raise InputError(
            f"{video}: its timestamps run backwards at frame {backwards[0] + 1}. "
            "Give the frames' times in a frames.csv."
        )
    report(len(signals), len(signals))
    return signals, patches


def _cuts(index: VideoIndex) -> list[int]:
    cuts = [0]
    for key in [*(key.frame for key in index.keys), index.packets]:
        while key - cuts[-1] > 2 * SEGMENT_FRAMES:
            cuts.append(cuts[-1] + SEGMENT_FRAMES)
        if key - cuts[-1] >= SEGMENT_FRAMES:
            cuts.append(key)
    return cuts


def _shares(job: _Job, index: VideoIndex, workers: int) -> list[_Job]:
    """About equal shares. The first is this process's, and longer, as it need not start."""
    cuts = set(job.cuts)
    keys = [key for key in index.keys if key.frame in cuts and key.frame > 0]
    workers = min(workers, index.packets // MIN_SHARE_FRAMES) if keys else 1
    ideal = np.linspace(MIN_SHARE_FRAMES, index.packets, max(workers, 1) + 1)[1:-1]
    chosen = {min(keys, key=lambda key: abs(key.frame - frame)) for frame in ideal}
    borders = [None, *sorted(chosen, key=lambda key: key.frame), None]
    return [replace(job, start=start, stop=stop) for start, stop in pairwise(borders)]


def _run(
    job: _Job, index: VideoIndex, workers: int, report: Progress, networks: Networks | None
) -> tuple[Signals, Patches]:
    own, *others = _shares(job, index, workers)
    own_frames = own.stop.frame if own.stop else index.packets
    patches = PatchFile()

    def measure_own() -> list[Signals]:
        parts, done = [], 0
        for part in _measure_share(own, patches.file.write, networks):
            parts.append(part)
            done += len(part)
            # The shares advance together, so this one's progress stands for all.
            report(min(done * index.packets // own_frames, index.packets), index.packets)
        return parts

    if not others:
        parts = measure_own()
    else:
        spawn = multiprocessing.get_context("spawn")
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(len(others), spawn) as pool,
        ):
            paths = [Path(folder, str(number)) for number in range(len(others))]
            results = pool.map(_measure_elsewhere, others, paths)
            parts = measure_own()
            for path, more in zip(paths, results, strict=True):
                parts += more
                with path.open("rb") as file:
                    shutil.copyfileobj(file, patches.file)
    if not parts:
        raise InputError(f"{job.video}: none of its frames can be decoded.")
    return Signals.join(parts), patches


def _measure_share(
    job: _Job, write: Callable[[bytes], object], networks: Networks | None = None
) -> Iterator[Signals]:
    for number, frames, span_ms in job.segments():
        reference = job.reference if number >= job.reference_frame else None
        signals, patches = measure(frames, reference, job.settings, networks, span_ms=span_ms)
        write(patches.tobytes())
        yield signals


def _measure_elsewhere(job: _Job, patches_path: Path) -> list[Signals]:
    with threadpool_limits(1), patches_path.open("wb") as file:
        return list(_measure_share(job, file.write))
