"""The vision stage on a drawn face whose pose and gaze are known."""

import cv2
import numpy as np
import pytest
from PIL import Image

from worker.calibration.track import track_gaze
from worker.errors import InputError
from worker.settings import AnalysisSettings
from worker.signals import Signals
from worker.simulation.conditions import named_conditions
from worker.simulation.participant import SimulatedParticipant
from worker.simulation.script import make_recording
from worker.space import rotation_matrices
from worker.vision.frames import Frame, decode_packets
from worker.vision.head import GENERIC_FACE_MM, camera_matrix, estimate_pose
from worker.vision.landmarks import EYE_CORNERS, find_eyes, find_mesh, search_frame
from worker.vision.networks import cpu_networks
from worker.vision.normalise import normalise_face
from worker.vision.stage import Reference, find_reference, inspect, measure

SETTINGS = AnalysisSettings(calibration=False)
RECORDING = make_recording(pursuits=0, idle=0, validation=False, eye_contact_ms=0)


def person(seed=3, **changes):
    conditions = named_conditions("480p", blinks_per_minute=0, dropped=0, **changes)
    return SimulatedParticipant(RECORDING, seed, conditions)


@pytest.fixture(scope="module")
def sitter():
    return person(head_motion=0)


def timed(pictures):
    return [Frame.from_rgb(rgb, 33.0 * number) for number, rgb in enumerate(pictures)]


def gaze_of(frames):
    signals, _ = measure(frames, find_reference(frames, SETTINGS), SETTINGS)
    return track_gaze(RECORDING, signals, None, SETTINGS)[0]


def moved(rgb, x=0.0, y=0.0, roll_deg=0.0, scale=1.0):
    matrix = cv2.getRotationMatrix2D((320, 240), -roll_deg, scale) + np.array(
        [[0, 0, x], [0, 0, y]]
    )
    return cv2.warpAffine(rgb, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)


def test_gaze_follows_the_dot_with_the_right_signs(sitter):
    places = [(960, 540), (200, 540), (1720, 540), (960, 100), (960, 980)]
    gaze = gaze_of(timed(rgb for place in places for rgb in [sitter.still(place)] * 15))
    _, left, right, top, bottom = gaze.xy_px[14::15]
    assert right[0] - left[0] == pytest.approx(1520, rel=0.25)
    assert bottom[1] - top[1] == pytest.approx(880, rel=0.5)


def test_gaze_across_does_not_depend_on_where_the_reference_looked(sitter):
    ahead = sitter.still((960, 540))
    left, right = (
        gaze_of(timed([sitter.still((x_px, 540))] * 15 + [ahead] * 5)) for x_px in (100, 1820)
    )
    assert left.gaze_deg[-1, 0] == pytest.approx(right.gaze_deg[-1, 0], abs=6)
    assert left.disagreement_deg[0].max() < 1


def test_patches_follow_the_face_to_a_tenth_of_a_pixel(sitter):
    shifts = np.arange(12)[:, None] * [0.37, -0.21]
    frames = timed(moved(sitter.still((960, 540)), *shift) for shift in shifts)
    signals, _ = measure(frames, find_reference(frames[:1], SETTINGS), SETTINGS)
    middles = signals.eye_box_px @ [23.5, 15.5, 1]
    assert np.abs(middles - middles[0] - shifts[:, None]).max() < 0.1


def test_a_sudden_jump_and_roll_are_followed(sitter):
    rgb = sitter.still((960, 540))
    signals, _ = measure(timed([rgb, moved(rgb, 70, 30, 15, 1.2)]), None, SETTINGS)
    assert np.degrees(np.diff(signals.roll_rad)[0]) == pytest.approx(15, abs=0.5)
    assert signals.head_mm[0, 2] / signals.head_mm[1, 2] == pytest.approx(1.2, abs=0.02)
    np.testing.assert_allclose(*np.degrees(signals.eye_rad.mean(1)), atol=2)


