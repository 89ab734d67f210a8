"""The `bids` export: an eye-tracking dataset by BIDS 1.11."""

import gzip
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from apps.exports.about import about_files, json_bytes
from apps.exports.participants import KEY_COLUMNS, participant_columns, participant_table
from apps.exports.selection import ExportFile, Member, Selection
from apps.exports.tables import TABLES, event_rows, trial_rows
from worker import __version__
from worker.analysis.columns import COLUMNS
from worker.arrays import Floats
from worker.formats.writing import for_spreadsheet

BIDS_VERSION = "1.11.1"
NEW_RUN_MS = 300_000.0
"""A longer gap, as when someone comes back the next day, starts another run."""
FALLBACK_HZ = 30.0
UNITS = {"ms": "ms", "px": "pixel", "mm": "mm", "deg": "deg", "hz": "Hz"}
PHYSIO_COLUMNS = {
    "timestamp": "A regular tick, on the session's clock",
    "x_coordinate": COLUMNS["samples"]["gaze_x_px"],
    "y_coordinate": COLUMNS["samples"]["gaze_y_px"],
    "frame": "The frame of video whose values these are",
    "frame_time_ms": "When that frame was really captured",
    **{name: COLUMNS["samples"][name] for name in ("face", "eye_contact", "calibrated")},
}
EVENT_COLUMNS = (
    *("trial", "condition", "block", "order", "attempt", "stimulus", "trajectory", "speed"),
    *("objects", "target", "selected", "correct", "confidence", "flags"),
)
GUIDE = """\
This is a BIDS eye-tracking dataset, recorded with webcams. Sessions without results are not in it.

BIDS wants regular samples and a webcam does not give them. So each row is a tick at the camera's
usual rate and holds one frame's values unchanged, or n/a. No frame is moved by a whole tick.
`frame` and `frame_time_ms` say which frame that is. Nothing is interpolated or repeated.
Where `calibrated` is 0, gaze shows how the eyes moved but not where they looked.
The screen is the stimulus area, in CSS pixels. participants.tsv says where its size is assumed.
The events files hold the trials, and the physioevents files the fixations and the page's events.
"""


def bids_files(selection: Selection) -> Iterator[ExportFile]:
    software = {"Name": "studyplatform", "Version": __version__}
    description = {
        "Name": selection.study.name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [software],
    }
    yield "dataset_description.json", [json_bytes(description)]
    yield from about_files(selection, "README", GUIDE, "code/")
    selection = replace(selection, entries=[entry for entry in selection.entries if entry.result])
    people = participant_table(selection)
    named = people.select(participant_id="sub-" + pl.col("participant")).hstack(
        people.drop("participant")
    )
    columns = KEY_COLUMNS | participant_columns(selection.recruiter_ids)
    yield "participants.tsv", [_tsv(named)]
    yield "participants.json", [json_bytes(_described({c: columns[c] for c in named.columns[1:]}))]
    task = re.sub(r"[^a-zA-Z0-9]", "", selection.study.name)[:30].lower() or "study"
    for member in selection.analysed():
        yield from _subject(member, task, selection.study.name)


def _subject(member: Member, task: str, task_name: str) -> Iterator[ExportFile]:
    samples, trials, marks = member.table("samples"), trial_rows(member), _marks(member)
    rate_hz = usual_rate_hz(samples["time_ms"].to_numpy())
    starts = (pl.col("time_ms").diff() > NEW_RUN_MS).fill_null(False).cum_sum()
    runs = samples.with_columns(run=starts).partition_by("run", include_key=False)
    # What came before a run's first frame, but after the last run's end, belongs to it.
    edges_ms = [-np.inf, *(run["time_ms"][-1] for run in runs[:-1]), np.inf]
    for number, run in enumerate(runs):
        stem = f"sub-{member.label}/beh/sub-{member.label}_task-{task}"
        stem += f"_run-{number + 1}" if len(runs) > 1 else ""
        during = edges_ms[number], edges_ms[number + 1]
        shown = _events(
            trials.filter(pl.col("start_ms").is_between(*during, "right")), run["time_ms"][0]
        )
        yield f"{stem}_events.tsv", [_tsv(shown)]
        yield f"{stem}_events.json", [json_bytes(_events_sidecar(member, task_name))]
        stem += "_recording-eye1"
        yield f"{stem}_physio.tsv.gz", [_packed(regular_samples(run, rate_hz))]
        yield f"{stem}_physio.json", [json_bytes(_physio_sidecar(member, task_name, rate_hz))]
        if len(own := marks.filter(pl.col("onset").is_between(*during, "right"))):
            yield f"{stem}_physioevents.tsv.gz", [_packed(own)]
            yield f"{stem}_physioevents.json", [json_bytes(_marks_sidecar(task_name))]


