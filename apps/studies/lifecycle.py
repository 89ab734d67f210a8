"""Making, opening, pausing and closing a study."""

import secrets

from django.db import transaction
from django.utils.text import slugify

from apps.jobs.queue import enqueue
from apps.stimuli.models import Stimulus
from apps.stimuli.storing import delete_files
from apps.studies.checks import find_problems
from apps.studies.design import Design
from apps.studies.models import Study, StudyVersion
from apps.teams.audit import record_access
from apps.teams.models import Team, User
from worker.errors import InputError


@transaction.atomic
def create_study(team: Team, name: str, design: Design, slug: str | None = None) -> Study:
    """A draft. Its slug is also its open link, so it ends in characters that nobody can guess."""
    stem = slugify(name)[:24].strip("-_") or "study"
    study = Study.objects.create(
        team=team,
        name=name,
        slug=slug or f"{stem}-{secrets.token_hex(4)}",
        draft_json=design.model_dump(mode="json"),
    )
    files = [media.file for media in design.stimuli]
    study.stimuli.set(Stimulus.objects.filter(team=team, pk__in=files))
    return study


@transaction.atomic
def open_study(study: Study, user: User | None = None) -> StudyVersion:
    """Freeze the draft, unless it is the current version already, and let participants in."""
    version = publish(study, user)
    set_status(study, Study.Status.OPEN)
    return version


@transaction.atomic
def publish(study: Study, user: User | None = None) -> StudyVersion:
    """Make the draft the version that new participants get. Sessions under way keep their own."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    design, current = study.draft, study.current_version
    if problems := find_problems(design):
        raise InputError(f"The study is not ready. {problems[0].text}")
    if current and current.design == design:
        return current
    number, consent_version = 1, 1
    if current:
        number = current.number + 1
        consent_version = current.consent_version + (_agreed(current.design) != _agreed(design))
    study.current_version = study.versions.create(
        number=number,
        consent_version=consent_version,
        design_json=study.draft_json,
        created_by=user,
    )
    study.save(update_fields=["current_version", "updated_at"])
    return study.current_version


def set_status(study: Study, status: Study.Status) -> None:
    """Pause, close or resume. Sessions under way may always finish."""
    if study.current_version_id is None or status == Study.Status.DRAFT:
        raise InputError("Open the study first.")
    study.status = status
    study.save(update_fields=["status", "updated_at"])


@transaction.atomic
def delete_study(study: Study, user: User) -> None:
    """Delete a study that holds nobody's data, with the stimuli that no other study shows."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    # Those who were screened out gave no data, and have no page on which to withdraw them.
    if study.sessions.in_results().exclude(kind="simulated").exists():
        raise InputError(
            "The study has participants' data. Withdraw each of them first, under Participants."
        )
    record_access(user, study, "deleted the study", study.name)
    for session in study.sessions.all():
        enqueue("apps.participants.storage.delete_folder", session.prefix)
    files = list(study.stimuli.values_list("pk", flat=True))
    study.delete()
    delete_files(Stimulus.objects.filter(pk__in=files, studies=None))


def _agreed(design: Design) -> object:
    wording = {key: text for key, text in design.texts.items() if key.startswith("consent_")}
    return design.consent, wording