def test_head_pose_follows_real_turns():
    mover = person(head_motion=3.5)
    frames = [mover.frame(row) for row in range(0, 400, 3)]
    found, true = gaze_of(frames).head_deg, mover.truth.head_deg[0:400:3]
    for axis in (0, 1):
        assert np.corrcoef(found[:, axis], true[:, axis])[0, 1] > 0.9


def test_gaze_does_not_step_at_segment_borders():
    swaying = person()
    frames = [swaying.frame(row) for row in range(96)]
    reference = find_reference(frames, SETTINGS)
    whole, _ = measure(frames, reference, SETTINGS)
    stored = Reference.from_bytes(reference.to_bytes())
    cut = Signals.join([measure(frames[i : i + 8], stored, SETTINGS)[0] for i in range(0, 96, 8)])
    cut = Signals.from_bytes(cut.to_bytes())
    ours, theirs = (track_gaze(RECORDING, s, None, SETTINGS)[0].gaze_deg for s in (cut, whole))
    assert np.nanmean(np.abs(ours - theirs)) < 0.2


def test_a_brief_segment_needs_no_network_unless_the_face_has_moved(sitter):
    rgb = sitter.still((1500, 300))
    reference = find_reference(timed([sitter.still((960, 540))]), SETTINGS)
    for picture, detected in (moved(rgb, 3, -2), False), (moved(rgb, 90, 30), True):
        brief, _ = measure(timed([picture] * 3), reference, SETTINGS, span_ms=66)
        usual, _ = measure(timed([picture] * 3), reference, SETTINGS)
        assert (
            np.isfinite([brief.confidence[0], brief.checked_down_rad[0]]).tolist() == [detected] * 2
        )
        np.testing.assert_allclose(np.degrees(brief.eye_rad), np.degrees(usual.eye_rad), atol=0.3)


def test_closed_eyes_have_no_gaze_but_lowered_eyes_do(sitter):
    stills = [sitter.still((960, 300)), sitter.still((960, 300), 1), sitter.still((960, 1080))]
    gaze = gaze_of(timed(rgb for rgb in stills for _ in range(30)))
    assert gaze.eyes_closed[[29, 30, 59, 89]].tolist() == [False, True, True, False]
    assert np.isnan(gaze.xy_px[30:60]).all()


def test_dimming_the_light_does_not_close_the_eyes_or_move_the_gaze(sitter):
    rgb = sitter.still((960, 540))
    gaze = gaze_of(timed([rgb] * 15 + [(rgb * 0.4).astype(np.uint8)] * 20))
    np.testing.assert_allclose(gaze.gaze_deg[-1], gaze.gaze_deg[0], atol=1.5)


def test_the_reference_passes_over_a_blink(sitter):
    shut, wide = sitter.still((960, 540), 1), sitter.still((960, 540))
    assert gaze_of(timed([shut] * 4 + [wide] * 26)).eyes_closed[[0, -1]].tolist() == [True, False]


@pytest.mark.parametrize("there_at_first", [True, False])
def test_another_face_never_takes_the_first_ones_place(sitter, there_at_first):
    own, other = sitter.still((960, 540)), moved(person(8).still((960, 540)), scale=0.7)
    empty = np.full_like(own, 120)
    first = np.hstack([own, other if there_at_first else empty])
    frames = timed([first] * 3 + [np.hstack([empty, other])] * 3 + [np.hstack([own, other])] * 3)
    reference = find_reference(frames[:3], SETTINGS)
    signals, patches = measure(frames, reference, SETTINGS)
    assert signals.face.tolist() == [True] * 3 + [False] * 3 + [True] * 3
    assert (signals.eye_box_px[signals.face, :, 0, 2] < 640).all()
    assert not patches[3:6].any()


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_frames_that_arrive_sideways_give_the_upright_result(sitter, quarters):
    stills = [sitter.still((300, 200))] * 3
    turned = gaze_of(timed(np.rot90(rgb, quarters).copy() for rgb in stills))
    np.testing.assert_allclose(turned.gaze_deg, gaze_of(timed(stills)).gaze_deg, atol=0.5)


