"""A study's dashboards."""

from collections import Counter
from typing import Any

from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import render

from apps.participants.limits import lack_of_room
from apps.participants.models import Session
from apps.participants.sessions import LABEL_PREFIXES
from apps.results.pages.attention import attention_panels
from apps.results.pages.overview import overview_panels, with_place
from apps.results.pages.pursuit import competitor_panels, pursuit_panels
from apps.results.pages.stimuli import shown_stimuli, stimulus_panels
from apps.results.views.base import results_view, sample_of, study_page
from apps.studies.access import Scope

MOST_LIVE_ROWS = 25


@results_view()
def overview(scope: Scope) -> HttpResponse:
    sample = sample_of(scope)
    statuses = Counter(entry.session.status for entry in sample.members)
    counts = {"finished": statuses[Session.Status.FINISHED]}
    # Its label is all that a withdrawal keeps of a session's kind.
    simulated = Q(label__startswith=LABEL_PREFIXES[Session.Kind.SIMULATED])
    withdrawals = scope.study.withdrawals.filter(simulated if sample.simulated else ~simulated)
    counts["withdrawn"] = withdrawals.count()
    sections = overview_panels(sample)
    context = counts | _present(scope) | {"lack_of_room": lack_of_room(scope.study.pk)}
    return study_page(scope, sample, "study", sections, template="overview", **context)


@results_view()
def live(scope: Scope) -> HttpResponse:
    """The part of the overview that keeps itself up to date."""
    return render(scope.request, "results/live.html", {"study": scope.study, **_present(scope)})


def _present(scope: Scope) -> dict[str, Any]:
    present = scope.study.sessions.in_results().present().exclude(kind=Session.Kind.UPLOADED)
    rows, count = list(with_place(present)[:MOST_LIVE_ROWS]), present.count()
    return {"present": rows, "present_count": count, "present_more": count - len(rows)}


@results_view()
def pursuit(scope: Scope) -> HttpResponse:
    sample = sample_of(scope)
    return study_page(scope, sample, "pursuit", pursuit_panels(sample), missing="a pursuit trial")


@results_view()
def competitors(scope: Scope) -> HttpResponse:
    sample, missing = sample_of(scope), "a pursuit trial with a known target"
    return study_page(scope, sample, "competitors", competitor_panels(sample), missing=missing)


@results_view()
def attention(scope: Scope) -> HttpResponse:
    sample, missing = sample_of(scope), "an attention or eye-contact trial"
    return study_page(scope, sample, "attention", attention_panels(sample), missing=missing)


@results_view()
def stimuli(scope: Scope) -> HttpResponse:
    """One stimulus at a time, so that a study with hundreds opens as fast."""
    sample = sample_of(scope)
    shown = {stimulus["key"]: stimulus for stimulus in shown_stimuli(sample)}
    key = scope.request.GET.get("stimulus") or next(iter(shown), None)
    if key and key not in shown:
        raise Http404
    return study_page(
        scope,
        sample,
        "stimuli",
        stimulus_panels(sample, shown[key]) if key else (),
        template="stimuli",
        stimuli=shown.values(),
        chosen=key,
        missing="been shown an image, a video or a text",
    )
