"""The unsupervised labels of Bâce et al. (2019): cluster gaze on the camera's plane."""

import warnings

import numpy as np

from worker.arrays import Bools, Floats, Ints
from worker.contact.runs import spread
from worker.contact.settings import ContactSettings, Variant
from worker.gaze import GazeTrack
from worker.space import plane_point_mm

FEWEST_FRAMES = 10
"""With fewer, there is nothing to cluster."""
NEIGHBOUR_SHARE = 0.03
"""OPTICS's `min_samples`, as a share of the frames that it sees."""


def usable_frames(gaze: GazeTrack) -> Bools:
    """(n,) the frames that a classifier can judge."""
    return np.asarray(gaze.face & np.isfinite(gaze.features).all(axis=1))


def training_rows(gaze: GazeTrack, settings: ContactSettings) -> Ints:
    """The frames to cluster and train on: confident ones, and no more than OPTICS can take."""
    confident = gaze.confidence >= settings.min_confidence
    return spread(usable_frames(gaze) & confident, settings.optics_samples)


def plane_points(gaze: GazeTrack, variant: Variant, head_limit_deg: float) -> Floats:
    """(n, 2) mm from the camera, without calibration; NaN where no direction meets the plane."""
    limit_deg = {"joint": head_limit_deg, "gaze": np.inf, "head": -1}[variant]
    turned = np.abs(gaze.head_deg).max(axis=1, keepdims=True) > limit_deg
    return plane_point_mm(np.where(turned, gaze.head_deg, gaze.raw_gaze_deg), gaze.eye_mm)


def cluster_labels(points_mm: Floats, settings: ContactSettings) -> Floats:
    """(n,) 1 in the cluster whose mean is nearest the camera, else 0; NaN if not clustered.

    As in the paper, what OPTICS takes for noise is not contact.
    """
    from sklearn.cluster import OPTICS

    labels = np.full(len(points_mm), np.nan)
    known = np.isfinite(points_mm).all(axis=1)
    points_mm = points_mm[known]
    if len(points_mm) < FEWEST_FRAMES:
        return labels
    neighbours, smallest = (
        max(round(share * len(points_mm)), FEWEST_FRAMES // 2)
        for share in (NEIGHBOUR_SHARE, settings.optics_min_share)
    )
    optics = OPTICS(min_samples=neighbours, min_cluster_size=smallest, xi=settings.optics_xi)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        # A still picture gives equal points, whose reachabilities divide by zero harmlessly.
        clusters = optics.fit_predict(points_mm)
    nearest = min(
        np.unique(clusters[clusters >= 0]),
        key=lambda cluster: np.hypot(*points_mm[clusters == cluster].mean(axis=0)),
        default=-1,
    )
    labels[known] = clusters == nearest
    return labels
