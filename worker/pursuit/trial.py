"""One pursuit trial's frames, and each method's selection in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worker.arrays import Floats, Ints, Pixels
from worker.errors import InputError
from worker.gaze import GazeTrack
from worker.metrics.angles import USUAL_DISTANCE_MM
from worker.pursuit import published
from worker.pursuit.belief import Belief
from worker.pursuit.flow import Flow, eye_flow
from worker.pursuit.observation import Observation, observe
from worker.pursuit.records import Selection, Source
from worker.pursuit.sequential import Decision, Evidence
from worker.pursuit.settings import PursuitSettings
from worker.recording import ObjectPath, Recording, Screen, Trial
from worker.signals import Patches, Signals

Objects = Mapping[str, ObjectPath]
UNSEEN = Selection(selection_note="The eyes were not seen for long enough.")
MIRRORED = "The camera mirrors its picture, which was allowed for."
LAG_ASSUMED = "The lag was assumed, and another lag would point to a neighbouring object."
GAZE_ONLY = "From gaze alone: the eye patches were deleted."


@dataclass(frozen=True)
class TrialFrames:
    """The frames of a trial that count, which leaves out its first second."""

    start_ms: float
    end_ms: float
    gaze: GazeTrack
    signals: Signals
    patches: Pixels | None
    """None once they have been deleted."""
    screen: Screen
    distance_mm: float
    settings: PursuitSettings

    @cached_property
    def observation(self) -> Observation | None:
        """The default method's input."""
        if not len(self.signals):
            return None
        return observe(
            self.gaze,
            self.signals,
            self.patches,
            self.screen,
            self.distance_mm,
            self.start_ms,
            self.end_ms,
        )

    @cached_property
    def flow(self) -> Flow:
        """The published method's flow."""
        if self.patches is None:
            raise InputError("The published method needs the eye patches, which were deleted.")
        return eye_flow(self.signals, self.patches, self.settings)

    @cached_property
    def window_ends_ms(self) -> Floats:
        """Where the published method's windows end."""
        return published.window_ends(self.gaze.time_ms, self.start_ms, self.settings)

    def detections(self, objects: Objects) -> dict[Source, Ints]:
        """The published method's object in each window."""
        paths, ends_ms, settings = list(objects.values()), self.window_ends_ms, self.settings
        gaze = published.detect_by_gaze(
            self.gaze.time_ms,
            self.gaze.xy_px,
            paths,
            ends_ms,
            settings.window_ms,
            settings.correlation,
        )
        flow = published.detect_by_flow(self.flow, paths, ends_ms, settings)
        return {"joint": published.merge(gaze, flow), "gaze": gaze, "flow": flow}

    def evidence(self, objects: Objects, belief: Belief) -> Evidence | None:
        """The default method's evidence, or None where the eyes were hardly seen."""
        if self.observation is None:
            return None
        return Evidence(self.observation, list(objects.values()), belief, self.settings.window_ms)


def trial_frames(
    recording: Recording,
    trial: Trial,
    gaze: GazeTrack,
    signals: Signals,
    patches: Patches | None,
    settings: PursuitSettings,
) -> TrialFrames:
    """Cut one trial out of rows that belong together."""
    start_ms = trial.start_ms + settings.skip_ms
    rows = slice(*np.searchsorted(signals.time_ms, [start_ms, trial.end_ms]).tolist())
    gaze = gaze.between(start_ms, trial.end_ms)
    # The first few frames only: a decision must not depend on later ones.
    distances_mm = gaze.eye_mm[gaze.face, 2][:5]
    seen_mm = float(np.median(distances_mm)) if len(distances_mm) else USUAL_DISTANCE_MM
    return TrialFrames(
        start_ms,
        trial.end_ms,
        gaze,
        signals.take(rows),
        None if patches is None else patches[rows],
        trial.screen or recording.screen,
        recording.distance_mm or seen_mm,
        settings,
    )


def select_published(frames: TrialFrames, objects: Objects) -> Selection:
    """The first object with enough votes."""
    if frames.gaze.face.sum() < published.MIN_SAMPLES:
        return UNSEEN
    joint = frames.detections(objects)["joint"]
    window = published.deciding_window(joint, frames.settings.votes)
    if window is None:
        return Selection()
    response_ms = float(frames.window_ends_ms[window] - frames.start_ms)
    return Selection(list(objects)[joint[window]], response_ms)


def select_default(
    frames: TrialFrames, objects: Objects, belief: Belief
) -> tuple[Selection, Decision | None]:
    """The first object that is sure enough, and the decision to learn from."""
    evidence = frames.evidence(objects, belief)
    if evidence is None:
        return UNSEEN, None
    decision = evidence.decide(frames.end_ms, "gaze" if frames.patches is None else "joint")
    if decision is None:
        if evidence.following is None:
            return UNSEEN, None
        return Selection(confidence=1 - evidence.following), None
    note = None
    if decision.mirrored:
        note = MIRRORED
    elif decision.hangs_on_lag and belief.measured_lag() is None:
        note = LAG_ASSUMED
    elif frames.patches is None:
        note = GAZE_ONLY
    response_ms = decision.at_ms - frames.start_ms
    selection = Selection(list(objects)[decision.index], response_ms, decision.confidence, note)
    return selection, decision
