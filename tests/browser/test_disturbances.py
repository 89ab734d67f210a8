"""What participants do to a study: hide it, resize it, leave the picture, not look."""

import numpy as np
import pytest
from playwright.sync_api import expect

from apps.recordings.recording import build_recording
from apps.results.models import Result
from apps.results.pipeline.stored import load_table
from apps.studies.blocks.calibration import Calibration
from apps.studies.blocks.instructions import Instructions
from apps.studies.blocks.validation import Validation
from tests.apps.participants.support import opened, pursuits
from tests.browser.participant import Participant
from tests.servers import wait_for

WINDOWED = {"fullscreen": False}
# Each frame is reported twice, and every third has no capture time.
REPEATED_TIMES = """
const request = HTMLVideoElement.prototype.requestVideoFrameCallback;
let calls = 0, last;
HTMLVideoElement.prototype.requestVideoFrameCallback = function (callback) {
    return request.call(this, (now, frame) => {
        if (calls++ % 3 !== 2 || !last) last = { ...frame, captureTime: null };
        callback(now, last);
    });
};
"""
# Every fourth frame is reported when the video already holds the next picture.
OVERTAKEN = """
window.times = { overtaken: [], others: [], encoded: [] };
const request = HTMLVideoElement.prototype.requestVideoFrameCallback;
const { encode } = VideoEncoder.prototype;
let calls = 0;
HTMLVideoElement.prototype.requestVideoFrameCallback = function (callback) {
    return request.call(this, (now, frame) => {
        const late = calls++ % 4 === 3;
        times[late ? "overtaken" : "others"].push(Math.round(now * 1000));
        callback(now, { ...frame, captureTime: now, mediaTime: frame.mediaTime - late / 30 });
    });
};
VideoEncoder.prototype.encode = function (frame, options) {
    times.encoded.push(frame.timestamp);
    encode.call(this, frame, options);
};
"""
# Runs in the painter's worker: where it draws the target's ring in each animation frame. Its stated
# origin is then put wrong, as after the device has slept.
SIGHTINGS = """
const [sightings, originMs] = [[], performance.timeOrigin];
Object.defineProperty(performance, "timeOrigin", { value: originMs + SLEPT_MS });
const [request, context] = [requestAnimationFrame, OffscreenCanvasRenderingContext2D.prototype];
const { arc, stroke } = context;
let frameMs, centre;
self.requestAnimationFrame = (callback) => request((ms) => callback((frameMs = ms)));
context.arc = function (...given) { centre = given.slice(0, 2); arc.apply(this, given); };
context.stroke = function () {
    sightings.push([originMs + frameMs, ...centre]);
    stroke.call(this);
};
self.sightings = sightings;
"""
BLOCK = "() => { const end = performance.now() + 700; while (performance.now() < end); }"


def spy_on_painter(page, slept_ms=0):
    def prepend(route):
        response = route.fetch()
        spy = SIGHTINGS.replace("SLEPT_MS", str(slept_ms))
        route.fulfill(response=response, body=f"{{{spy}}}\n{response.text()}")

    page.route("**/painter-worker.js", prepend)


def moving_painter(page):
    """The worker, once its objects move."""
    wait_for(lambda: page.evaluate("testCamera.findDot()"), "the target")
    painter = next(each for each in page.workers if "painter" in each.url)
    wait_for(lambda: painter.evaluate("sightings.length > 3"), "the motion")
    return painter


def sightings(page, painter):
    """(n, 3): time on the page's clock, x and y."""
    origin_ms = page.evaluate("performance.timeOrigin")
    return np.array(painter.evaluate("sightings")) - [origin_ms, 0, 0]


def history(session):
    return [
        (each.step, each.outcome, *sorted(set(each.flags) - {"stalled", "unfocused"}))
        for each in session.attempts.all()
    ]


def test_hidden_tab_resize_lost_face_and_lost_camera_each_repeat_the_trial(page):
    person = Participant(page, reviewing=True)
    person.start(opened(pursuits(1, seconds=5), pursuits(1, seconds=8), devices=WINDOWED).join_path)

    person.await_attempt(step=0, number=1)
    person.hide()
    expect(page.get_by_text("keep this page in front")).to_be_visible()
    person.hide(False)
    person.go_on("paused")

    person.await_attempt(step=0, number=2)
    page.set_viewport_size({"width": 1100, "height": 700})
    person.go_on("paused")

    person.await_attempt(step=1, number=1)
    page.evaluate("testCamera.covered = true")
    expect(page.get_by_text("Bring your face into the oval")).to_be_visible()
    person.look("no-face")
    page.evaluate("testCamera.covered = false")
    person.pass_check()

    person.await_attempt(step=1, number=2)
    page.evaluate("testCamera.stream.getTracks()[0].stop()")
    expect(page.get_by_text("The camera stopped")).to_be_visible()
    person.set_up()
    session = person.finish()

    assert history(session) == [
        (0, "interrupted", "hidden"),
        (0, "interrupted", "resized"),
        (0, "completed"),
        (1, "interrupted", "face_lost"),
        (1, "interrupted", "camera_lost"),
        (1, "completed"),
    ]
    assert [each.area["width_px"] for each in session.attempts.all()] == [1280] * 2 + [1100] * 4
    assert {"hidden", "visible", "resized"} <= {event.kind for event in session.events.all()}


