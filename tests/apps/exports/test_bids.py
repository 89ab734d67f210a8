import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.exports import bids
from apps.results.pipeline.files import write_file
from tests.analysed import analysis_of, person


def sidecar(path):
    return json.loads(path.with_name(path.name.partition(".")[0] + ".json").read_text("utf-8"))


def test_the_validator_finds_no_error_even_with_a_session_in_two_runs(study, export, tmp_path):
    samples, result = analysis_of(2).samples, study.sessions.get(label="P002").result
    next_day = pl.col("time_ms") + (pl.col("time_ms") > 30_000) * 86_400_000
    samples.with_columns(next_day).write_parquet(tmp_path / "resumed")
    write_file(f"{result.folder}/samples.parquet", (tmp_path / "resumed").read_bytes())
    out = export("bids", "--recruiter-ids")
    assert len(list(out.glob("sub-P002/beh/*_run-[12]_recording-eye1_physio.tsv.gz"))) == 2
    validator = Path(sys.executable).with_name("bids-validator-deno")
    checked = subprocess.run([validator, "--format", "json", out], capture_output=True, text=True)
    report = json.loads(checked.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert sorted(report["summary"]["subjects"]) == ["P001", "P002", "SIM001"]
    assert checked.returncode == 0


def test_pymovements_reads_the_same_gaze_and_the_sidecars_are_whole(export):
    import pymovements

    out, analysis = export("bids"), analysis_of(1)
    (physio,), (events,) = (
        out.glob(f"sub-P001/beh/*_{end}") for end in ("physio.tsv.gz", "events.tsv")
    )
    about, shown = sidecar(physio), sidecar(events)["StimulusPresentation"]
    screen = person(1)[0].recording.screen
    # The validator does not miss these.
    assert shown["ScreenSize"] == pytest.approx([screen.width_mm / 1000, screen.height_mm / 1000])
    assert about["x_coordinate"]["Units"] == about["y_coordinate"]["Units"] == "pixel"
    assert about["SamplingFrequency"] == pytest.approx(15, abs=0.1)
    assert about["AverageCalibrationError"] == analysis.summary.measures.accuracy_deg
    experiment = pymovements.Experiment(
        *shown["ScreenResolution"],
        *(100 * side_m for side_m in shown["ScreenSize"]),
        distance_cm=100 * shown["ScreenDistance"],
        origin="upper left",
        sampling_rate=about["SamplingFrequency"],
    )
    table = {"separator": "\t", "has_header": False, "null_values": "n/a"}
    gaze = pymovements.gaze.from_csv(
        physio,
        experiment,
        time_column="timestamp",
        time_unit="ms",
        pixel_columns=["x_coordinate", "y_coordinate"],
        read_csv_kwargs=table | {"new_columns": about["Columns"]},
    )
    gaze.pix2deg()
    read = gaze.samples.drop_nulls("frame")
    frames = analysis.samples[read["frame"]]
    assert read["pixel"].to_list() == [list(xy) for xy in frames["gaze_x_px", "gaze_y_px"].rows()]
    assert read["frame"].n_unique() > 0.99 * len(analysis.samples)

    trials = pl.read_csv(events, separator="\t", null_values="n/a")
    onsets_ms = 1000 * trials["onset"] + analysis.samples["time_ms"][0]
    assert onsets_ms.to_list() == pytest.approx(analysis.trials["start_ms"].to_list())
    assert trials["selected"].to_list() == analysis.trials["selected"].to_list()
    people = pl.read_csv(out / "participants.tsv", separator="\t", null_values="n/a")
    assert people["participant_id", "excluded"].rows() == [
        ("sub-P001", 0),
        ("sub-P002", 1),
        ("sub-SIM001", 1),
    ]
    assert "Without results: 1." in (out / "README").read_text("utf-8")


def frames_at(time_ms):
    names = ("frame", "gaze_x_px", "gaze_y_px", "face", "eye_contact", "calibrated")
    return pl.DataFrame({"time_ms": time_ms} | dict.fromkeys(names, np.arange(len(time_ms))))


def test_whole_milliseconds_give_the_true_rate_and_a_gap_stays_a_gap():
    time_ms = np.delete(np.arange(300) * 1000 / 30, range(100, 130)).round()
    rate_hz = bids.usual_rate_hz(time_ms)
    assert rate_hz == pytest.approx(30, abs=0.01)
    assert bids.regular_samples(frames_at(time_ms), rate_hz)["frame"].to_list() == [
        *range(100),
        *[None] * 30,
        *range(100, 270),
    ]


@given(st.lists(st.floats(0, 500), min_size=1, max_size=40).filter(lambda steps: max(steps) > 1))
def test_ticks_are_regular_and_take_each_frame_at_most_once(steps_ms):
    time_ms = np.cumsum(steps_ms)
    rate_hz = bids.usual_rate_hz(time_ms)
    ticks = bids.regular_samples(frames_at(time_ms), rate_hz)
    assert np.diff(ticks["timestamp"]) == pytest.approx(1000 / rate_hz, abs=0.002)
    assert (ticks["timestamp"] - ticks["frame_time_ms"]).abs().max() < 1000 / rate_hz + 0.001
    assert ticks["frame"].drop_nulls().is_unique().all()
