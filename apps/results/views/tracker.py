"""An eye tracker beside the webcam."""

from django.http import HttpResponse
from django.shortcuts import redirect

from apps.results.changes import attach_tracker, correct_offset, remove_tracker
from apps.results.forms import OffsetForm, TrackerForm
from apps.results.models import State, TrackerFile
from apps.results.panels import thaw
from apps.results.sample import Entry
from apps.results.views.base import log, require_changer, results_view, session_page, still
from apps.studies.access import Scope


@results_view("GET", "POST")
def tracker(scope: Scope, entry: Entry) -> HttpResponse:
    stored = TrackerFile.objects.filter(session=entry.session).first()
    uploading, correcting = TrackerForm(), OffsetForm(stored)
    if scope.posted is not None:
        require_changer(scope)
        action = scope.posted.get("action")
        if action == "upload" and entry.result:
            uploading = TrackerForm(scope.posted, scope.request.FILES)
        elif action == "correct" and stored:
            correcting = OffsetForm(stored, scope.posted)
        if uploading.is_valid():
            attach_tracker(entry.session, uploading.cleaned_data["file"], uploading.screen_px)
            log(scope, "uploaded a tracker file", entry.label)
        elif stored and (correcting.is_valid() or action == "reset"):
            offset_ms = None if action == "reset" else correcting.cleaned_data["offset_ms"]
            correct_offset(stored, offset_ms)
            chosen = "as found" if offset_ms is None else offset_ms
            log(scope, "set a tracker's offset", f"{entry.label}: {chosen}")
        elif action == "remove":
            remove_tracker(entry.session)
            log(scope, "removed a tracker file", entry.label)
        if not (uploading.errors or correcting.errors):
            return redirect("results:tracker", scope.study.slug, entry.label)
    frozen = stored.comparison if stored and stored.state == State.DONE else None
    context = {"stored": stored, "uploading": uploading, "correcting": correcting}
    return session_page(scope, entry, "tracker", [thaw(each) for each in frozen or ()], **context)


@results_view()
def pending(scope: Scope, entry: Entry) -> HttpResponse:
    return still(TrackerFile.objects.filter(session=entry.session, state=State.WAITING).exists())
