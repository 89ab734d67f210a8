import re

import polars as pl
import pytest

from studyplatform.cli import main
from studyplatform.commands.evaluate_pursuit import _check
from worker.simulation.conditions import named_conditions
from worker.simulation.participant import SimulatedParticipant
from worker.simulation.script import make_recording

BARE = {"calibration": "none", "validation": False, "idle": 0, "eye_contact_ms": 0}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A folder in which only the target was shown, and a tracker's file of the same eyes."""
    folder = tmp_path_factory.mktemp("recorded")
    recording = make_recording(12, pursuits=4, objects=(1,), **BARE)
    participant = SimulatedParticipant(recording, 12, named_conditions("480p"))
    participant.write(folder / "P001")
    truth = SimulatedParticipant(recording, 12, named_conditions(fps=100, camera_lag_ms=0)).truth
    samples = {
        "Recording timestamp [ms]": truth.time_ms + 4321,
        "Gaze point X": 3 * truth.gaze_px[:, 0],
        "Gaze point Y": 3 * truth.gaze_px[:, 1],
        "Recording resolution": "5760 x 3240",
    }
    pl.DataFrame(samples).write_csv(folder / "tracker.tsv", separator="\t")
    return folder


def evaluate(*words):
    return main(["evaluate-pursuit", *map(str, words)])


def test_all_methods_are_scored_on_a_recording_of_the_target_alone(recorded, tmp_path, capsys):
    assert (
        evaluate(recorded / "P001", "--tracker", recorded / "tracker.tsv", "--out", tmp_path) == 0
    )
    summary = pl.read_csv(tmp_path / "summary.csv")
    assert set(summary["method"]) == {"default", "published", "eyeflow", "tracker"}
    assert set(summary["trials"]) == {4}
    few = summary.filter(competitors=3)
    assert few.filter(method="default", source="joint")["accuracy"].item() == 1
    assert few.filter(method="tracker")["accuracy"].item() >= 0.75
    assert len(pl.read_csv(tmp_path / "trials.csv")) == 4 * 8 * 16
    assert pl.read_csv(tmp_path / "trajectory.csv")["trajectory"].n_unique() == 4
    assert "Gaze only, flow only and joint" in (tmp_path / "report.html").read_text("utf-8")
    assert re.search(r"default +\| joint +\| 100\.0", capsys.readouterr().out)


def test_a_tracker_on_a_finer_display_is_put_in_the_recordings_pixels(recorded):
    _, samples = _check(recorded / "P001", recorded / "tracker.tsv")
    written_px = pl.read_csv(recorded / "tracker.tsv", separator="\t")["Gaze point X"].to_numpy()
    assert samples.xy_px[:, 0] == pytest.approx(written_px / 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["P001", "P001"], "named twice"),
        (["P001", "--tracker", "tracker.tsv", "--tracker", "tracker.tsv"], "once for each"),
        (["P001", "absent"], "absent"),
        (["P001", "--out", "P001"], "holds a recording"),
        (["P001/video.mp4"], "which object was followed"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(
    recorded, tmp_path, monkeypatch, capsys, words, cause
):
    monkeypatch.chdir(recorded)
    assert evaluate("--out", tmp_path / "out", *words) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