def usual_rate_hz(time_ms: Floats) -> float:
    """From the mean of ordinary intervals: whole milliseconds would bias their median."""
    steps_ms = np.diff(time_ms)
    steps_ms = np.sort(steps_ms[steps_ms > 0])
    if not len(steps_ms):
        return FALLBACK_HZ
    middle_ms = steps_ms[len(steps_ms) // 2]
    rate_hz = 1000 / steps_ms[np.abs(steps_ms / middle_ms - 1) < 0.5].mean()
    return float(np.clip(round(rate_hz, 3), 0.001, 1000))


def regular_samples(samples: pl.DataFrame, rate_hz: float) -> pl.DataFrame:
    """`PHYSIO_COLUMNS`. A frame takes its nearest tick or, if that is taken, the next.

    Giving each tick its nearest frame instead would repeat some frames and lose others to jitter.
    """
    first_ms, step_ms = samples["time_ms"][0], 1000 / rate_hz
    rows: list[int | None] = []
    for row, place in enumerate((samples["time_ms"] - first_ms) / step_ms):
        if len(rows) < place + 1:
            rows += [*[None] * (round(place) - len(rows)), row]
    names = {"time_ms": "frame_time_ms", "gaze_x_px": "x_coordinate", "gaze_y_px": "y_coordinate"}
    return (
        samples.select(pl.all().gather(pl.Series(rows, dtype=pl.UInt32)))
        .rename(names)
        .with_columns(timestamp=(first_ms + step_ms * np.arange(len(rows))).round(3))
        .select(*PHYSIO_COLUMNS)
    )


def _events(trials: pl.DataFrame, zero_ms: float) -> pl.DataFrame:
    return trials.select(
        ((pl.col("start_ms") - zero_ms) / 1000).round(6).alias("onset"),
        ((pl.col("end_ms") - pl.col("start_ms")) / 1000).round(6).alias("duration"),
        pl.col("task").alias("trial_type"),
        (pl.col("response_ms") / 1000).alias("selection_time"),
        *EVENT_COLUMNS,
    )


def _marks(member: Member) -> pl.DataFrame:
    fixations = member.table("fixations").select(
        onset="start_ms",
        duration=(pl.col("duration_ms") / 1000).round(6),
        trial_type=pl.lit("fixation"),
        message=pl.lit(None, pl.String),
        x_px="x_px",
        y_px="y_px",
    )
    logged = event_rows(member).select(onset="time_ms", trial_type="event", message="detail")
    return pl.concat([fixations, logged], how="diagonal").sort("onset", maintain_order=True)


def _events_sidecar(member: Member, task_name: str) -> dict[str, object]:
    screen = member.recording.screen
    columns = {name: TABLES["trials"].columns[name] for name in EVENT_COLUMNS}
    return {
        "TaskName": task_name,
        "StimulusPresentation": {
            "ScreenDistance": member.summary.measures.distance_mm / 1000,
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": [round(screen.width_px), round(screen.height_px)],
            "ScreenSize": [screen.width_mm / 1000, screen.height_mm / 1000],
            "HeadStabilization": "none" if member.session.version_id else "n/a",
        },
        "trial_type": {"Description": COLUMNS["trials"]["task"]},
        # Not BIDS's response_time, which counts from the onset.
        "selection_time": {"Description": COLUMNS["trials"]["response_ms"], "Units": "s"},
        **_described(columns),
    }


def _physio_sidecar(member: Member, task_name: str, rate_hz: float) -> dict[str, object]:
    summary, columns = member.summary, _described(PHYSIO_COLUMNS)
    for name, unit in (("timestamp", "ms"), ("x_coordinate", "pixel"), ("y_coordinate", "pixel")):
        columns[name]["Units"] = unit
    accuracy_deg = summary.measures.accuracy_deg
    return {
        "TaskName": task_name,
        "SamplingFrequency": rate_hz,
        "StartTime": 0,
        "Columns": list(PHYSIO_COLUMNS),
        "PhysioType": "eyetrack",
        "RecordedEye": "cyclopean",
        "SampleCoordinateSystem": "gaze-on-screen",
        "EyeTrackingMethod": "Appearance-based, from a webcam",
        "SoftwareVersions": f"studyplatform {summary.provenance.version}",
        "CalibrationCount": len(summary.calibrations),
        **({} if accuracy_deg is None else {"AverageCalibrationError": accuracy_deg}),
        **columns,
    }


def _marks_sidecar(task_name: str) -> dict[str, object]:
    return {
        "TaskName": task_name,
        "Description": "Fixations, and what happened on the participant's page",
        "Columns": ["onset", "duration", "trial_type", "message", "x_px", "y_px"],
        "OnsetSource": "timestamp",
        **_described({name: COLUMNS["fixations"][name] for name in ("x_px", "y_px")}),
    }


def _described(columns: Mapping[str, str]) -> dict[str, dict[str, str]]:
    units = {name: UNITS.get(name.rpartition("_")[2]) for name in columns}
    return {
        name: {"Description": text} | ({"Units": unit} if (unit := units[name]) else {})
        for name, text in columns.items()
    }


def _tsv(table: pl.DataFrame, *, header: bool = True) -> bytes:
    """BIDS has no empty cells, and its validator takes a tab or a line break in quotes as real."""
    plain = table.with_columns(
        pl.col(pl.String).str.replace_all(r"[\t\r\n]+", " ").replace("", None)
    )
    text = for_spreadsheet(plain).write_csv(
        include_header=header, separator="\t", null_value="n/a", float_scientific=False
    )
    return text.encode()


def _packed(table: pl.DataFrame) -> bytes:
    return gzip.compress(_tsv(table, header=False), compresslevel=3, mtime=0)
