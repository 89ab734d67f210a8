"""A study's link: the device check, consent, and the start of a session."""

from typing import Any, get_args

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from pydantic import ValidationError

from apps.participants.cookies import hand_over, last_started
from apps.participants.device import Device, ScreenOutReason
from apps.participants.limits import joins_too_often, lack_of_room
from apps.participants.models import Session
from apps.participants.sessions import create_session, earlier_session, enrol, turn_away
from apps.participants.views.pages import last_page, notice, page, public_design
from apps.studies.access import study_scope
from apps.studies.admission import Arrival, NotAdmittedError, check_open, identify
from apps.studies.design import Design
from apps.studies.models import Study, StudyVersion
from apps.studies.plan import expected_minutes
from apps.studies.texts import texts_with

REFUSALS = {"full": "full", "link_needed": "link_invalid", "link_used": "link_used"}
RETENTION_TEXTS = {"analysed": "consent_kept_until_analysed", "days": "consent_kept_days"}


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, slug: str) -> HttpResponse:
    """Opening the link stores nothing, so a mail scanner uses up neither a place nor a link."""
    study = get_object_or_404(Study.objects.select_related("current_version"), slug=slug)
    try:
        arrival = identify(study, request.GET)
        if earlier := earlier_session(study, arrival):
            return _return_to(request, earlier)
        return _admit(request, study, arrival)
    except NotAdmittedError as error:
        text = REFUSALS.get(error.reason, "not_open")
        resume = _unfinished(request, study)
        return notice(
            request, public_design(study), "unavailable_heading", text, 403, resume=resume
        )


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def preview(request: HttpRequest, slug: str) -> HttpResponse:
    """The draft as a participant meets it."""
    study = study_scope(request, slug, "member").study
    design = study.draft
    if request.method != "POST":
        return _consent_page(request, design, preview=True)
    if (reason := request.POST.get("screen_out")) in get_args(ScreenOutReason):
        return notice(request, design, "screened_out_heading", f"device_{reason}", preview=True)
    if (device := _agreed_on(request)) is None:
        return notice(request, design, "declined_heading", "declined", preview=True)
    # Each preview gets the next order, so that a researcher sees every condition in turn.
    kind = Session.Kind.PREVIEW
    turn = Session.objects.filter(study=study, kind=kind).count()
    session = create_session(study, None, kind=kind, order_index=turn, device=device.model_dump())
    return _start(request, session)


def _admit(request: HttpRequest, study: Study, arrival: Arrival) -> HttpResponse:
    check_open(study, arrival)
    version = study.current_version
    assert version is not None
    design = version.design
    if request.method != "POST":
        return _consent_page(request, design, version=version, resume=_unfinished(request, study))
    reason, device = request.POST.get("screen_out"), _agreed_on(request)
    if device is None and reason not in get_args(ScreenOutReason):
        return notice(request, design, "declined_heading", "declined")
    if joins_too_often(study.pk, request.META.get("REMOTE_ADDR", "")):
        return notice(request, design, "unavailable_heading", "busy", 429)
    if device is None:
        return last_page(request, turn_away(study, arrival, reason), design)  # type: ignore[arg-type]
    if request.POST.get("consent_version") != str(version.consent_version):
        return _consent_page(request, design, version=version, changed=True)
    if lack_of_room(study.pk):
        return notice(request, design, "unavailable_heading", "not_open", 503)
    return _start(request, _new_session(request, study, version, arrival, device))


def _new_session(
    request: HttpRequest, study: Study, version: StudyVersion, arrival: Arrival, device: Device
) -> Session:
    if "simulated" in request.POST:
        # The load test says what it is, so that its sessions never pass for people's.
        kind = Session.Kind.SIMULATED
        return create_session(study, version, kind=kind, device=device.model_dump())
    return enrol(study, version, arrival, device)


def _agreed_on(request: HttpRequest) -> Device | None:
    """The device of someone who ticked the box and agreed; None for any other answer."""
    if "decline" in request.POST or request.POST.get("consent") != "yes":
        return None
    try:
        return Device.model_validate_json(request.POST.get("device", ""))
    except ValidationError:
        return Device()


def _consent_page(request: HttpRequest, design: Design, **context: Any) -> HttpResponse:
    texts, consent = texts_with(design.texts), design.consent
    kept = texts[RETENTION_TEXTS.get(consent.retention or "", "consent_kept_until_deleted")]
    return page(
        request,
        design,
        "consent",
        duration=texts["welcome_duration"].replace("{minutes}", str(expected_minutes(design))),
        kept=kept.replace("{days}", str(consent.retention_days)),
        rules=design.devices.model_dump(),
        **context,
    )


def _start(request: HttpRequest, session: Session) -> HttpResponse:
    response = redirect(session)
    hand_over(session, request, response)
    return response


def _return_to(request: HttpRequest, session: Session) -> HttpResponse:
    """A personal link is a secret and may resume anywhere. A recruiter's id is no secret."""
    if session.source == Session.Source.PERSONAL and session.status != Session.Status.FINISHED:
        return _start(request, session)
    if last_started(request) == session.key:
        return redirect(session)
    text = "link_used" if session.status == Session.Status.FINISHED else "other_browser"
    return notice(request, public_design(session.study), "unavailable_heading", text, 403)


def _unfinished(request: HttpRequest, study: Study) -> Session | None:
    """The session to offer by an open link. It is a choice, since a lab's computer is shared."""
    if study.recruiter != Study.Recruiter.OPEN or (key := last_started(request)) is None:
        return None
    under_way = (Session.Status.ACTIVE, Session.Status.ABANDONED)
    return Session.objects.filter(study=study, key=key, status__in=under_way).first()
