"""Every other kind of step, on a phone whose browser claims codecs that then fail,
and cannot start the painter's worker.
"""

import pytest
from playwright.sync_api import expect

from apps.recordings.recording import build_recording
from apps.results.models import Result
from apps.results.pipeline.stored import load_table
from apps.stimuli.schema import TextPage
from apps.stimuli.text import store_text
from apps.stimuli.uploads import store_upload
from apps.studies.blocks.attention import Attention, Viewing
from apps.studies.blocks.eye_contact import EyeContact
from apps.studies.blocks.instructions import Instructions
from apps.studies.blocks.questions import Question, Questions
from apps.studies.blocks.rest import Break
from apps.teams.models import Team
from tests.apps.participants.support import opened, pursuits
from tests.browser.pages import PHONE
from tests.browser.participant import Participant
from tests.servers import wait_for
from tests.stimulus_files import image_bytes, upload, video_bytes

BROKEN_CODECS = """
VideoEncoder.isConfigSupported = async (config) => ({ supported: true, config });
VideoEncoder.prototype.encode = function () { this.close(); };
// An iPhone has no full screen.
Object.defineProperty(document, "fullscreenEnabled", { value: false });
window.tones = window.locks = 0;
WakeLock.prototype.request = async () => { locks += 1; };
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) { tones += 1; start.call(this, when); };
"""
QUESTIONS = (
    Question(name="aid", prompt="What are you wearing?", options=("Glasses", "<b>Neither</b>")),
    Question(name="used", prompt="What do you use?", kind="multiple", options=("Phone", "Laptop")),
    Question(
        name="ease", prompt="How easy was it?", kind="scale", options=("Hard", "Fine", "Easy")
    ),
    Question(name="age", prompt="How old are you?", kind="number"),
    Question(name="note", prompt="Anything else?", kind="text", required=False),
)


def study_of_everything():
    team = Team.first()
    story = store_text(team, "Story", TextPage(text="Eyes rest, then jump.", shape="portrait"))
    image = store_upload(team, "Picture", upload(image_bytes()))
    film = store_upload(team, "Film", upload(video_bytes(), "film.webm"))
    viewings = (
        Viewing(stimulus=story.id, duration_s=300, self_paced=True),
        Viewing(stimulus=image.id, duration_s=0.5),
        Viewing(stimulus=film.id),
    )
    return opened(
        Instructions(title="Welcome", text="Rest your phone on a table.\n\nThen go on."),
        pursuits(1),
        EyeContact(places=("left",), rounds=1, look_s=2),
        Break(duration_s=1),
        Attention(items=viewings),
        Questions(items=QUESTIONS),
        design={"stimuli": (story, image, film)},
        devices={"measure_screen": True},
    )


def answer_questions(person):
    page = person.page
    person.go_on("questions")
    expect(page.get_by_role("alert")).to_have_count(4)
    for label in "<b>Neither</b>", "Phone", "Laptop", "Easy":
        page.get_by_label(label, exact=True).check()
    page.get_by_label("How old").fill("31")
    person.look("answered")
    person.press("Continue")


def test_phone_takes_every_step_over_jpeg_upright_and_sideways(new_page):
    page = new_page(**PHONE)
    page.add_init_script(BROKEN_CODECS)
    page.route("**/painter-worker.js", lambda route: route.abort())
    person = Participant(page, camera=(480, 640), reviewing=True)
    person.consent(study_of_everything().join_path)
    person.set_up()
    person.go_on("card", "I have no card")
    person.go_on("instructions")
    person.go_on("intro", "Start")
    person.go_on("sound", "Play the two tones")
    person.press("I heard them")
    page.get_by_text("Look to your left").wait_for()
    person.reach("break")
    assert page.evaluate("tones") == 2 + 3

    page.set_viewport_size({"width": 760, "height": 390})
    page.route("**/stimuli/*", lambda route: route.abort(), times=1)
    person.press("Continue")
    person.go_on("media-failed", "Try again")
    page.get_by_role("img", name="Eyes rest, then jump.").wait_for()
    person.look("reading")
    # Looking away, or leaving, is what an attention trial measures.
    page.evaluate("testCamera.covered = true")
    person.hide()
    person.hide(False)
    assert page.evaluate("locks") == 2
    page.wait_for_timeout(2500)
    page.evaluate("testCamera.covered = false")
    person.press("I have finished")
    person.reach("questions")
    page.set_viewport_size(PHONE["viewport"])
    answer_questions(person)
    session = person.finish()

    assert (session.device["kind"], session.screen) == ("phone", {})
    assert session.events.get(kind="painter").data == {"thread": "page"}
    assert {(each.codec, each.width, each.height) for each in session.segments.all()} == {
        ("mjpeg", 480, 640)
    }
    assert {answer.question: answer.value for answer in session.answers.all()} == {
        "aid": "<b>Neither</b>",
        "used": ["Phone", "Laptop"],
        "ease": 3,
        "age": 31,
        "note": None,
    }
    *_, story, image, film = attention = session.attempts.filter(task="eye_contact")
    assert [each.outcome for each in attention] == ["completed"] * 4
    assert set(story.flags) - {"stalled"} == {"hidden"}
    assert image.drawing.media_box == pytest.approx([120, 0, 520, 390])
    assert 483 <= image.end_ms - image.start_ms <= 517 + 34 * image.dropped_frames
    assert session.events.filter(kind="media_time", time_ms__gte=film.start_ms).exists()
    assert [label.eye_contact for label in build_recording(session).labels] == [True, False, True]

    result = wait_for(Result.objects.first, "the result", seconds=120)
    assert result.segments_set_aside == 0
    assert load_table(result, "trials")["selected"][0] == f"o{session.plan.steps[1].target}"
