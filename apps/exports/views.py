"""The export pages and their downloads."""

from django.http import Http404, HttpResponse, StreamingHttpResponse

from apps.exports.about import coverage
from apps.exports.formats import FORMATS, export_files, zip_stream
from apps.exports.participants import participant_table
from apps.exports.selection import select
from apps.results.changes import face_file
from apps.results.models import FaceFile, State
from apps.results.sample import Entry
from apps.results.views.base import log, results_view
from apps.studies.access import Scope
from apps.studies.downloads import attachment, csv_download


@results_view()
def study_exports(scope: Scope) -> HttpResponse:
    selection = select(scope.study)
    context = {
        "formats": FORMATS,
        "has_sessions": bool(selection.entries),
        "has_results": any(entry.result for entry in selection.entries),
        "coverage": coverage(selection),
        "changing": scope.study.reanalyses.filter(items__state=State.WAITING).exists(),
    }
    return scope.render("exports/study.html", "export", context)


@results_view()
def session_exports(scope: Scope, entry: Entry) -> HttpResponse:
    allowed = scope.membership.allows("faces")
    context = {
        "formats": FORMATS,
        "has_results": entry.result is not None,
        "entry": entry,
        "session": entry.session,
        "page_name": "export",
        "folder": face_file(entry.session, FaceFile.Kind.FOLDER) if allowed else None,
    }
    return scope.render("exports/session.html", "participants", context)


@results_view()
def download(scope: Scope, entry: Entry | None = None) -> StreamingHttpResponse:
    """The zip file of `?format=`, with recruiters' ids only if `?recruiter_ids=on`."""
    if (name := scope.request.GET.get("format", "csv")) not in FORMATS:
        raise Http404
    label, with_ids = entry.label if entry else None, scope.request.GET.get("recruiter_ids") == "on"
    selection = select(scope.study, label, recruiter_ids=with_ids)
    files = export_files(selection, name)
    log(scope, f"exported {name}", selection.subject)
    headers = attachment("-".join(filter(None, [scope.study.slug, label, name])) + ".zip")
    return StreamingHttpResponse(zip_stream(files), "application/zip", headers=headers)


@results_view()
def accuracy(scope: Scope) -> HttpResponse:
    """The export's participants.csv alone."""
    table = participant_table(selection := select(scope.study))
    log(scope, "exported accuracy", selection.subject)
    return csv_download(table, f"{scope.study.slug}-accuracy.csv")
