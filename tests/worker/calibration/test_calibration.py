"""Calibration on rendered frames of a drawn face, through the real vision stage."""

from dataclasses import replace

import numpy as np
import pytest

from worker.calibration.dots import calibration_runs
from worker.calibration.kalman import filter_rotation
from worker.calibration.track import fit_gaze, track_gaze
from worker.errors import InputError
from worker.recording import Screen
from worker.settings import AnalysisSettings
from worker.simulation.conditions import named_conditions
from worker.simulation.participant import SimulatedParticipant
from worker.simulation.script import make_recording
from worker.vision.stage import find_reference, measure

SETTINGS = AnalysisSettings()


def film(calibration="fixation", **changes):
    recording = make_recording(5, calibration=calibration, pursuits=1, idle=0, eye_contact_ms=0)
    person = SimulatedParticipant(recording, 5, named_conditions("480p", fps=15, **changes))
    signals, patches = measure(person.frames(), find_reference(person.frames(), SETTINGS), SETTINGS)
    return person.labelled(), signals, patches, person


@pytest.fixture(scope="module")
def session():
    return film()


def error_deg(gaze, recording, person):
    """The median error against the true gaze, after the calibration."""
    later = gaze.time_ms > next(t.start_ms for t in recording.trials if t.task == "validation")
    error_mm = (gaze.xy_px - person.truth.gaze_px)[later] * recording.screen.mm_per_px
    return np.degrees(np.nanmedian(np.hypot(*error_mm.T)) / recording.distance_mm)


def with_trials(recording, change):
    return replace(recording, trials=tuple(change(trial) for trial in recording.trials))


def test_blocks_of_a_long_recording_do_not_show_in_its_gaze(session, monkeypatch):
    whole, _ = track_gaze(*session[:3], SETTINGS)
    monkeypatch.setattr("worker.rows.BLOCK_FRAMES", 37)
    pieced, _ = track_gaze(*session[:3], SETTINGS)
    for name, values in vars(whole).items():
        np.testing.assert_allclose(getattr(pieced, name), values, atol=1e-3, err_msg=name)


def test_nine_dots_place_the_gaze(session):
    recording, signals, patches, person = session
    gaze, (calibration,) = track_gaze(recording, signals, patches, SETTINGS)
    assert (calibration.failure, calibration.mirrored, calibration.kind) == (
        None,
        False,
        "fixation",
    )
    assert error_deg(gaze, recording, person) < 2
    assert 250 < calibration.jump_lag_ms < 500
    assert calibration.lag_ms is None


def test_a_moving_dot_calibrates_and_gives_the_lag_through_a_mirrored_camera():
    recording, signals, patches, person = film("pursuit", mirrored=True, camera_lag_ms=220)
    gaze, (calibration,) = track_gaze(recording, signals, patches, SETTINGS)
    assert (calibration.mirrored, calibration.kind) == (True, "pursuit")
    assert error_deg(gaze, recording, person) < 2
    assert 200 <= calibration.lag_ms <= 330


def test_the_model_survives_head_movement():
    recording, signals, patches, person = film(head_motion=3.5)
    assert np.ptp(person.truth.head_deg[:, 0]) > 12
    assert error_deg(track_gaze(recording, signals, patches, SETTINGS)[0], recording, person) < 3


def test_validation_and_pursuit_paths_teach_nothing(session):
    recording, signals, patches, _ = session
    bare = with_trials(
        recording, lambda t: t if t.task == "calibration" else replace(t, objects={})
    )
    ours, theirs = (track_gaze(r, signals, patches, SETTINGS)[0].xy_px for r in (recording, bare))
    np.testing.assert_array_equal(ours, theirs)


def test_gaze_uses_no_later_frame(session):
    recording, signals, patches, _ = session
    whole, _ = track_gaze(recording, signals, patches, SETTINGS)
    early, _ = track_gaze(recording, signals.take(slice(330)), patches[:330], SETTINGS)
    np.testing.assert_allclose(early.xy_px, whole.xy_px[:330], atol=1e-2)


def test_one_trial_alone_gives_the_sessions_gaze_after_its_first_second(session):
    recording, signals, patches, _ = session
    model = fit_gaze(recording, signals, patches, SETTINGS)
    alone = model.track(signals.take(slice(-70, None)), patches[-70:]).xy_px
    np.testing.assert_allclose(alone[15:], model.track(signals, patches).xy_px[-55:], atol=1)


