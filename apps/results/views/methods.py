"""The methods paragraph, and analysing again."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from apps.participants.models import Session
from apps.results.forms import ReanalysisForm
from apps.results.methods import methods_text
from apps.results.models import State
from apps.results.pipeline.reanalysis import request_reanalysis
from apps.results.views.base import (
    find_entry,
    log,
    require_changer,
    results_view,
    sample_of,
    study_page,
)
from apps.studies.access import Scope
from apps.teams.access import researcher

MOST_REASONS = 50


@results_view()
def methods(scope: Scope) -> HttpResponse:
    sample = sample_of(scope)
    text = methods_text(sample)
    return study_page(
        scope, sample, "methods", (), template="methods", text=text, **_progress(scope)
    )


@results_view()
def progress(scope: Scope) -> HttpResponse:
    """How far the latest reanalysis has come. When it ends, the page round it is out of date."""
    context = _progress(scope)
    if not (context["reanalysis"] and context["reanalysis"].waiting):
        return HttpResponseClientRefresh()
    return render(scope.request, "results/progress.html", {"study": scope.study, **context})


def _progress(scope: Scope) -> dict[str, Any]:
    counts = {state.value: Count("items", filter=Q(items__state=state)) for state in State}
    latest = scope.study.reanalyses.annotate(total=Count("items"), **counts).order_by("-pk").first()
    if latest is None:
        return {"reanalysis": None}
    refused = latest.items.filter(state=State.FAILED).values_list("session__label", "reason")
    return {"reanalysis": latest, "refused": refused.order_by("session")[:MOST_REASONS]}


@results_view("GET", "POST")
def reanalyse(scope: Scope) -> HttpResponse:
    """For every session that has ended, left out or not, or for `?participant=`."""
    require_changer(scope)
    label = scope.request.GET.get("participant")
    entries = [find_entry(scope, label)] if label else sample_of(scope).members
    sessions = [e.session for e in entries if e.session.status != Session.Status.ACTIVE]
    form = ReanalysisForm(scope.study, scope.posted, scope.request.GET.get("detector"))
    if sessions and form.is_valid():
        user, detector = researcher(scope.request), form.cleaned_data.get("detector")
        request_reanalysis(scope.study, sessions, form.result.analysis, user, detector)
        log(scope, "analysed again", label or f"{len(sessions)} sessions")
        query = {"simulated": 1} if entries[0].simulated else None
        return redirect(reverse("results:methods", args=[scope.study.slug], query=query))
    context = {
        "form": form,
        "groups": form.section.fields_of(form, "detector"),
        "label": label,
        "count": len(sessions),
        "unfilmed": sum(session.faces_deleted_at is not None for session in sessions),
    }
    return scope.render("results/reanalyse.html", "results", context)
