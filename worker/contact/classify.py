"""Eye contact in every frame of a recording, by the default or the published method."""

from collections.abc import Sequence

import numpy as np

from worker.arrays import Floats, Ints
from worker.contact.detector import Classifier, Detector, estimator_name
from worker.contact.geometry import screen_evidence
from worker.contact.labels import frame_labels
from worker.contact.published import cluster_labels, plane_points, training_rows, usable_frames
from worker.contact.records import ContactResult, State
from worker.contact.settings import ContactSettings
from worker.contact.svm import fit_classifier
from worker.contact.timing import decide_over_time
from worker.gaze import Calibration, GazeTrack
from worker.recording import Recording
from worker.settings import AnalysisSettings

_POINTS = {"joint": "gaze and head pose", "gaze": "gaze only", "head": "head pose only"}


def classify_contact(
    recording: Recording,
    gaze: GazeTrack,
    calibrations: Sequence[Calibration],
    settings: AnalysisSettings,
    detector: Detector | None = None,
) -> ContactResult:
    """Judge every frame. A detector takes the place of what the method would fit itself."""
    published = settings.method == "published"
    note = None
    if not gaze.face.any():
        called, basis = np.full(len(gaze.time_ms), np.nan), "no face"
        note = "No face was found in any frame."
    elif detector:
        detector.require(estimator_name(settings), gaze.features.shape[1])
        called = _apply(detector.classifier, gaze)
        basis = f"a detector trained on {len(detector.participants)} participant(s)"
    elif published:
        called, note = _self_trained(gaze, settings.contact)
        basis = f"clusters of {_POINTS[settings.contact.variant]}"
    else:
        known = frame_labels(recording.labels if settings.calibration else (), gaze.time_ms, "fit")
        called = screen_evidence(recording, gaze, known, settings.contact.margin_deg)
        basis, note = _describe_default(recording, calibrations, known)
    if published:
        eye_contact = np.where(gaze.face, called > 0, 0.0)
        eye_contact[gaze.face & np.isnan(called)] = np.nan
    else:
        evidence = np.where(gaze.eyes_closed, np.nan, called)
        eye_contact = decide_over_time(gaze, evidence, settings.contact)
    return ContactResult(gaze.time_ms, _states(gaze, eye_contact), eye_contact, basis, note)


def _describe_default(
    recording: Recording, calibrations: Sequence[Calibration], known: Floats
) -> tuple[str, str | None]:
    assumed = recording.screen.size_assumed
    basis = ["an assumed screen" if assumed else "the screen's geometry"]
    if any(calibration.failure is None for calibration in calibrations):
        basis.append("calibration")
    if not np.isnan(known).all():
        basis.append("prompted looks")
    if len(basis) > 1 or all(trial.task != "eye_contact" for trial in recording.trials):
        return ", ".join(basis), None
    return basis[0], (
        "Eye contact was judged without calibration or prompted looks, so a look just beyond "
        "the screen, most of all above or below it, may count as contact."
        + (" If the screen was a phone's, so may looks well beyond it." if assumed else "")
    )


def _apply(classifier: Classifier, gaze: GazeTrack) -> Floats:
    """(n,) 1 for contact, -1 for away, NaN without features."""
    called, usable = np.full(len(gaze.time_ms), np.nan), usable_frames(gaze)
    called[usable] = np.where(classifier.predict(gaze.features[usable]), 1, -1)
    return called


def _self_trained(gaze: GazeTrack, settings: ContactSettings) -> tuple[Floats, str | None]:
    rows = training_rows(gaze, settings)
    points_mm = plane_points(gaze, settings.variant, settings.head_limit_deg)[rows]
    labels = cluster_labels(points_mm, settings)
    left_out = np.mean(gaze.confidence[gaze.face] < settings.min_confidence)
    note = (
        f"{left_out:.0%} of the frames with a face had a detector confidence under "
        f"{settings.min_confidence} and were not trained on."
    )
    if np.isnan(labels).all():
        return np.full(len(gaze.time_ms), np.nan), (
            f"Too few frames could be clustered, so eye contact was not judged. {note} "
            "Lower that threshold, or use the default method."
        )
    classifier = fit_classifier(gaze.features[rows], labels, settings.pca_variance)
    return _apply(classifier, gaze), note if left_out >= 0.1 else None


def _states(gaze: GazeTrack, eye_contact: Floats) -> Ints:
    return np.select(
        [~gaze.face, gaze.eyes_closed, eye_contact == 1],
        [State.no_face, State.eyes_closed, State.contact],
        State.away,
    )
