"""The participant's page in Chromium, with a rendered 720p face as its camera.

Dropped stimulus frames with the CPU slowed four times, the bit rate, and memory in the browser
and on the server over a long session.

python -m tests.benchmarks.page [--trials 6] [--minutes 30] [--trace]
"""

import argparse
import json
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.benchmarks.serving import memory_mb, own_server
from tests.requirements import require
from worker.recording import Recording, Screen, Trial
from worker.simulation.conditions import Conditions
from worker.simulation.participant import SimulatedParticipant

TRIAL_S = 5
CAMERA_FRAMES = 90
ENCODINGS = [("WebCodecs", False), ("WebCodecs", True), ("JPEG", False)]


def write_camera(path):
    """Three seconds, with sensor noise and a swaying head. Chromium plays them in a loop."""
    recording = Recording(Screen(1280, 720, 384, 216), (Trial("1", "eye_contact", 0, 4000),))
    person = SimulatedParticipant(recording, 1, Conditions(attention="always", dropped=0))
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W1280 H720 F30:1 Ip A1:1 C420jpeg\n")
        for frame in islice(person.frames(), CAMERA_FRAMES):
            file.writelines([b"FRAME\n", *(each.tobytes() for each in (frame.luma, *frame.chroma))])


@contextmanager
def taking_part(browser, web, block, encoding="WebCodecs"):
    """The participant on the screen before the first trial, and the page's DevTools session."""
    from tests.apps.participants.support import opened
    from tests.browser.pages import LAPTOP
    from tests.browser.participant import Participant

    with browser.new_context(permissions=["camera"], **LAPTOP) as context:
        context.set_default_timeout(600_000)
        if encoding == "JPEG":
            context.add_init_script("delete window.VideoEncoder")
        person = Participant(context.new_page(), camera=None)
        person.consent(web.url + opened(*block).join_path)
        person.set_up()
        tools = context.new_cdp_session(person.page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        yield person, tools


def metric(tools, name):
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(each["value"] for each in metrics if each["name"] == name)


def unshown_share(trace):
    """Of the canvas's frames, those that the next replaced before Chromium had composited them.

    The page cannot know of these, and logs them as drawn.
    """
    received, composited = defaultdict(list), set()
    for event in json.loads(trace)["traceEvents"]:
        step = event.get("args", {}).get("chrome_graphics_pipeline", {})
        composited.update(step.get("aggregated_surface_frame_trace_ids", ()))
        if step.get("step") == "STEP_RECEIVE_COMPOSITOR_FRAME":
            received[str(step["frame_sink_id"])].append(step["surface_frame_trace_id"])
    frames = max(received.values(), key=len)
    return sum(each not in composited for each in frames) / len(frames)


def drawing(browser, web, trials, encoding, feedback, slowdown, trace):
    from apps.studies.blocks.instructions import Instructions
    from tests.apps.participants.support import pursuits

    block = pursuits(trials, kind="circular", seconds=TRIAL_S, objects=16, feedback=feedback)
    with taking_part(browser, web, (block, Instructions(text="End")), encoding) as (person, tools):
        tools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        if trace:
            browser.start_tracing(categories=["graphics.pipeline"])
        person.go_on("intro", "Start")
        busy_s, start_s = metric(tools, "TaskDuration"), metric(tools, "Timestamp")
        # Waiting for an element would have Playwright search the page while it draws.
        person.page.wait_for_timeout(trials * (TRIAL_S + 0.9) * 1000)
        busy = (metric(tools, "TaskDuration") - busy_s) / (metric(tools, "Timestamp") - start_s)
        unshown = f"{unshown_share(browser.stop_tracing()):.2%}" if trace else "-"
        person.go_on("instructions")
        session = person.finish()
    attempts, segments = session.attempts.kept(), list(session.segments.all())
    dropped = sum(each.dropped_frames for each in attempts)
    shown = sum(each.drawn_frames for each in attempts)
    overrun_ms = max(abs(each.end_ms - each.start_ms - TRIAL_S * 1000) for each in attempts)
    filmed_s = (segments[-1].last_ms - segments[0].first_ms) / 1000
    stream = f"{segments[0].codec} {segments[0].width}×{segments[0].height}"
    print(
        f"{stream:<16}{'yes' if feedback else 'no':<10}{slowdown:<10}"
        f"{dropped / (dropped + shown):<9.2%}{unshown:<9}{overrun_ms:<12.0f}{busy:<13.0%}"
        f"{sum(each.frames for each in segments) / filmed_s:<12.1f}"
        f"{sum(each.size for each in segments) * 8e-6 / filmed_s:.2f}",
        flush=True,
    )


def memory(browser, web, minutes):
    from tests.apps.participants.support import pursuits

    block = pursuits(10, seconds=TRIAL_S, feedback=True, repetitions=round(1.1 * minutes) + 1)
    print("\nMinute  Trials  Script heap  Nodes  Browser  Web process  Workers  (MB)")
    with taking_part(browser, web, (block,)) as (person, tools):
        person.go_on("intro", "Start")
        for sixth in range(1, 7):
            person.page.wait_for_timeout(minutes * 10_000)
            tools.send("HeapProfiler.collectGarbage")
            ours = psutil.Process().children(recursive=True)
            chromium = [each for each in ours if "chrom" in each.name()]
            print(
                f"{minutes * sixth / 6:<8.1f}{person.session.next_step:<8}"
                f"{metric(tools, 'JSHeapUsedSize') / 1e6:<13.1f}{metric(tools, 'Nodes'):<7.0f}"
                f"{memory_mb(chromium):<9.0f}{memory_mb([psutil.Process(web.process.pid)]):<13.0f}"
                f"{memory_mb(web.children()):.0f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=6, help="0 skips the drawing table")
    parser.add_argument("--minutes", type=float, default=30, help="0 skips the long session")
    parser.add_argument("--trace", action="store_true", help="count frames drawn but not shown")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, own_server() as web, sync_playwright() as driver:
        write_camera(camera := Path(folder, "camera.y4m"))
        browser = driver.chromium.launch(
            executable_path=require("chromium"),
            args=[
                "--use-fake-device-for-media-stream",
                f"--use-file-for-fake-video-capture={camera}",
            ],
        )
        if arguments.trials:
            print(
                "Stream          Feedback  Slowdown  Dropped  Unshown  Off by, ms  Main thread  "
                "Camera fps  Mbit/s"
            )
            for slowdown in 1, 4:
                for stream in ENCODINGS:
                    drawing(browser, web, arguments.trials, *stream, slowdown, arguments.trace)
        if arguments.minutes:
            memory(browser, web, arguments.minutes)


if __name__ == "__main__":
    main()