def test_failed_validation_gives_advice_and_another_calibration(page):
    blocks = Calibration(dots=5, dot_s=1.2), Validation(dots=4, dot_s=1.2, max_error_deg=4)
    person = Participant(page)
    person.consent(opened(*blocks, devices=WINDOWED).join_path)
    person.set_up()
    page.evaluate("testCamera.follows = false")
    person.go_on("intro", "Start")
    expect(page.get_by_text("was not accurate enough")).to_be_visible()
    page.evaluate("testCamera.follows = true")
    person.pass_check()
    person.go_on("intro", "Start")
    session = person.finish()

    first, second = [(0, "repeated")] * 5, [(0, "completed")] * 5 + [(1, "completed")] * 4
    assert history(session) == first + [(1, "repeated", "validation_failed")] * 4 + second
    dots = list(session.attempts.kept().filter(step=0))
    assert [dot.start_ms for dot in dots[1:]] == [dot.end_ms for dot in dots[:-1]]
    assert wait_for(Result.objects.first, "the result", seconds=120).accuracy_deg < 4


def test_flagging_study_goes_on_by_the_clock_with_odd_frame_times_and_a_blocked_painter(page):
    page.add_init_script(REPEATED_TIMES)
    spy_on_painter(page)
    study = opened(
        pursuits(2, seconds=4),
        Instructions(text="Done."),
        devices=WINDOWED | {"on_interruption": "flag"},
    )
    person = Participant(page)
    person.start(study.join_path)
    painter = moving_painter(page)
    painter.evaluate(BLOCK)
    person.hide()
    person.hide(False)
    # The second trial gets no face at all, which is an ordinary outcome.
    person.await_attempt(step=0, outcome="completed")
    page.evaluate("testCamera.covered = true")
    seen = sightings(page, painter)
    person.reach("instructions")
    wait_for(lambda: person.session.attempts.filter(flags__icontains="face_lost"), "the flag")
    person.press("Continue")
    session = person.finish()

    blocked, faceless = session.attempts.all()
    assert {"hidden", "stalled"} <= set(blocked.flags)
    assert blocked.dropped_frames >= 20
    trial = build_recording(session).trials[0]
    seen_ms = seen[:, 0] + blocked.run.offset_ms
    during = (seen_ms >= trial.start_ms - 1) & (seen_ms < trial.end_ms - 1)
    # Just after each frame: clocks are rounded, and the jump that ends the stall is steep.
    analysed_px = trial.objects[trial.target].at(seen_ms[during] + 0.5)
    np.testing.assert_allclose(analysed_px, seen[during, 1:], atol=0.5)
    # However slow the page, no frame shows the stimulus after its time, and none is cut off.
    assert seen_ms[during].max() - trial.start_ms < 4000 < trial.end_ms - trial.start_ms + 17
    assert (faceless.outcome, "face_lost" in faceless.flags) == ("completed", True)
    assert not session.events.filter(kind__in=("segment_refused", "rejected")).exists()
    result = wait_for(Result.objects.first, "the result", seconds=120)
    assert load_table(result, "trials")["selected"][1] is None
    assert load_table(result, "samples")["time_ms"].diff().min() > 0


def test_blocked_page_stops_no_object_and_neither_drawn_nor_filmed_frames_are_mistimed(page):
    page.add_init_script(OVERTAKEN)
    spy_on_painter(page, slept_ms=60_000)
    person = Participant(page)
    study = opened(pursuits(1, seconds=3), Instructions(text="Done."), devices=WINDOWED)
    person.start(study.join_path)
    painter = moving_painter(page)
    page.evaluate(BLOCK)
    attempt = person.await_attempt(outcome="completed")

    # The first sighting is the cue's.
    seen_ms = sightings(page, painter)[1:, 0] + attempt.run.offset_ms
    assert np.diff(seen_ms).max() < 500
    assert attempt.drawn_frames == len(seen_ms)
    assert attempt.start_ms == pytest.approx(seen_ms[0], abs=8)
    times = {name: set(values) for name, values in page.evaluate("times").items()}
    assert len(times["encoded"] & times["others"]) > 10
    # Straight after a frame that really was overtaken, the page does not judge.
    assert len(times["encoded"] & times["overtaken"]) <= 2