def test_no_face_and_no_frames_are_ordinary():
    blank = timed([np.full((241, 321, 3), 90, np.uint8)] * 2)
    assert find_reference(blank, SETTINGS) is None
    assert gaze_of(blank).face.tolist() == [False, False]
    assert len(gaze_of([]).time_ms) == 0
    check = inspect(blank)
    assert (check.face, check.distance_mm) == (False, None)


def test_the_camera_check_gives_distance_and_place(sitter):
    check = inspect([sitter.frame(0)])
    assert check.faces == 1
    assert check.distance_mm == pytest.approx(sitter.seat.eye_mm[2], rel=0.25)
    assert check.centre_xy == pytest.approx((0.5, 0.55), abs=0.2)


def test_pnp_recovers_a_known_pose():
    camera, rotation, position = camera_matrix((1280, 720)), [0.2, -0.4, 0.1], [40, -20, 600]
    points = (GENERIC_FACE_MM @ rotation_matrices(np.array(rotation)).T + position) @ camera.T
    pose = estimate_pose(points[:, :2] / points[:, 2:], camera)
    np.testing.assert_allclose([*pose.rotation, *pose.position_mm], rotation + position, atol=1e-2)


@pytest.mark.parametrize(("keep_roll", "expected_deg"), [(False, 0), (True, 20)])
def test_normalised_eyes_are_where_the_papers_camera_puts_them(sitter, keep_roll, expected_deg):
    (frame,) = timed([moved(sitter.still((960, 540)), 60, 0, 20, 0.9)])
    signals, _ = measure([frame], None, SETTINGS)
    picture = normalise_face(
        frame, signals.head_rotation[0], signals.head_mm[0], keep_roll=keep_roll
    )
    assert picture.shape == (448, 448, 3)
    padded = Frame.from_rgb(np.pad(picture, [(224, 224), (224, 224), (0, 0)], "edge"))
    mesh = find_mesh(cpu_networks(), padded, search_frame(cpu_networks(), padded)[0].box)
    right, left = mesh[EYE_CORNERS, :2].mean(1) - 224
    assert (right + left) / 2 == pytest.approx([223.5, 223.5], abs=10)
    assert np.hypot(*(left - right)) == pytest.approx(960 * 63 / 300, rel=0.1)
    assert np.degrees(np.arctan2(*(left - right)[::-1])) == pytest.approx(expected_deg, abs=5)


@pytest.mark.parametrize("codec", ["h264", "vp8", "vp9", "mjpeg"])
def test_segments_decode_with_their_times_and_garbage_is_refused(sitter, codec):
    packets = next(sitter.segments(codec, 150))
    frames = list(decode_packets(codec, packets))
    assert [frame.time_ms for frame in frames] == [time_ms for time_ms, _ in packets]
    assert inspect(frames).face
    with pytest.raises(InputError, match="segment"):
        list(decode_packets(codec, [(0.0, b"\x07" * 500)]))


def test_irises_lie_on_the_portraits_marked_pupils(shared):
    for portrait in (shared / "data/faces").glob("*.jpg"):
        frame, networks = Frame.from_rgb(np.asarray(Image.open(portrait))), cpu_networks()
        mesh = find_mesh(networks, frame, search_frame(networks, frame)[0].box)
        irises = find_eyes(networks, frame, mesh[EYE_CORNERS, :2]).iris_px[:, 0]
        pupils = np.loadtxt(portrait.with_suffix(".tem"), skiprows=1, max_rows=2)
        assert np.hypot(*(irises - pupils).T).max() < 0.03 * np.hypot(*np.subtract(*pupils))