def test_a_pursuit_trial_never_uses_a_later_calibration(session):
    recording, signals, patches, _ = session
    changed = with_trials(recording, lambda t: replace(t, task="pursuit") if t.id == "1" else t)
    gaze, _ = track_gaze(changed, signals, patches, SETTINGS)
    assert not gaze.between(0, 1500).calibrated.any()
    assert gaze.between(1500, np.inf).calibrated.all()


def test_eyes_that_look_elsewhere_fail_and_leave_the_gaze_uncalibrated(session):
    recording, signals, patches, _ = session
    dots = recording.trials[:9]
    others = {t.id: dots[i].objects for t, i in zip(dots, (3, 2, 0, 1, 4, 8, 6, 5, 7), strict=True)}
    wrong = with_trials(recording, lambda t: replace(t, objects=others.get(t.id, t.objects)))
    gaze, (calibration,) = track_gaze(wrong, signals, patches, SETTINGS)
    assert "did not move with the dot" in calibration.failure
    assert calibration.error_deg is None
    assert not gaze.calibrated.any()


def test_dots_without_frames_are_counted_in_the_message(session):
    recording, signals, patches, _ = session
    kept = signals.time_ms > 9000
    _, (calibration,) = track_gaze(recording, signals.take(kept), patches[kept], SETTINGS)
    assert "only 3 of 9 dots" in calibration.failure


def test_a_few_wild_frames_do_not_spoil_the_fit(session):
    recording, signals, patches, person = session
    eye_rad = signals.eye_rad.copy()
    eye_rad[[40, 85, 86]] += 0.9
    gaze, _ = track_gaze(recording, replace(signals, eye_rad=eye_rad), patches, SETTINGS)
    clean, _ = track_gaze(recording, signals, patches, SETTINGS)
    assert error_deg(gaze, recording, person) < error_deg(clean, recording, person) + 0.1


def test_a_dot_during_which_the_head_is_turned_away_counts_as_unseen(session):
    recording, signals, patches, _ = session
    dot = recording.trials[2]
    during = (signals.time_ms >= dot.start_ms) & (signals.time_ms < dot.end_ms)
    turned = replace(signals, head_rotation=signals.head_rotation + np.outer(during, [0, 0.8, 0]))
    absent = replace(signals, face=signals.face & ~during)
    (one,), (other,) = (track_gaze(recording, s, patches, SETTINGS)[1] for s in (turned, absent))
    assert one.failure is None
    assert one.error_deg == pytest.approx(other.error_deg, abs=0.05)


def test_without_patches_only_the_uncalibrated_gaze_can_be_had(session):
    recording, signals, _, _ = session
    with pytest.raises(InputError, match="deleted"):
        track_gaze(recording, signals, None, SETTINGS)
    gaze, calibrations = track_gaze(recording, signals, None, AnalysisSettings(calibration=False))
    assert calibrations == ()
    assert np.isfinite(gaze.xy_px).mean() > 0.85


def test_a_trial_with_its_own_area_gets_that_areas_pixels(session):
    recording, signals, patches, _ = session
    half = Screen(960, 540, recording.screen.width_mm, recording.screen.height_mm)
    changed = with_trials(
        recording, lambda t: replace(t, screen=half) if t.task == "pursuit" else t
    )
    ours, theirs = (
        track_gaze(r, signals, patches, SETTINGS)[0].xy_px for r in (changed, recording)
    )
    np.testing.assert_allclose(ours[-30:], theirs[-30:] / 2)


def test_a_calibration_goes_on_past_a_check_but_starts_afresh_on_the_same_dots():
    recording = make_recording(pursuits=0, idle=0, eye_contact_ms=0)
    checked = with_trials(recording, lambda t: replace(t, task="validation") if t.id == "4" else t)
    assert [len(run) for run in calibration_runs(checked)] == [8]
    twice = replace(recording, trials=recording.trials * 2)
    assert [len(run) for run in calibration_runs(twice)] == [9, 9]


def test_the_kalman_filter_steadies_a_turn_without_trailing_it():
    rng = np.random.default_rng(0)
    time_ms = np.cumsum(rng.uniform(20, 60, 400))
    true = time_ms[:, None] / 1000 * [0.02, -0.05, 0] + 0.3 * (time_ms > 9000)[:, None]
    measured = true + rng.normal(0, 0.006, true.shape)
    measured[100:103] = np.nan
    error = filter_rotation(time_ms, measured) - true
    assert np.isnan(error[100:103]).all()
    assert np.nanstd(error) < 0.7 * 0.006
    assert np.nanmax(np.abs(error)) < 0.02
