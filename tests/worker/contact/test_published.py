"""The paper's method, and detectors trained with it."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.worker.contact.tracks import looking_about, scripted
from worker.contact.cases import prepare_case
from worker.contact.classify import classify_contact
from worker.contact.detector import Detector
from worker.contact.published import cluster_labels, plane_points, training_rows
from worker.contact.scores import ContactScores
from worker.contact.settings import ContactSettings
from worker.contact.svm import fit_classifier
from worker.contact.training import train_detector
from worker.errors import InputError
from worker.settings import AnalysisSettings
from worker.space import plane_point_mm

CONTACT = ContactSettings(optics_samples=200)
PUBLISHED = AnalysisSettings(method="published", contact=CONTACT)
NEAR_AND_FAR = [((0.5, 0.3), 3000), ("left", 2000), ((0.5, 0.3), 3000), ("right", 2000)]


def case_of(name, person):
    return prepare_case(name, "study", person.recording, person.gaze, (), PUBLISHED)


def mcc(person, settings=PUBLISHED, detector=None):
    contact = classify_contact(person.recording, person.gaze, (), settings, detector)
    return ContactScores.count(person.truth, contact.eye_contact).mcc


@pytest.fixture(scope="module")
def detector():
    cases = [case_of(f"P00{seed}", scripted(NEAR_AND_FAR, seed)) for seed in (1, 2)]
    return train_detector([*cases, case_of("P003", scripted([("absent", 500)]))], PUBLISHED)


def test_cluster_nearest_the_camera_is_contact_even_if_it_is_the_smaller():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal((0, 90), 10, (50, 2)), rng.normal((400, 0), 10, (150, 2))])
    labels = cluster_labels(np.vstack([points, [np.nan, np.nan]]), CONTACT)
    assert labels[:50].mean() > 0.9
    assert labels[50:200].max() == 0
    assert np.isnan(labels[200])


@pytest.mark.parametrize(
    ("variant", "by_head"),
    [("joint", [False, True, True]), ("gaze", [False] * 3), ("head", [True] * 3)],
)
def test_head_pose_replaces_gaze_beyond_forty_degrees(variant, by_head):
    turns = [(37, -37), (-43, 0), (0, 43)]
    gaze = scripted([("screen", 1000, turn) for turn in turns], fps=1).gaze
    points = plane_points(gaze, variant, 40)
    assert (points == plane_point_mm(gaze.head_deg, gaze.eye_mm)).all(axis=1).tolist() == by_head
    by_gaze = points == plane_point_mm(gaze.raw_gaze_deg, gaze.eye_mm)
    assert (~by_gaze).all(axis=1).tolist() == by_head


def test_optics_sees_a_bounded_sample_of_the_confident_frames_of_an_hour():
    gaze = scripted([("screen", 3_600_000)]).gaze
    gaze = replace(gaze, confidence=np.where(gaze.time_ms < 600_000, 0.89, 0.9))
    times_ms = gaze.time_ms[training_rows(gaze, ContactSettings())]
    assert len(times_ms) == 1000
    assert [times_ms[0], times_ms[-1]] == pytest.approx([600_000, 3_600_000], abs=4000)


def test_looks_away_are_found_and_no_face_is_no_contact():
    person = scripted([*NEAR_AND_FAR, ("absent", 1000)])
    contact = classify_contact(person.recording, person.gaze, (), PUBLISHED)
    # OPTICS takes the fringe of a cluster for noise, which costs some frames of contact.
    assert mcc(person) > 0.85
    assert contact.eye_contact[person.truth == 0].max() == 0
    assert contact.eye_contact[~person.gaze.face].tolist() == [0] * 30


def test_recording_that_the_confidence_rule_empties_is_not_judged_and_says_why():
    person = scripted(NEAR_AND_FAR, confidence=0.8)
    contact = classify_contact(person.recording, person.gaze, (), PUBLISHED)
    assert np.isnan(contact.eye_contact).all()
    assert "100% of the frames with a face had a detector confidence under 0.9" in contact.note


def test_stored_classifier_decides_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, 3)) @ rng.normal(size=(3, 8)) * np.logspace(-2, 2, 8)
    labels = (features[:, 0] > 0.015) ^ (rng.random(3000) < 0.05)
    ours = fit_classifier(features[:400], labels[:400].astype(float), 0.95)
    theirs = make_pipeline(StandardScaler(), PCA(0.95), SVC(class_weight="balanced"))
    theirs.fit(features[:400], labels[:400])
    assert len(ours.components) == theirs[1].n_components_ < 8
    np.testing.assert_array_equal(ours.predict(features), theirs.predict(features))


@pytest.mark.parametrize("method", ["published", "default"])
def test_detector_is_stored_as_json_and_works_on_someone_else(detector, method):
    assert json.loads(detector.to_bytes())["participants"] == ["P001", "P002"]
    loaded = Detector.from_bytes(detector.to_bytes())
    assert (loaded, loaded.sha256) == (detector, detector.sha256)
    assert mcc(scripted(NEAR_AND_FAR, 9), AnalysisSettings(method=method), loaded) > 0.95


def test_detector_overrides_what_the_method_would_find(detector):
    never = scripted([("left", 3000)], 9)
    alone, taught = (
        classify_contact(never.recording, never.gaze, (), PUBLISHED, given).eye_contact.mean()
        for given in (None, detector)
    )
    assert alone > 0.2
    assert taught == 0


def test_default_method_can_teach_a_detector():
    cases = [case_of("P001", scripted(looking_about(), 1))]
    taught = train_detector(cases, PUBLISHED, "default")
    assert mcc(scripted(looking_about(), 2), detector=taught) > 0.9


def test_score_labels_never_train_a_detector():
    person = scripted(NEAR_AND_FAR)

    def train(use):
        recording = replace(person.recording, labels=person.labels(use))
        return train_detector(
            [case_of("P001", replace(person, recording=recording))], PUBLISHED, "labels"
        )

    assert (train("fit").contact_frames, train("fit").away_frames) == (180, 120)
    with pytest.raises(InputError, match="0 frames of contact and 0 of looking away"):
        train("score")


def test_detector_refuses_another_estimators_features(detector):
    settings = AnalysisSettings(estimator="full-face", weights="lab-weights")
    with pytest.raises(InputError, match="estimator 'eyes'"):
        mcc(scripted(NEAR_AND_FAR), settings, detector)


def test_files_that_are_no_detector_are_refused(detector):
    uneven = json.loads(detector.to_bytes())
    uneven["classifier"]["weights"].pop()
    broken = [
        b"",
        b"[" * 9999,
        pickle.dumps({}),
        detector.to_bytes()[:-9],
        json.dumps(uneven).encode(),
    ]
    for data in broken:
        with pytest.raises(InputError, match=r"d\.json is not an eye-contact detector"):
            Detector.from_bytes(data, "d.json")
