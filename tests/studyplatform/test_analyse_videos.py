"""Bare videos as phones, screen recorders and broken copies deliver them."""

import json
from dataclasses import replace
from fractions import Fraction
from functools import cache

import av
import numpy as np
import polars as pl
import pytest

from studyplatform.cli import main
from worker.formats.folder import ASSUMED_SCREEN, write_folder
from worker.recording import Label, Recording, Trial
from worker.simulation.conditions import named_conditions
from worker.simulation.encoding import to_picture
from worker.simulation.participant import SimulatedParticipant

LOOKS = (
    Label(0, 3000, True, "score"),
    Label(3000, 5000, False, "score"),
    Label(5000, 7000, True, "score"),
)
PLAN = Recording(ASSUMED_SCREEN, (Trial("1", "eye_contact", 0, 7000),), labels=LOOKS)


@cache
def filmed(*conditions):
    camera = named_conditions("480p", "15fps", *conditions, looks_away=("head",))
    person = SimulatedParticipant(PLAN, 3, camera)
    pictures = [to_picture(frame).to_ndarray(format="rgb24") for frame in person.frames()]
    return np.round(person.truth.time_ms), np.array(pictures), person.truth.eye_contact


def write_video(path, times_ms, pictures, rotation_deg=0):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream("libx264", options={"preset": "ultrafast", "crf": "20"})
        stream.height, stream.width = pictures.shape[1:3]
        stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for time_ms, rgb in zip(times_ms, pictures, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            picture.pts, picture.time_base = int(time_ms), Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def analyse(source):
    out = source.parent / "out"
    assert main(["analyse", str(source), "--out", str(out)]) == 0
    attention = pl.read_csv(out / "attention.csv").row(0, named=True)
    return (
        pl.read_csv(out / "samples.csv"),
        attention,
        json.loads((out / "quality.json").read_text()),
    )


def assert_one_look_away(samples, attention, truth, share=0.9):
    assert (samples["eye_contact"].to_numpy() == truth).mean() > share
    assert (attention["shifts_to_surroundings"], attention["shifts_to_device"]) == (1, 1)


def refusal(source, capsys):
    assert main(["analyse", str(source), "--out", str(source.parent / "out")]) == 1
    assert not (source.parent / "out").exists()
    return capsys.readouterr().err


def test_a_bare_video_is_one_trial_whose_degrees_are_marked_assumed(tmp_path):
    times_ms, pictures, truth = filmed()
    samples, attention, quality = analyse(write_video(tmp_path / "my clip.mkv", times_ms, pictures))
    assert_one_look_away(samples, attention, truth)
    assert attention["duration_ms"] == pytest.approx(7000, abs=150)
    assert (quality["degrees_assumed"], quality["accuracy_deg"]) == (True, None)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_video_that_states_its_rotation_is_turned_upright(tmp_path, quarters):
    times_ms, pictures, truth = filmed()
    stored = np.rot90(pictures, -quarters, axes=(1, 2))
    samples, attention, _ = analyse(
        write_video(tmp_path / "v.mp4", times_ms, stored, 90 * quarters)
    )
    assert_one_look_away(samples, attention, truth)


def test_a_video_on_its_side_gives_the_right_result_or_says_so(tmp_path):
    times_ms, pictures, truth = filmed()
    video = write_video(tmp_path / "v.mp4", times_ms, np.rot90(pictures, axes=(1, 2)))
    samples, attention, quality = analyse(video)
    if not any("upright" in note for note in quality["notes"]):
        assert_one_look_away(samples, attention, truth)


def test_a_variable_rate_keeps_its_times_and_a_gap_is_not_inattention(tmp_path):
    times_ms, pictures, truth = filmed()
    kept = ((times_ms < 1000) | (times_ms > 2000)) & (
        (times_ms < 4000) | (np.arange(len(truth)) % 2 == 0)
    )
    samples, attention, quality = analyse(
        write_video(tmp_path / "v.mkv", times_ms[kept], pictures[kept])
    )
    np.testing.assert_allclose(samples["time_ms"], times_ms[kept])
    # The look counts from when the head follows it, and those frames are more of the few kept.
    assert_one_look_away(samples, attention, truth[kept], share=0.85)
    assert (quality["gaps"], attention["no_frames_ms"]) == (1, pytest.approx(1000, abs=150))


def test_of_two_faces_the_larger_is_followed(tmp_path):
    times_ms, pictures, truth = filmed("second-face")
    samples, attention, _ = analyse(write_video(tmp_path / "v.mp4", times_ms, pictures))
    assert_one_look_away(samples, attention, truth)


def test_a_video_without_a_face_says_so_and_judges_nothing(tmp_path, capsys):
    video = write_video(
        tmp_path / "v.mp4", np.arange(20) * 50, np.full((20, 240, 320, 3), 90, np.uint8)
    )
    samples, attention, _ = analyse(video)
    assert samples["face", "gaze_x_px", "state", "eye_contact"].unique().rows() == [
        (0, None, "no_face", None)
    ]
    assert (attention["judged_share"], attention["glances"]) == (0, None)
    assert "No face was found" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "share"), [("v.mp4", 0.5), ("v.mkv", 0.5), ("v.mov", 0.5), ("v.mp4", 0)]
)
def test_a_truncated_video_is_refused(tmp_path, capsys, name, share):
    video = write_video(tmp_path / name, *filmed()[:2])
    video.write_bytes(video.read_bytes()[: int(video.stat().st_size * share)])
    message = refusal(video, capsys)
    assert name in message
    assert "cut short" in message


def test_frames_on_another_clock_than_the_trials_are_refused(tmp_path, capsys):
    times_ms, pictures, _ = filmed()
    write_folder(tmp_path / "in", replace(PLAN, labels=()), times_ms[:9] + 1.7e12)
    write_video(tmp_path / "in/video.mp4", times_ms[:9], pictures[:9])
    assert "no frame falls in any trial" in refusal(tmp_path / "in", capsys)
