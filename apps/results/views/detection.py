"""Scores of eye-contact detection, the comparison of methods, and the study's detectors."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.text import slugify

from apps.results.detectors import MOST_SESSIONS, request_detector, request_evaluation
from apps.results.forms import DetectorForm, EvaluationForm
from apps.results.models import Reanalysis, State
from apps.results.pages.detection import evaluation_panels, score_panels
from apps.results.sample import Sample, study_sample
from apps.results.views.base import (
    log,
    require_changer,
    results_view,
    sample_of,
    still,
    study_page,
)
from apps.studies.access import Scope
from apps.studies.downloads import attachment
from apps.teams.access import researcher
from worker.errors import InputError


@results_view("GET", "POST")
def detection(scope: Scope) -> HttpResponse:
    sample, posted = sample_of(scope), scope.posted
    action = posted.get("action") if posted is not None else None
    comparing = EvaluationForm(
        researcher(scope.request), scope.study, posted if action == "evaluate" else None
    )
    training = DetectorForm(posted if action == "train" else None)
    if posted is not None:
        require_changer(scope)
        if _start(scope, sample, comparing if action == "evaluate" else training):
            return redirect(scope.request.get_full_path())
    evaluation = scope.study.contact_evaluations.filter(simulated=sample.simulated).first()
    stored = scope.study.detectors.filter(simulated=sample.simulated).defer("data")
    detectors = list(stored.annotate(used=Count("results")).order_by("-pk"))
    waiting = [each for each in (evaluation, *detectors) if each and each.state == State.WAITING]
    return study_page(
        scope,
        sample,
        "detection",
        [*score_panels(sample), *evaluation_panels(evaluation)],
        template="detection",
        evaluation=evaluation,
        detectors=detectors,
        waiting=waiting,
        comparing=comparing,
        training=training,
        most_sessions=MOST_SESSIONS,
        missing="prompted or imported looks to be scored on",
    )


def _start(scope: Scope, sample: Sample, form: EvaluationForm | DetectorForm) -> bool:
    if not form.is_valid():
        return False
    try:
        if isinstance(form, DetectorForm):
            request_detector(sample, **form.cleaned_data)
            log(scope, "trained a detector", form.cleaned_data["name"])
        else:
            others = form.cleaned_data["others"]
            request_evaluation(sample, [study_sample(other, sample.simulated) for other in others])
            log(scope, "compared eye-contact methods", ", ".join(other.slug for other in others))
    except InputError as error:
        form.add_error(None, str(error))
    return not form.errors


@results_view()
def pending(scope: Scope) -> HttpResponse:
    kinds = (scope.study.detectors, scope.study.contact_evaluations)
    return still(any(kind.filter(state=State.WAITING).exists() for kind in kinds))


@results_view()
def detector_file(scope: Scope, detector_id: int) -> HttpResponse:
    """For `studyplatform analyse --detector`."""
    detector = get_object_or_404(scope.study.detectors, pk=detector_id, state=State.DONE)
    log(scope, "exported a detector", detector.name)
    headers = attachment(f"{slugify(detector.name) or 'detector'}.json")
    return HttpResponse(bytes(detector.data or b""), "application/json", headers=headers)


@results_view("POST")
def delete_detector(scope: Scope, detector_id: int) -> HttpResponse:
    require_changer(scope)
    detector = get_object_or_404(scope.study.detectors, pk=detector_id)
    # Deleting it would also drop a reanalysis, in any study, that is waiting to use it.
    awaited = Reanalysis.objects.filter(detector=detector, items__state=State.WAITING)
    if detector.results.exists() or awaited.exists():
        messages.error(scope.request, "Results use that detector. First analyse them without it.")
    else:
        detector.delete()
        log(scope, "deleted a detector", detector.name)
    query = "?simulated=1" * detector.simulated
    return redirect(reverse("results:detection", args=[scope.study.slug]) + query)
