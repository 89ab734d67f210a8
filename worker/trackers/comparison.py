"""The webcam and a tracker side by side, on the trials that both recorded."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from worker.analysis.record import Analysis
from worker.errors import InputError
from worker.metrics.angles import Viewer
from worker.metrics.quality import score_dots, summarise_quality
from worker.metrics.stream import frame_rate_hz, trial_ids
from worker.metrics.tables import typed_table
from worker.pursuit.evaluation import evaluate_tracker
from worker.recording import Recording
from worker.trackers.columns import AGREEMENT_COLUMNS, SYSTEM_COLUMNS
from worker.trackers.samples import TrackerSamples

EDGE_MS = 250.0
"""A tracker that misses no more than this of a trial's start or end has recorded that trial."""


@dataclass(frozen=True)
class Comparison:
    """Tables of both systems. Times are on the frames' clock."""

    systems: pl.DataFrame
    """`SYSTEM_COLUMNS`, one row for the webcam and one for the tracker."""
    dots: pl.DataFrame
    """`system` and `VALIDATION_COLUMNS`."""
    agreement: pl.DataFrame
    """`AGREEMENT_COLUMNS`, one row an axis."""
    pairs: pl.DataFrame
    """One row a frame: `time_ms`, `trial`, `compared`, and `<system>_<x|y>_<px|deg>`."""
    competitors: pl.DataFrame
    """The analysis's table of that name, with Pursuits on the tracker as the method `tracker`."""
    video_lag_ms: float
    """How much earlier than the frames the tracker was put for Pursuits."""
    degrees_assumed: bool


def compare(
    recording: Recording, analysis: Analysis, tracker: TrackerSamples, offset_ms: float
) -> Comparison:
    """Compare at `Alignment.offset_ms`, or at the researcher's correction of it.

    That offset gives the tracker the video's lag, which would handicap it at Pursuits. So there
    it is taken off again: the session's measured lag, or else the prior.
    """
    settings, measures = analysis.summary.provenance.settings, analysis.summary.measures
    tracker = replace(tracker, time_ms=tracker.time_ms - offset_ms)
    first_ms, last_ms = tracker.time_ms[0] - EDGE_MS, tracker.time_ms[-1] + EDGE_MS
    trials = tuple(t for t in recording.trials if first_ms <= t.start_ms and t.end_ms <= last_ms)
    if not trials:
        raise InputError(f"At an offset of {offset_ms:.0f} ms the tracker covers no whole trial.")
    recording = replace(recording, trials=trials)
    in_both = pl.col("trial").is_in([trial.id for trial in trials])
    viewer = Viewer(recording.screen, measures.distance_mm)
    dots = {
        "webcam": analysis.validation.filter(in_both),
        "tracker": score_dots(recording, tracker.time_ms, tracker.xy_px, viewer, settings),
    }
    samples = analysis.samples.filter(in_both)
    in_trials = trial_ids(tracker.time_ms, recording).is_not_null().to_numpy()
    streams = {
        "webcam": (samples["time_ms"].to_numpy(), samples["gaze_x_px"].to_numpy()),
        "tracker": (tracker.time_ms[in_trials], tracker.xy_px[in_trials, 0]),
    }
    systems = [
        dict(summarise_quality(dots[system]))
        | {
            "system": system,
            "rate_hz": frame_rate_hz(time_ms, settings.contact.gap_ms),
            "invalid_share": np.isnan(x_px).mean() if len(x_px) else None,
        }
        for system, (time_ms, x_px) in streams.items()
    ]
    video_lag_ms = settings.pursuit.prior_lag_ms if measures.lag_ms is None else measures.lag_ms
    pursuits = evaluate_tracker(recording, tracker.time_ms - video_lag_ms, tracker.xy_px, settings)
    calibrated = bool(samples["calibrated"].sum())
    pairs = _pairs(recording, samples, tracker, viewer, calibrated)
    return Comparison(
        typed_table(systems, SYSTEM_COLUMNS, text=["system"], whole=["measured_dots"]),
        pl.concat(t.select(pl.lit(system).alias("system"), pl.all()) for system, t in dots.items()),
        _agreement(pairs.filter("compared"), calibrated),
        pairs,
        pl.concat([analysis.competitors.filter(in_both), pursuits]),
        video_lag_ms,
        measures.degrees_assumed,
    )


def _pairs(
    recording: Recording,
    samples: pl.DataFrame,
    tracker: TrackerSamples,
    viewer: Viewer,
    calibrated: bool,
) -> pl.DataFrame:
    systems_px = {
        "webcam": samples["gaze_x_px", "gaze_y_px"].to_numpy(),
        "tracker": tracker.at(samples["time_ms"].to_numpy()),
    }
    columns = [
        pl.Series(f"{system}_{axis}_{unit}", values, nan_to_null=True)
        for system, xy_px in systems_px.items()
        for unit, xy in (("px", xy_px), ("deg", viewer.degrees(xy_px)))
        for axis, values in zip("xy", xy.T, strict=True)
    ]
    # The webcam's model was fitted on the calibration trials, which would flatter it.
    fitted = [trial.id for trial in recording.trials if trial.task == "calibration"]
    both = pl.col("webcam_x_px").is_not_null() & pl.col("tracker_x_px").is_not_null()
    compared = both & ~pl.col("trial").is_in(fitted) & (pl.col("calibrated") == int(calibrated))
    return samples.with_columns(columns).select(
        "time_ms", "trial", compared.alias("compared"), *(column.name for column in columns)
    )


def _agreement(pairs: pl.DataFrame, calibrated: bool) -> pl.DataFrame:
    rows = []
    for axis in "xy":
        webcam, tracker = pl.col(f"webcam_{axis}_deg"), pl.col(f"tracker_{axis}_deg")
        difference = (webcam - tracker).filter(pl.lit(calibrated) & webcam.is_not_null())
        row = pairs.select(
            axis=pl.lit(axis),
            pairs=pl.len(),
            correlation=pl.corr(webcam, tracker),
            bias_deg=difference.mean(),
            sd_deg=difference.std(),
            lower_limit_deg=difference.mean() - 1.96 * difference.std(),
            upper_limit_deg=difference.mean() + 1.96 * difference.std(),
            mean_absolute_deg=difference.abs().mean(),
        )
        rows.append(row.row(0, named=True))
    return typed_table(rows, AGREEMENT_COLUMNS, text=["axis"], whole=["pairs"])
