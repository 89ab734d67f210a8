"""Signals to gaze on the screen: geometry, and a personal model wherever one was fitted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from worker.arrays import Floats, Ints
from worker.calibration.dots import calibration_runs
from worker.calibration.fit import fit_calibration
from worker.calibration.personal import PersonalModel, appearance
from worker.calibration.sight import Sight
from worker.errors import InputError
from worker.gaze import Calibration, GazeTrack
from worker.recording import Recording
from worker.settings import AnalysisSettings
from worker.signals import Patches, Signals
from worker.space import AHEAD_DOWN_RAD, plane_point_mm

_PATCH_FRAMES = 256
_DISTANCE_FRAMES = 30
"""A stated distance is taken to be that of the first frames with a face."""


@dataclass(frozen=True)
class GazeModel:
    """What a recording's calibrations taught."""

    recording: Recording
    distance_scale: float
    calibrations: tuple[Calibration, ...]
    models: tuple[PersonalModel | None, ...]

    def track(self, signals: Signals, patches: Patches | None) -> GazeTrack:
        """Gaze in any run of the recording's frames."""
        return self._track(signals, Sight.of(signals, self.distance_scale), patches)

    def _track(self, signals: Signals, sight: Sight, patches: Patches | None) -> GazeTrack:
        chosen = self._model_numbers(signals.time_ms)

        def block(rows: slice) -> GazeTrack:
            def looks(some: Ints) -> Floats:
                return _looks(signals, patches, rows.start + some)

            return self._track_block(signals.take(rows), sight.take(rows), chosen[rows], looks)

        return GazeTrack.in_blocks(len(signals), block)

    def _track_block(
        self, signals: Signals, sight: Sight, chosen: Ints, looks: Callable[[Ints], Floats]
    ) -> GazeTrack:
        mirrored = np.array([*(c.mirrored for c in self.calibrations), False])[chosen]
        sight = sight.mirrored(mirrored)
        turn_rad = sight.turns_rad.mean(1)
        for number, model in enumerate(self.models):
            for rows in _blocks(np.flatnonzero((chosen == number) & sight.usable)):
                if model:
                    turn_rad[rows] = model.turn_rad(sight.take(rows), looks(rows))
        hidden = np.where(sight.usable, 0, np.nan)[:, None]
        gaze_deg, raw_deg = sight.gaze_deg(turn_rad) + hidden, sight.gaze_deg()
        head_deg = sight.gaze_deg(np.array([0, AHEAD_DOWN_RAD]))
        plane_mm = plane_point_mm(gaze_deg, sight.eye_mm)
        features = signals.network_features
        bias_deg = np.degrees(signals.eye_rad[..., 1].mean(1) - signals.checked_down_rad)
        if not (by_network := bool(features.shape[1])):
            turns_deg = np.degrees(sight.turns_rad).reshape(-1, 4)
            features = np.hstack([raw_deg, head_deg, turns_deg, signals.lid_opening], dtype="f4")
        return GazeTrack(
            time_ms=signals.time_ms,
            face=signals.face,
            confidence=signals.confidence,
            eyes_closed=signals.face & ~sight.usable,
            xy_px=self._on_screen_px(signals.time_ms, plane_mm),
            eye_mm=sight.eye_mm,
            gaze_deg=gaze_deg,
            raw_gaze_deg=raw_deg + hidden,
            geometric_deg=sight.gaze_deg(sight.irises_rad) + hidden,
            disagreement_deg=np.degrees(np.ptp(signals.eye_rad, axis=1)) + hidden,
            bias_deg=bias_deg + hidden[:, 0],
            head_deg=head_deg,
            lid_opening=signals.lid_opening.mean(1),
            brightness=signals.brightness,
            features=features,
            by_network=np.full(len(signals), by_network),
            calibrated=chosen >= 0,
        )

    def _model_numbers(self, time_ms: Floats) -> Ints:
        """For each frame the latest good calibration that has begun, or -1.

        The first also serves the frames before it, but never a pursuit trial: that is causal.
        """
        chosen = np.full(len(time_ms), -1)
        for number, calibration in enumerate(self.calibrations):
            if calibration.failure is None:
                chosen[np.searchsorted(time_ms, calibration.start_ms) if number else 0 :] = number
        for trial in self.recording.trials if self.calibrations else ():
            if trial.task == "pursuit" and trial.start_ms < self.calibrations[0].start_ms:
                chosen[slice(*np.searchsorted(time_ms, [trial.start_ms, trial.end_ms]))] = -1
        return chosen

    def _on_screen_px(self, time_ms: Floats, plane_mm: Floats) -> Floats:
        xy_px = (plane_mm + self.recording.screen.camera_xy_mm) / self.recording.screen.mm_per_px
        for trial in self.recording.trials:
            if screen := trial.screen:
                rows = slice(*np.searchsorted(time_ms, [trial.start_ms, trial.end_ms]))
                xy_px[rows] = (plane_mm[rows] + screen.camera_xy_mm) / screen.mm_per_px
        return xy_px


def fit_gaze(
    recording: Recording, signals: Signals, patches: Patches | None, settings: AnalysisSettings
) -> GazeModel:
    """Fit each of the recording's calibrations, unless the settings ignore them."""
    return _fit(recording, signals, patches, settings)[0]


def track_gaze(
    recording: Recording, signals: Signals, patches: Patches | None, settings: AnalysisSettings
) -> tuple[GazeTrack, tuple[Calibration, ...]]:
    """Gaze in every frame, and how each calibration turned out."""
    model, sight = _fit(recording, signals, patches, settings)
    return model._track(signals, sight, patches), model.calibrations


def _fit(
    recording: Recording, signals: Signals, patches: Patches | None, settings: AnalysisSettings
) -> tuple[GazeModel, Sight]:
    first_mm = signals.head_mm[signals.face, 2][:_DISTANCE_FRAMES]
    scale = 1.0
    if recording.distance_mm and len(first_mm):
        scale = recording.distance_mm / float(np.median(first_mm))
    sight = Sight.of(signals, scale)

    def looks(rows: Ints) -> Floats:
        return np.concatenate([_looks(signals, patches, block) for block in _blocks(rows)])

    runs = calibration_runs(recording) if settings.calibration else []
    fits = [fit_calibration(recording, run, sight, looks, settings.dot_settle_ms) for run in runs]
    return GazeModel(recording, scale, tuple(f[0] for f in fits), tuple(f[1] for f in fits)), sight


def _blocks(rows: Ints) -> Iterator[Ints]:
    """Rising row numbers, in groups whose patches are small enough to hold."""
    if len(rows):
        yield from np.split(rows, np.flatnonzero(np.diff(rows // _PATCH_FRAMES)) + 1)


def _looks(signals: Signals, patches: Patches | None, rows: Ints) -> Floats:
    if signals.network_features.shape[1]:
        return signals.network_features[rows].astype(np.float32)
    if patches is None:
        raise InputError("Calibration needs the eye patches, and they were deleted with the video.")
    return appearance(patches[rows[0] : rows[-1] + 1][rows - rows[0]])
