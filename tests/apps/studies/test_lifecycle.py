import pytest
from django.urls import reverse

from apps.participants.sessions import create_session
from apps.studies.blocks.rest import Break
from apps.studies.demo import ensure_demo_study
from apps.studies.drafts import locked_draft, save_draft
from apps.studies.lifecycle import open_study, publish
from apps.studies.models import Study
from apps.studies.rules import Consent
from tests.researchers import CONSENT, study_with, submit
from worker.errors import InputError

pytestmark = pytest.mark.django_db


def change(study, **settings):
    with locked_draft(study) as design:
        save_draft(study, design.changed(**settings))


def act(client, study, page, action, **more):
    url = reverse(f"studies:{page}", args=[study.slug])
    response = client.post(url, {"action": action, **more}, follow=True)
    if Study.objects.filter(pk=study.pk).exists():
        study.refresh_from_db()
    return response


def test_three_forms_lead_from_a_template_to_a_working_link(owner, client):
    editor = owner.post("/new/", {"name": "First", "starter": "pursuit"}).url
    submit(owner, f"{editor}consent/", {"consent.retention": "analysed"})
    link = act(owner, Study.objects.get(), "status", "open").context["url"]
    assert "Follow the red dot" in client.get(link).text


def test_study_cannot_open_before_retention_is_chosen(owner):
    study = study_with(Break(), consent=Consent(text="About."))
    assert "Choose how long video is kept" in act(owner, study, "status", "open").text
    assert "Open the study first" in act(owner, study, "status", "resume").text
    assert (study.status, study.versions.count()) == ("draft", 0)


def test_group_without_blocks_keeps_a_study_from_opening():
    study = study_with(Break(condition="x"), conditions=["x", "y"], assignment="between")
    with pytest.raises(InputError, match="“y” has no blocks"):
        open_study(study)


def test_edits_reach_participants_only_as_a_new_version(owner):
    study = study_with(Break(duration_s=5))
    act(owner, study, "status", "open")
    session = create_session(study, study.current_version, kind="participant")
    change(study, blocks=[Break(duration_s=9)])
    assert study.current_version.design.blocks[0].duration_s == 5
    for _ in range(2):
        act(owner, study, "status", "publish")
    session.refresh_from_db()
    versions = [session.version, study.current_version]
    assert [(v.number, v.design.blocks[0].duration_s) for v in versions] == [(1, 5), (2, 9)]
    owner.post(reverse("studies:restore", args=[study.slug, 1]))
    study.refresh_from_db()
    assert study.draft == session.version.design


def test_consent_version_rises_only_with_what_people_agree_to():
    study = study_with(Break())
    numbers = [open_study(study).consent_version]
    for settings in (
        {"texts": {"start": "Los"}},
        {"consent": CONSENT.changed(retention="kept")},
        {"texts": {"consent_recorded": "Ihr Gesicht."}},
    ):
        change(study, **settings)
        numbers.append(publish(study).consent_version)
    assert numbers == [1, 1, 2, 3]


def test_status_follows_the_buttons_and_publishing_leaves_it(owner):
    study, statuses = study_with(Break()), []
    for action in ("open", "pause", "publish", "resume", "close"):
        act(owner, study, "status", action)
        statuses.append(study.status)
    assert statuses == ["open", "paused", "paused", "open", "closed"]


def test_copy_is_a_draft_with_the_design_and_no_codes(owner):
    study = study_with(Break())
    open_study(study)
    Study.objects.update(completion_code="C1")
    act(owner, study, "manage", "copy")
    copy = Study.objects.exclude(pk=study.pk).get()
    assert (copy.draft, copy.status, copy.completion_code) == (study.draft, "draft", "")


def test_study_with_participants_data_cannot_be_deleted(owner):
    study = study_with(Break())
    create_session(study, open_study(study), kind="participant")
    assert "Withdraw each of them first" in act(owner, study, "manage", "delete").text
    study.sessions.update(kind="simulated")
    create_session(study, study.current_version, kind="participant", status="screened_out")
    act(owner, study, "manage", "delete")
    assert not Study.objects.exists()


def test_demo_is_made_once_and_open():
    study = ensure_demo_study()
    assert (study.slug, study.status, ensure_demo_study()) == ("demo", "open", study)
