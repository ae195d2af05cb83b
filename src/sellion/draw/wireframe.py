"""Which landmarks to join: a light net over the face, and the outlines of its features."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel, landmark_map

NET_SCHEME, FEATURE_SCHEME = "mediapipe468", "ibug68"

_FEATURES = (
    [*range(17, 22)],  # brows
    [*range(22, 27)],
    [*range(36, 42), 36],  # eyes
    [*range(42, 48), 42],
    [*range(48, 60), 48],  # lips
    [*range(60, 68), 60],
    [*range(27, 31)],  # nose
    [*range(31, 36)],
)
_SPACING_MM = 10.0
_LONGEST_EDGE_MM = 42.0
_HEAD_CENTRE_MM = np.array([0.0, 20.0, 90.0])


class Lines(NamedTuple):
    ends: Ints
    """(N, 2) landmark numbers."""
    outward: Floats
    """(N, 3) unit vectors in the head frame; a line shows while its own faces the camera."""


@cache
def net() -> Lines:
    """The left half is thinned and triangulated, then mirrored, so that the net is symmetric."""
    points_mm = landmark_map(NET_SCHEME).interpolate(HeadModel.default().mean_mm)
    distances_mm = np.linalg.norm(points_mm[:, None] - points_mm, axis=2)
    twin = np.linalg.norm(points_mm[:, None] * [-1, 1, 1] - points_mm, axis=2).argmin(axis=1)
    across_mm = points_mm[:, 0]
    kept: list[int] = []
    # The midline goes first, from the tip of the nose back.
    for i in np.lexsort((points_mm[:, 2], abs(across_mm) > 1.5)).tolist():
        if across_mm[i] >= -1.5 and distances_mm[i, kept].min(initial=np.inf) >= _SPACING_MM:
            kept.append(i)
    half = np.array(kept)[_delaunay_edges(_unwrapped_mm(points_mm[kept]))]
    half = half[distances_mm[half[:, 0], half[:, 1]] < _LONGEST_EDGE_MM]
    return _lines(np.unique(np.sort(np.vstack([half, twin[half]])), axis=0), points_mm)


@cache
def features() -> Lines:
    points_mm = landmark_map(FEATURE_SCHEME).interpolate(HeadModel.default().mean_mm)
    return _lines(np.array([pair for run in _FEATURES for pair in pairwise(run)]), points_mm)


def _lines(ends: Ints, points_mm: Floats) -> Lines:
    """For telling near from far, a head is close enough to a ball."""
    outward = points_mm[ends].mean(axis=1) - _HEAD_CENTRE_MM
    return Lines(ends, outward / np.linalg.norm(outward, axis=1, keepdims=True))


def _unwrapped_mm(points_mm: Floats) -> Floats:
    x, y, z = (points_mm - _HEAD_CENTRE_MM).T
    return np.column_stack([np.arctan2(x, -z) * _HEAD_CENTRE_MM[2], y])


def _delaunay_edges(points: Floats) -> Ints:
    plane = cv2.Subdiv2D((-1000, -1000, 2000, 2000))
    plane.insert(points.tolist())
    ends = np.reshape(plane.getEdgeList(), (-1, 2, 1, 2))
    distances = np.linalg.norm(ends - points, axis=3)
    is_inner = (distances.min(axis=2) < 0.01).all(axis=1)  # the rest reach OpenCV's own corners
    return np.asarray(distances[is_inner].argmin(axis=2))
