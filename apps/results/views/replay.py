"""The replay, and the two files that show the participant's face."""

from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from apps.results.changes import face_file, request_face_file
from apps.results.models import FaceFile, State
from apps.results.pipeline.inputs import load_recording
from apps.results.pipeline.stored import load_analysis
from apps.results.replay import replay_data
from apps.results.sample import Entry
from apps.results.views.base import log, results_view, session_page, still
from apps.stimuli.serving import ranged_response
from apps.studies.access import Scope
from apps.studies.downloads import attachment

Kind = FaceFile.Kind


@results_view()
def replay(scope: Scope, entry: Entry) -> HttpResponse:
    session, data = entry.session, None
    if entry.result:
        data = replay_data(session, load_recording(session), load_analysis(entry.result))
    film = face_file(session, Kind.FILM) if scope.membership.allows("faces") else None
    return session_page(scope, entry, "replay", (), data=data, film=film)


@results_view("POST", permission="faces")
def prepare(scope: Scope, entry: Entry, kind: str) -> HttpResponse:
    request_face_file(entry.session, kind)
    page = "results:replay" if kind == Kind.FILM else "exports:session"
    return redirect(page, scope.study.slug, entry.label)


@results_view(permission="faces")
def pending(scope: Scope, entry: Entry, kind: str) -> HttpResponse:
    stored = face_file(entry.session, kind)
    return still(stored is not None and stored.state == State.WAITING)


@results_view(permission="faces")
def download(scope: Scope, entry: Entry, kind: str) -> HttpResponseBase:
    stored = face_file(entry.session, kind)
    if stored is None or stored.state != State.DONE:
        raise Http404
    action, content_type = "viewed video", "video/webm"
    if kind == Kind.FOLDER:
        action, content_type = "exported video", "application/zip"
    log(scope, action, entry.label)
    size = default_storage.size(stored.path)
    response = ranged_response(scope.request, stored.path, size, content_type)
    if kind == Kind.FOLDER:
        for name, value in attachment(f"{scope.study.slug}-{entry.label}-recording.zip").items():
            response[name] = value
    return response
