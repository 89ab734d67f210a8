"""From the participant's link to the researcher's table, with eyes that follow the real dot."""

import csv
import io
import zipfile

import pytest
from playwright.sync_api import expect

from apps.participants.models import Session
from apps.results.models import Result
from apps.studies.blocks.calibration import Calibration
from apps.studies.blocks.validation import Validation
from tests.apps.participants.support import opened, pursuits
from tests.apps.recordings.support import stored_files
from tests.browser.camera import MM_PER_PX
from tests.browser.pages import log_in, review
from tests.browser.participant import Participant
from tests.researchers import owner_of
from tests.servers import wait_for

# Python imports it at the start of the server and of each worker.
AUDIT = """
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        if isinstance(address, tuple):
            print("Reached", address[0], file=sys.stderr, flush=True)

print("Audited", file=sys.stderr, flush=True)
sys.addaudithook(note)
"""

COUNT_FRAMES = """
window.frames_ = { open: 0, made: 0 };
window.VideoFrame = class extends VideoFrame {
    constructor(...given) { super(...given); frames_.open += 1; frames_.made += 1; }
    close() { super.close(); frames_.open -= 1; }
};
"""


@pytest.fixture
def site_environment(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AUDIT)
    return {"PYTHONPATH": str(tmp_path)}


def downloaded_tables(page, study):
    page.goto(f"/studies/{study.slug}/export/")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
    with zipfile.ZipFile(download.value.path()) as archive:
        return {
            name: list(csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode("utf-8-sig"))))
            for name in ("participants", "trials")
        }


def test_link_to_csv_finds_the_followed_objects_and_withdrawal_removes_them(new_page, site):
    study = opened(
        Calibration(dots=9, dot_s=1.2),
        Validation(dots=4, dot_s=1.3),
        # Long enough for feedback to arrive in it on a busy machine.
        pursuits(1, seconds=7, feedback=True),
        pursuits(1, kind="circular", seconds=5),
        devices={"measure_screen": True},
    )
    page = new_page()
    page.add_init_script(COUNT_FRAMES)
    person = Participant(page, reviewing=True)
    page.goto(study.join_path)
    expect(page.get_by_role("button", name="Agree")).to_be_enabled()
    assert page.evaluate("testCamera.opened") == 0
    person.consent(study.join_path)
    person.set_up()
    page.get_by_role("slider").fill(f"{1 / MM_PER_PX:.2f}")
    person.go_on("card", "It matches")
    assert not person.session.segments.exists()
    person.go_on("intro", "Start")
    page.wait_for_function("() => document.fullscreenElement && testCamera.findDot()", polling=200)
    page.get_by_role("heading", name="Follow the marked dot").wait_for()
    frames = page.evaluate("frames_")
    assert (frames["open"], frames["made"] > 50) == (0, True)
    person.go_on("intro", "Start")
    session = person.finish()
    expect(page.get_by_label("Your completion code")).to_have_value("DONE42")

    assert session.screen["mm_per_px"] == pytest.approx(MM_PER_PX, abs=0.001)
    assert {segment.codec for segment in session.segments.all()} == {"vp8"}
    for attempt in session.attempts.kept().filter(live=True):
        awaited = session.segments.filter(first_ms__gte=attempt.start_ms + 2000).earliest(
            "first_ms"
        )
        assert awaited.last_ms - awaited.first_ms < 250
    targets = {step.id: f"o{step.target}" for step in session.plan.steps[2:]}
    lit = [event.data["object"] for event in session.events.filter(kind="feedback")]
    assert lit == [targets["b3-1"]]

    wait_for(Result.objects.exists, "the result", seconds=120)
    assert not [name for name in stored_files() if "/checks/" in name]
    researcher = new_page()
    log_in(researcher, site, owner_of(study.team).user)
    tables = downloaded_tables(researcher, study)
    selected = {
        row["trial"]: row["selected"] for row in tables["trials"] if row["task"] == "pursuit"
    }
    assert selected == targets
    (row,) = tables["participants"]
    assert (row["participant"], float(row["pursuit_accuracy"])) == ("P001", 1)
    assert float(row["accuracy_deg"]) < 2
    assert (row["mirrored"], 50 < float(row["lag_ms"]) < 400) == ("0", True)

    elsewhere = new_page()
    elsewhere.goto(page.get_by_label("Keep this link").input_value())
    review(elsewhere, "withdraw")
    elsewhere.get_by_role("button", name="Delete my data").click()
    expect(elsewhere.get_by_role("heading")).to_have_text("Your data has been deleted")
    review(elsewhere, "withdrawn")
    assert (Session.objects.count(), Result.objects.count(), stored_files()) == (0, 0, [])
    for secret in session.secret, session.withdrawal_token, session.key.hex:
        assert secret not in site.output


def test_neither_the_page_nor_the_server_contacts_a_third_party(page, site):
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    person = Participant(page)
    person.start(opened(pursuits(1, seconds=2.5)).join_path)
    person.finish()
    wait_for(Result.objects.exists, "the result", seconds=120)

    assert {url.split("/")[2] for url in requested} == {f"localhost:{site.port}"}
    lines = site.output.splitlines()
    assert lines.count("Audited") >= 2
    reached = {line.removeprefix("Reached ") for line in lines if line.startswith("Reached ")}
    assert reached <= {"127.0.0.1", "localhost", "::1"}
