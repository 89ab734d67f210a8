"""The forms of the results pages."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.template.defaultfilters import filesizeformat

from apps.participants.limits import lack_of_room
from apps.results.models import State, StudyDetector, TrackerFile
from apps.studies.design import Design
from apps.studies.models import Study
from apps.studies.schema_form import SchemaForm
from apps.studies.sections import sections
from apps.teams.models import User
from worker.settings import AnalysisSettings

MOST_TRACKER_BYTES = 1 << 30
MOST_OTHER_STUDIES = 3
LONGEST_OFFSET_MS = 1e13
"""Some trackers count from 1970."""


class DecisionForm(forms.Form):
    choice = forms.ChoiceField(choices=[("exclude", "exclude"), ("keep", "keep")])
    reason = forms.CharField(max_length=300, label="Reason")


class ReanalysisForm(SchemaForm[Design]):
    """The design's page of analysis settings, starting from those last used, and a detector."""

    def __init__(self, study: Study, data: QueryDict | None, detector_id: str | None) -> None:
        latest, version = study.reanalyses.first(), study.current_version
        settings = (version.design if version else study.draft).analysis
        if latest:
            settings = AnalysisSettings.model_validate(latest.settings)
        self.section = sections()["analysis"]
        super().__init__(Design(analysis=settings), data, self.section.names, self.section.tweaks)
        # A detector stays in its team, so that only those who may read its results can apply it.
        trained = StudyDetector.objects.filter(study__team=study.team_id, state=State.DONE)
        field = DetectorField(
            trained.select_related("study").defer("data"),
            required=False,
            label="Eye-contact detector",
            empty_label="None: fit to each participant",
            initial=detector_id or (latest and latest.detector_id),
        )
        self.fields["detector"] = field


class DetectorField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: StudyDetector) -> str:
        return f"{obj.name} ({obj.study.name}{', simulated' * obj.simulated})"


class DetectorForm(forms.Form):
    name = forms.CharField(max_length=100, label="Name")
    teacher = forms.ChoiceField(choices=StudyDetector.Teacher, label="It learns from")


class EvaluationForm(forms.Form):
    """Other studies come from the same team: its members can all read the outcome."""

    def __init__(self, user: User, study: Study, data: QueryDict | None) -> None:
        super().__init__(data)
        others = Study.objects.visible_to(user, "results").filter(team=study.team_id)
        self.fields["others"] = forms.ModelMultipleChoiceField(
            others.exclude(pk=study.pk).order_by("name"),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            label="Also train and score across",
        )

    def clean_others(self) -> list[Study]:
        chosen = self.cleaned_data["others"]
        if len(chosen) > MOST_OTHER_STUDIES:
            raise forms.ValidationError(f"Choose at most {MOST_OTHER_STUDIES} other studies.")
        return list(chosen)


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[bytes]"]:
        one = super().clean
        return [one(file, initial) for file in data or [None]]


class RecordingForm(forms.Form):
    recording = FilesField(
        label="Recording",
        help_text="A video alone, all the files of a recording folder, or a zip of that folder.",
    )
    own_id = forms.CharField(
        max_length=200,
        required=False,
        label="Your id for this person",
        help_text="Optional. Exports leave it out unless you ask for it.",
    )
    consented = forms.BooleanField(label="The person agreed to this use of their video")

    def __init__(self, study: Study, data: QueryDict | None, files: Any) -> None:
        super().__init__(data, files)
        self.study = study

    def clean(self) -> None:
        if cause := lack_of_room(self.study.pk):
            raise forms.ValidationError(cause)

    def clean_own_id(self) -> str:
        own_id: str = self.cleaned_data["own_id"]
        if own_id and (same := self.study.sessions.filter(external_id=own_id).first()):
            raise forms.ValidationError(f"{same.label} has that id. Give each recording its own.")
        return own_id


class TrackerForm(forms.Form):
    file = forms.FileField(
        label="Tracker file",
        help_text="A data export of Tobii Pro Lab or Studio, or a Pro SDK or 4C log, of this one "
        "session.",
    )
    screen = forms.RegexField(
        r"^[1-9]\d{2,4}\s*[xX×]\s*[1-9]\d{2,4}$",
        required=False,
        label="The tracker's screen (px)",
        help_text="Such as 1920x1080. Only if the file does not say, and it differs from the "
        "session's screen.",
        error_messages={"invalid": "Give the width and the height, as in 1920x1080."},
    )

    def clean_file(self) -> "UploadedFile[bytes]":
        file: UploadedFile[bytes] = self.cleaned_data["file"]
        if (file.size or 0) > MOST_TRACKER_BYTES:
            limit = filesizeformat(MOST_TRACKER_BYTES)
            raise forms.ValidationError(f"The file is over {limit}. Export fewer columns.")
        return file

    @property
    def screen_px(self) -> tuple[int, int] | None:
        width, _, height = self.cleaned_data["screen"].lower().replace("×", "x").partition("x")
        return (int(width), int(height)) if width else None


class OffsetForm(forms.Form):
    offset_ms = forms.FloatField(
        min_value=-LONGEST_OFFSET_MS,
        max_value=LONGEST_OFFSET_MS,
        label="Offset (ms)",
        help_text="The tracker's time less the video's. If the tracker's line moves after the "
        "webcam's, raise it.",
    )

    def __init__(self, stored: TrackerFile | None, data: QueryDict | None = None) -> None:
        super().__init__(data)
        if stored:
            found, corrected = (stored.alignment or {}).get("offset_ms"), stored.corrected_offset_ms
            self.initial["offset_ms"] = found if corrected is None else corrected
