"""What the server spends around the vision stage, and how long it takes to start.

python -m tests.benchmarks.pipeline [--trials 8 80]
"""

import argparse
import os
import tempfile
import time
from collections import Counter

import numpy as np

from studyplatform.installation import start_django
from tests.servers import Web, wait_for

ELSEWHERE = ("DATABASE_URL", "REDIS_URL", "STUDYPLATFORM_URL", "STUDYPLATFORM_S3_BUCKET")


def row(name, value):
    print(f"  {name:<46}{value}", flush=True)


def time_starts():
    from apps.results.models import Result

    print("Starting `serve --demo`, wall time")
    began = time.monotonic()
    with Web({}, "--demo"):
        row("First start, to /healthz", f"{time.monotonic() - began:.1f} s")
        for count in 1, 3:
            wait_for(lambda n=count: time.sleep(0.2) or Result.objects.count() >= n, "results", 900)
            row(f"First start, to result {count} of the demo", f"{time.monotonic() - began:.0f} s")
    began = time.monotonic()
    with Web({}, "--demo"):
        row("Restart, to /healthz", f"{time.monotonic() - began:.1f} s")


def live_session(trials):
    """A new session and its messages: 720p at 30 frames a second, in segments of 250 ms."""
    from apps.recordings.recording import build_recording
    from apps.recordings.rehearsal import rehearse
    from apps.studies.blocks.calibration import Calibration
    from tests import filmed
    from tests.apps.participants.support import opened, pursuits
    from tests.services.pages import conversation, open_session
    from worker.simulation.participant import SimulatedParticipant

    study = opened(Calibration(dots=9), pursuits(1, seconds=5, feedback=True, repetitions=trials))
    rehearse(model := filmed.new_session(study))
    person = SimulatedParticipant(build_recording(model), filmed.SEED)
    video = [
        filmed.segment(number, packets, camera=person.conditions)
        for number, packets in enumerate(person.segments("h264", 250))
    ]
    session = open_session(study)
    return session, conversation(session, video)


def time_session(trials):
    from apps.jobs import notify
    from apps.jobs.running import run_pending
    from apps.recordings.conversation import Conversation
    from apps.results.pipeline import feedback, measuring
    from apps.results.pipeline.reanalysis import request_reanalysis

    session, (*messages, finish) = live_session(trials)
    spent = Counter()

    def timed(name, function):
        def call(*arguments, **options):
            began = time.process_time()
            try:
                return function(*arguments, **options)
            finally:
                spent[name] += time.process_time() - began

        return call

    untimed = measuring.measure, feedback.live_selection
    measuring.measure = timed("vision", measuring.measure)
    feedback.live_selection = timed("selection", feedback.live_selection)
    notify.transport = lambda *_: None
    page, jobs_ms = Conversation(session), []
    for message in messages:
        page.answer(message)
        before = spent["job"]
        timed("job", run_pending)()
        if isinstance(message, bytes):
            jobs_ms.append(1000 * (spent["job"] - before))
    measuring.measure, feedback.live_selection = untimed
    page.answer(finish)
    timed("analysis", run_pending)()
    request_reanalysis(session.study, [session], session.design.analysis, None)
    timed("reanalysis", run_pending)()

    print(f"\nOne live session of {trials} trials and {len(jobs_ms) / 4:.0f} s, CPU time")
    spent["rest"] = spent["job"] - spent["vision"] - spent["selection"]
    parts = {"vision": "decoding and vision", "selection": "live selection", "rest": "all else"}
    for part, name in parts.items():
        row(f"A segment: {name}", f"{1000 * spent[part] / len(jobs_ms):.1f} ms")
    row("A segment's job: 99th percentile", f"{np.percentile(jobs_ms, 99):.0f} ms")
    row("Final analysis", f"{spent['analysis']:.1f} s")
    row("Reanalysis", f"{spent['reanalysis']:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, nargs="*", default=[8, 80])
    parser.add_argument("--skip-starts", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(ELSEWHERE, "") | {"STUDYPLATFORM_DATA": folder}
        start_django()
        from threadpoolctl import threadpool_limits

        from apps.results.jobs import warm_up
        from studyplatform.database import migrate

        if not arguments.skip_starts:
            time_starts()
        migrate()
        warm_up()
        with threadpool_limits(1):
            for trials in arguments.trials:
                time_session(trials)


if __name__ == "__main__":
    main()
