"""The default method, on scripted gaze."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.worker.contact.tracks import MONITOR, looking_about, scripted
from worker.contact.classify import classify_contact
from worker.contact.scores import ContactScores
from worker.contact.settings import ContactSettings
from worker.metrics.attention import attention_by_trial, attention_spans
from worker.recording import Screen, Trial
from worker.settings import AnalysisSettings

PHONE = Screen(390, 844, 66, 143)
SIDEWAYS = Screen(844, 390, 143, 66, camera_mm=(-4, 33))


def judge(person, calibration=True, **settings):
    chosen = AnalysisSettings(calibration=calibration, contact=ContactSettings(**settings))
    return classify_contact(person.recording, person.gaze, (), chosen)


def mcc(person, **settings):
    return ContactScores.count(person.truth, judge(person, **settings).eye_contact).mcc


def metrics(person, **settings):
    spans = attention_spans(
        person.recording, judge(person, **settings), ContactSettings(**settings)
    )
    return attention_by_trial(spans).row(0, named=True)


@pytest.mark.parametrize(
    ("offset_deg", "gain"),
    [((0, 0), (1, 1)), ((0, -12), (1, 0.65)), ((6, 7), (1.3, 1.1)), ((-5, 0), (0.8, 0.8))],
)
def test_looks_away_are_found_whatever_the_offset_and_gain(offset_deg, gain):
    person = scripted(looking_about(), 1, offset_deg=offset_deg, gain=gain)
    assert mcc(person) > 0.97
    found = metrics(person)
    assert (found["shifts_to_surroundings"], found["shifts_to_device"]) == (8, 7)


def test_a_reference_with_lowered_lids_is_set_right_by_the_iris_network():
    person = scripted([((0.5, 0.5), 5000)], 2, offset_deg=(0, -28))
    assert judge(person).eye_contact.mean() < 0.01
    person.gaze.bias_deg[::30] = -24
    assert judge(person).eye_contact.mean() > 0.99


@pytest.mark.parametrize("offset_deg", [(0, 0), (0, -12), (6, 7)])
@pytest.mark.parametrize(
    "script",
    [[("screen", 30_000)], [((0.5, 0.5), 5000)], [((0.1, 0.5), 4000), ((0.9, 0.5), 4000)] * 3],
    ids=["roams", "stares", "two windows"],
)
def test_someone_who_always_looks_gets_no_second_class(script, offset_deg):
    assert judge(scripted(script, 2, offset_deg=offset_deg)).eye_contact.mean() > 0.99


@pytest.mark.parametrize("places", [["left"], ["left", "right"], ["up"], ["down", "right"]])
def test_someone_who_never_looks_has_no_contact(places):
    person = scripted([(place, 4000) for place in places * 3], 3)
    assert judge(person).eye_contact.mean() == 0


@pytest.mark.parametrize("screen", [PHONE, SIDEWAYS], ids=["upright", "sideways"])
def test_phone_is_found_on_the_right_side_of_its_camera(screen):
    beside = [(0.5 + mm / screen.width_mm, 0.5) for mm in (-190, 190)]
    below = (0.5, 0.5 + 190 / screen.height_mm)
    script = [step for place in [*beside, below] for step in (("screen", 4000), (place, 2000))]
    assert mcc(scripted(script, 4, screen=screen, distance_mm=350)) > 0.97


def test_phone_turned_between_trials_is_followed():
    script = [((0.9, 0.5), 3000)]
    person = scripted(script, screen=SIDEWAYS, distance_mm=300, calibrated=True)
    trials = (Trial("1", "eye_contact", 0, 1500), Trial("2", "eye_contact", 1500, 3000))
    recording = replace(
        person.recording, screen=PHONE, trials=(trials[0], replace(trials[1], screen=SIDEWAYS))
    )
    contact = judge(replace(person, recording=recording)).eye_contact
    assert contact.tolist() == [0] * 45 + [1] * 45


def test_calibration_settles_a_stare_that_could_be_on_or_off_the_screen():
    below = [((0.5, 1.45), 5000)]
    assert judge(scripted(below, calibrated=True)).eye_contact.max() == 0


def test_fit_labels_teach_and_score_labels_and_no_calibration_do_not():
    # So much offset that the look below the screen is measured in the middle of it.
    person = scripted(
        [((0.5, 0.5), 3000), ((0.5, 1.5), 3000)] * 3, offset_deg=(0, -16), gain=(1, 0.6)
    )
    blind = judge(person).eye_contact

    def labelled(use):
        labels = person.labels(use, end_ms=6000)
        return replace(person, recording=replace(person.recording, labels=labels))

    assert mcc(person) < 0.5 < 0.97 < mcc(labelled("fit"))
    assert "prompted looks" in judge(labelled("fit")).basis
    np.testing.assert_array_equal(judge(labelled("score")).eye_contact, blind)
    np.testing.assert_array_equal(judge(labelled("fit"), calibration=False).eye_contact, blind)


def test_head_that_turns_with_the_gaze_is_away_but_not_while_the_eyes_stay():
    script = [("screen", 9000), ((1.02, 0.5), 2000, (30, 0)), ((0.5, 0.5), 2000, (30, 0))]
    contact = judge(scripted(script, calibrated=True)).eye_contact
    assert (contact[275:325].max(), contact[335:].min()) == (0, 1)


def test_head_that_turns_far_is_away_though_the_eyes_seem_to_stay():
    script = [("screen", 9000), ((0.7, 0.5), 2000, (50, 0)), ("screen", 2000)]
    contact = judge(scripted(script, calibrated=True)).eye_contact
    assert (contact[275:325].max(), contact[335:].min()) == (0, 1)


def test_look_that_the_personal_model_draws_back_to_the_edge_is_still_away():
    person = scripted([("screen", 9000), ("right", 3000)], calibrated=True)
    gaze = replace(
        person.gaze,
        gaze_deg=np.minimum(person.gaze.gaze_deg, [22, 90]),
        geometric_deg=1.3 * person.gaze.gaze_deg + [-12, 8],
    )
    trials = (Trial("1", "calibration", 0, 6000), Trial("2", "eye_contact", 6000, 12_000))
    recording = replace(person.recording, trials=trials)
    assert mcc(replace(person, recording=recording, gaze=gaze)) > 0.97


def test_look_that_a_network_trained_on_dots_puts_on_the_screen_is_still_away():
    person = scripted(looking_about())
    on_screen_deg = np.where(person.truth[:, None], person.gaze.gaze_deg, [5, 12])
    gaze = replace(person.gaze, gaze_deg=on_screen_deg, by_network=person.gaze.face)
    assert mcc(replace(person, gaze=gaze)) > 0.97


def test_looks_just_beyond_both_sides_are_not_joined_into_a_wide_screen():
    script = [((-0.2, 0.5), 3000), ((1.2, 0.4), 3000), ((1.3, 0.6), 3000)]
    assert judge(scripted(script)).eye_contact.max() == 0


def test_eyes_that_seem_to_close_as_the_face_turns_out_of_sight_lose_no_shift():
    script = [("screen", 5000), ("closed", 200), ("absent", 2000), ("left", 600), ("screen", 3000)]
    found = metrics(scripted(script))
    assert (found["shifts_to_surroundings"], found["shifts_to_device"]) == (1, 1)
    assert found["surroundings_total_ms"] == pytest.approx(2800, abs=70)


def test_calibrated_look_down_is_away_though_the_lids_hide_half_of_it():
    person = scripted([((0.5, 1.2), 3000)], calibrated=True, noise_deg=(0.2, 0.2))
    assert judge(person).eye_contact.max() == 0


def test_gaze_that_roams_is_contact_even_with_an_offset_of_a_screens_height():
    dots = [((x, y), 1000) for x in (0.1, 0.35, 0.65, 0.9) for y in (0.1, 0.35, 0.65, 0.9)]
    person = scripted(dots, offset_deg=(-6, 21), noise_deg=(0.2, 0.2))
    assert judge(person).eye_contact.min() == 1


def test_someone_who_rests_at_each_place_on_the_screen_is_not_taken_to_look_away():
    dots = [((x, y), 4000) for x in (0.1, 0.35, 0.65, 0.9) for y in (0.1, 0.5, 0.9)]
    assert judge(scripted(dots, offset_deg=(3, 3), fps=10)).eye_contact.min() == 1


def test_eye_that_a_reflection_drags_aside_is_not_believed():
    person = scripted([("screen", 6000), ((1.35, 0.5), 2000)], calibrated=True)
    assert judge(person).eye_contact[-50:].max() == 0
    person.gaze.disagreement_deg[-60:, 0] = 60
    assert judge(person).eye_contact[-50:].min() == 1


@pytest.mark.parametrize("calibrated", [False, True])
def test_look_up_by_the_head_is_away_though_its_gaze_is_measured_at_the_edge(calibrated):
    script = [("screen", 9000, (0, 10)), ((0.5, -0.05), 3000, (0, -4))]
    assert judge(scripted(script, calibrated=calibrated)).eye_contact[275:].max() == 0


def test_blink_is_its_own_state_and_does_not_end_a_span():
    person = scripted([("screen", 3000), ("closed", 300), ("screen", 3000)])
    contact = judge(person)
    assert set(contact.state_names[person.gaze.eyes_closed]) == {"eyes_closed"}
    assert contact.eye_contact.min() == 1
    assert metrics(person)["device_spans"] == 1


def test_eyes_kept_closed_are_not_judged():
    found = metrics(scripted([("screen", 3000), ("closed", 2000), ("screen", 3000)]))
    assert found["eyes_closed_ms"] == pytest.approx(2000, abs=40)
    assert (found["device_spans"], found["surroundings_spans"]) == (2, 0)


@pytest.mark.parametrize(("look_ms", "shifts"), [(100, 0), (300, 1)])
def test_looks_away_count_from_the_shortest_look(look_ms, shifts):
    person = scripted([("screen", 5000), ("left", look_ms), ("screen", 5000)])
    assert metrics(person)["shifts_to_surroundings"] == shifts


@pytest.mark.parametrize(
    ("before", "no_face", "away_ms"),
    [
        ("left", "turned", 3500),
        ("screen", "turned", 0),
        ("screen", "away", 3000),
        ("left", "unjudged", 500),
    ],
)
def test_time_without_a_face_is_away_only_as_the_setting_says(before, no_face, away_ms):
    person = scripted([("screen", 5000), (before, 500), ("absent", 3000), ("screen", 3000)])
    assert metrics(person, no_face=no_face)["surroundings_total_ms"] == pytest.approx(
        away_ms, abs=70
    )
    assert set(judge(person, no_face=no_face).state_names[~person.gaze.face]) == {"no_face"}


def test_turning_away_does_not_reach_across_a_gap_in_the_stream():
    found = metrics(scripted([("screen", 4000), ("left", 1000), ("gap", 2000), ("absent", 3000)]))
    assert [found[f"{kind}_ms"] for kind in ("surroundings_total", "no_frames", "no_face")] == (
        pytest.approx([1000, 2000, 3000], abs=70)
    )


def test_recording_without_a_face_says_so():
    contact = judge(scripted([("absent", 1000)]))
    assert np.isnan(contact.eye_contact).all()
    assert "No face" in contact.note


def test_screen_of_unknown_size_is_not_taken_to_fill_a_close_persons_view():
    laptop = Screen(1440, 900, 302, 189)
    person = scripted(looking_about(), screen=laptop, distance_mm=380)
    bare = replace(person.recording, screen=replace(MONITOR, size_assumed=True))
    assert mcc(replace(person, recording=bare)) > 0.97


LOOKS = st.sampled_from(["screen", "left", "down", "closed", "absent", "gap"])


@given(
    st.lists(st.tuples(LOOKS, st.integers(1, 900)), min_size=1, max_size=6),
    st.sampled_from([1, 8, 30]),
    st.sampled_from(["default", "published"]),
)
@examples(max_examples=50)
def test_states_agree_with_the_frames_for_any_script(script, fps, method):
    person = scripted(script, fps=fps)
    contact = classify_contact(person.recording, person.gaze, (), AnalysisSettings(method=method))
    names = contact.state_names
    assert ((names == "no_face") == ~person.gaze.face).all()
    assert ((names == "eyes_closed") == person.gaze.eyes_closed).all()
    assert (contact.eye_contact[names == "contact"] == 1).all()
    assert not (contact.eye_contact[(names == "away") | (names == "no_face")] == 1).any()
