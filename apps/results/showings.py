"""Which stimulus each trial showed, and where on the stimulus area it lay."""

import hashlib
from dataclasses import dataclass

import numpy as np

from apps.participants.models import Session
from apps.stimuli.schema import Media
from apps.studies.steps import AttentionStep, EyeContactStep, PursuitStep, Step
from worker.arrays import Floats
from worker.recording import Recording, Trial


@dataclass(frozen=True)
class Showing:
    """A stimulus in one trial."""

    name: str
    box_px: tuple[float, float, float, float]
    """Left, top, width and height."""
    media: Media | None
    """None in an uploaded recording, which names its stimuli but does not bring them."""

    @property
    def key(self) -> str:
        """The same wherever this picture was shown with these areas."""
        identity = self.media.model_dump_json() if self.media else self.name
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    def fractions(self, xy_px: Floats) -> Floats:
        """(n, 2) points as fractions of the stimulus, from its top left."""
        return np.asarray((xy_px - np.array(self.box_px[:2])) / self.box_px[2:])


@dataclass(frozen=True)
class Staging:
    """What a session's plan adds to its recording, by trial. An upload has no steps."""

    steps: dict[str, Step]
    showings: dict[str, Showing]
    prompted: list[str]
    """The trials in which the participant was told where to look."""

    def hides_competitors(self, trial: str) -> bool:
        step = self.steps.get(trial)
        return isinstance(step, PursuitStep) and not step.show_competitors


def moved_trials(session: Session) -> list[str]:
    """The trials whose stimulus did not stay in its place."""
    shown = session.attempts.kept().filter(task="eye_contact")
    return [attempt.trial for attempt in shown if attempt.stimulus_moved]


def staging_of(session: Session, recording: Recording) -> Staging:
    """The step and the stimulus of each of the recording's trials."""
    steps, showings = {}, {}
    for trial, index, box in session.attempts.kept().values_list(
        "trial", "step", "drawing__media_box"
    ):
        steps[trial] = step = session.plan.steps[index]
        if isinstance(step, AttentionStep) and box and min(box[2:]) > 0:
            showings[trial] = Showing(step.stimulus.name, tuple(box), step.stimulus)
    for shown in recording.trials:
        if shown.areas and shown.id not in steps:
            screen = shown.screen or recording.screen
            whole = (0, 0, screen.width_px, screen.height_px)
            showings[shown.id] = Showing(shown.areas[0].media, whole, None)
    prompted = [t.id for t in recording.trials if _is_prompted(t, steps.get(t.id), recording)]
    return Staging(steps, showings, prompted)


def _is_prompted(trial: Trial, step: Step | None, recording: Recording) -> bool:
    """All that a folder keeps of cues is their labels. A trial with a stimulus had no cues."""
    if step is not None:
        return isinstance(step, EyeContactStep)
    labels = recording.labels if trial.task == "eye_contact" and not trial.areas else ()
    return any(trial.start_ms < label.end_ms and label.start_ms < trial.end_ms for label in labels)
