"""What the results pages share: who may open them, and how sections are shown or downloaded."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from apps.results.methods import recipes
from apps.results.panels import find_table
from apps.results.sample import Entry, Sample, entries_of, study_sample
from apps.studies.access import Scope, study_scope
from apps.studies.downloads import csv_download
from apps.teams.audit import record_access
from apps.teams.models import Permission
from worker.errors import InputError
from worker.reports.page import Section

View = Callable[..., HttpResponseBase]
STUDY_PAGES = {
    "study": "Summary",
    "pursuit": "Pursuit",
    "competitors": "Against competitors",
    "attention": "Attention",
    "stimuli": "Stimuli",
    "detection": "Eye-contact detection",
    "methods": "Methods",
}


def results_view(*methods: str, permission: Permission = "results") -> Callable[[View], View]:
    """A view that gets a `Scope` for request and slug, and an `Entry` for a session's label."""

    def decorate(view: View) -> View:
        @never_cache
        @login_required
        @require_http_methods(list(methods or ("GET", "HEAD")))
        @wraps(view)
        def scoped(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            scope = study_scope(request, slug, permission)
            if "label" in arguments:
                arguments["entry"] = find_entry(scope, arguments.pop("label"))
            try:
                return view(scope, **arguments)
            except InputError as error:
                messages.error(request, str(error))
                if entry := arguments.get("entry"):
                    return redirect("results:session", slug, entry.label)
                return redirect("results:sessions", slug)

        return scoped

    return decorate


def find_entry(scope: Scope, label: str) -> Entry:
    """404 for a preview, and for someone who was screened out or has withdrawn."""
    for entry in entries_of(scope.study, scope.study.sessions.in_results().filter(label=label)):
        return entry
    raise Http404


def require_changer(scope: Scope) -> None:
    """A change alters every colleague's figures, which the role for reading does not cover."""
    if not scope.membership.allows("design"):
        raise PermissionDenied("You need the Design role as well to change results.")


def log(scope: Scope, action: str, detail: str = "") -> None:
    record_access(scope.request.user, scope.study, action, detail)


def sample_of(scope: Scope) -> Sample:
    return study_sample(scope.study, "simulated" in scope.request.GET)


def still(waiting: bool) -> HttpResponse:
    """The answer to a page that polls for a job: nothing, or that it should load again."""
    return HttpResponse(status=204) if waiting else HttpResponseClientRefresh()


def sections_page(
    scope: Scope, template: str, tab: str, sections: Iterable[Section], context: dict[str, Any]
) -> HttpResponse:
    """The page, or with `?table=` one of its tables as CSV at full precision.

    `context` has the `subject` for the log and the `stem` of file names.
    """
    if wanted := scope.request.GET.get("table"):
        if (table := find_table(sections, wanted)) is None:
            raise Http404
        log(scope, "exported a table", f"{context['subject']}: {wanted}")
        return csv_download(table, f"{context['stem']}-{wanted}.csv")
    log(scope, "viewed results", context["subject"])
    return scope.render(f"results/{template}.html", tab, {"sections": list(sections)} | context)


def study_page(
    scope: Scope, sample: Sample, name: str, sections: Iterable[Section], **context: Any
) -> HttpResponse:
    """One of `STUDY_PAGES`, by the template that `context` names or else the plain one."""
    frame = {
        "sample": sample,
        "caption": sample.caption(),
        "recipes": recipes(sample.results),
        "pages": STUDY_PAGES,
        "page_name": name,
        "subject": STUDY_PAGES[name],
        "stem": scope.study.slug + "-simulated" * sample.simulated,
        "kind_query": "?simulated=1" if "simulated" in scope.request.GET else "",
    }
    return sections_page(
        scope, context.pop("template", "study"), "results", sections, frame | context
    )


def session_page(
    scope: Scope, entry: Entry, name: str, sections: Iterable[Section] = (), **context: Any
) -> HttpResponse:
    """One of a participant's pages."""
    marks = ["simulated"] * entry.simulated + ["left out of the study's figures"] * bool(
        entry.ground
    )
    frame = {
        "entry": entry,
        "session": entry.session,
        "caption": ", ".join([entry.label, *marks]),
        "page_name": name,
        "subject": entry.label,
        "stem": f"{scope.study.slug}-{entry.label}",
    }
    return sections_page(scope, name, "participants", sections, frame | context)
