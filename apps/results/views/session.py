"""One participant's results, trial by trial, and what a researcher decides about them."""

from collections.abc import Iterator
from dataclasses import replace

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect

from apps.participants.withdrawal import withdraw
from apps.results import changes
from apps.results.forms import DecisionForm
from apps.results.methods import recipes
from apps.results.models import Decision
from apps.results.pages.session import attempt_notes, facts_of, record_sections
from apps.results.pipeline.inputs import load_recording
from apps.results.pipeline.stored import load_analysis
from apps.results.sample import Entry
from apps.results.showings import staging_of
from apps.results.views.base import log, require_changer, results_view, session_page, still
from apps.studies.access import Scope
from apps.teams.access import researcher
from worker.reports.headlines import headlines
from worker.reports.page import Section
from worker.reports.report import report_sections, trial_section

PAGE_TRIALS = 8
FIRST_SECTIONS = {"Pursuit trials": -3, "Attention": -2, "Areas of interest": -1}


@results_view("GET", "POST")
def summary(scope: Scope, entry: Entry) -> HttpResponse:
    form = DecisionForm(scope.posted)
    if scope.posted is not None:
        require_changer(scope)
    if form.is_valid():
        exclude, reason = form.cleaned_data["choice"] == "exclude", form.cleaned_data["reason"]
        changes.decide(entry.session, researcher(scope.request), exclude=exclude, reason=reason)
        log(scope, "excluded" if exclude else "kept", f"{entry.label}: {reason}")
        return redirect("results:session", scope.study.slug, entry.label)
    headline, *sections = _report(entry)
    return session_page(
        scope,
        entry,
        "session",
        [*sections, *record_sections(entry.session)],
        headline=headline,
        facts=facts_of(entry.session),
        recipes=recipes([entry.result] if entry.result else []),
        form=form,
    )


def _report(entry: Entry) -> Iterator[Section]:
    """The summary, then the sections of report.html, with the outcomes before their quality."""
    if entry.result is None:
        yield Section("Summary")
        return
    recording, analysis = load_recording(entry.session), load_analysis(entry.result)
    headline, *rest = report_sections(recording, analysis, brief=True)
    prompted = staging_of(entry.session, recording).prompted
    yield replace(headline, facts=list(headlines(analysis, prompted)))
    yield from sorted(rest, key=lambda section: FIRST_SECTIONS.get(section.heading, 0))


@results_view()
def pending(scope: Scope, entry: Entry) -> HttpResponse:
    return still(entry.result is None and entry.ground in ("running", "waiting"))


@results_view()
def trials(scope: Scope, entry: Entry) -> HttpResponse:
    """The plots of a few trials of one task, round `?trial=` if that is given."""
    if entry.result is None:
        return session_page(scope, entry, "trials")
    recording, analysis = load_recording(entry.session), load_analysis(entry.result)
    shown = {trial.id for trial in recording.trials}
    tasks = {t: task for t, task in analysis.trials["trial", "task"].iter_rows() if t in shown}
    present = list(dict.fromkeys(tasks.values()))
    chosen = scope.request.GET.get("trial", "")
    preferred = (tasks.get(chosen), scope.request.GET.get("task"), "pursuit", "eye_contact")
    task = next((each for each in (*preferred, *present) if each in present), None)
    ids = [trial for trial in tasks if tasks[trial] == task]
    number = ids.index(chosen) // PAGE_TRIALS + 1 if chosen in ids else 1
    page = Paginator(ids, PAGE_TRIALS).get_page(scope.request.GET.get("page", number))
    notes = attempt_notes(entry.session)
    plots = {
        trial: replace(trial_section(recording, analysis, trial), notes=notes.get(trial, ()))
        for trial in page
    }
    pills = [(each, each.replace("_", " ").capitalize()) for each in present]
    context = {"plots": plots.items(), "page": page, "tasks": pills, "task": task, "chosen": chosen}
    return session_page(scope, entry, "trials", (), **context)


@results_view("POST")
def undo_decision(scope: Scope, entry: Entry) -> HttpResponse:
    require_changer(scope)
    Decision.objects.filter(session=entry.session).delete()
    log(scope, "undid a decision", entry.label)
    return redirect("results:session", scope.study.slug, entry.label)


@results_view("POST")
def delete_video(scope: Scope, entry: Entry) -> HttpResponse:
    require_changer(scope)
    changes.delete_video(entry.session)
    log(scope, "deleted video", entry.label)
    messages.success(scope.request, "The video and the pictures of the eyes are deleted.")
    return redirect("results:session", scope.study.slug, entry.label)


@results_view("POST")
def erase(scope: Scope, entry: Entry) -> HttpResponse:
    """For someone who asks the researcher, not their own link, to be withdrawn."""
    require_changer(scope)
    withdraw(entry.session)
    log(scope, "withdrew a participant", entry.label)
    messages.success(scope.request, f"Everything about {entry.label} is deleted.")
    return redirect("results:sessions", scope.study.slug)
