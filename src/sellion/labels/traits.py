"""The two traits of head shape that the map is laid over.

The largest directions of a fitted shape are mostly the error of pose and expression. The traits
are the directions that differ most between people relative to that error. They are read from
landmarks with place, turn and size removed, so they need no focal length.
"""

import math
from typing import NamedTuple

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.head import landmark_map
from sellion.labels.calibration import Calibration

# The share of a look's error that every look of one sitting has: its light, lens and glasses.
_SITTING_SHARE = 0.5
_FRESH_LOOK_S = 1.0  # looks closer together than this err alike
_MEMORY_LOOKS = 200


class Aligned(NamedTuple):
    """Landmarks laid over the average face."""

    offsets_mm: Floats
    """(468 * 3,)"""
    view: Floats
    """Terms in the yaw and pitch that were taken out; mirroring a photo changes none."""
    mm_per_px: float

    @classmethod
    def of(cls, points_px: Floats, face_mm: Floats) -> "Aligned":
        centred_px = points_px - np.full(len(points_px), 1 / len(points_px)) @ points_px
        u, spread, vt = np.linalg.svd(centred_px.T @ face_mm)
        face_from_picture = u @ vt
        mm_per_px = float(np.vdot(face_mm, face_mm) / spread.sum())
        x, y, _ = face_from_picture[2].tolist()
        view = np.array([1, y, y * y, x * x, x**4, x * x * y, abs(x)])
        offsets_mm = centred_px @ (mm_per_px * face_from_picture) - face_mm
        return cls(offsets_mm.ravel(), view, mm_per_px)

    def cues(self, misfit: float, smile: float) -> Floats:
        """What makes a reading unsure: a turn, a nod, few pixels, an odd face, an expression."""
        return np.array([*self.view[:4], math.log(self.mm_per_px), math.log(misfit + 0.1), smile])


class Reading(NamedTuple):
    """The traits of one look at a face."""

    traits: Floats
    variance: float
    """Of each trait."""

    @classmethod
    def of(
        cls, points_px: Floats, misfit: float, smile: float, calibration: Calibration | None = None
    ) -> "Reading":
        """From the network's (468, 3) points, the fit's misfit and the chance of a smile."""
        known = calibration or Calibration.shipped()
        seen = Aligned.of(points_px, known.face_mm)
        traits = known.traits_per_mm @ seen.offsets_mm + known.traits_per_view @ seen.view
        return cls(traits, math.exp(known.log_variance_per_cue @ seen.cues(misfit, smile)))


class Evidence:
    """The readings of one track, added up."""

    def __init__(self) -> None:
        self._traits = np.zeros(2)
        self._precision = self._looks = 0.0
        self._last_s = -math.inf

    def add(self, reading: Reading, time_s: float) -> Reading:
        """Count one more look, and return what all of them say."""
        look = min(max((time_s - self._last_s) / _FRESH_LOOK_S, 0.01), 1)
        # A track may pass from one person to the next, so old looks fade.
        kept = 1 - look / _MEMORY_LOOKS
        self._looks, self._last_s = kept * self._looks + look, time_s
        self._precision = kept * self._precision + look / reading.variance
        gain = look / reading.variance / self._precision
        self._traits = self._traits + gain * (reading.traits - self._traits)
        return Reading(self._traits, pooled_variance(self._precision, self._looks, _SITTING_SHARE))


def pooled_variance(precision: float, looks: float, shared: float) -> float:
    """The variance of the weighted mean of looks whose precisions sum to `precision`.

    The `shared` part of each look's variance is the same error in all, and never averages out.
    """
    return (1 + shared * (looks - 1)) / precision


def traits_of_heads(vertices_mm: Floats, calibration: Calibration | None = None) -> Floats:
    """(N, 2): what the network would report, on average, for each of (N, V, 3) meshes."""
    known = calibration or Calibration.shipped()
    faces_mm = landmark_map("mediapipe468").interpolate(vertices_mm)
    offsets_mm = np.array([Aligned.of(face, known.face_mm).offsets_mm for face in faces_mm])
    on_mesh = np.c_[offsets_mm @ known.traits_per_mm.T, np.ones(len(faces_mm))]
    traits: Floats = on_mesh @ known.traits_from_mesh.T
    return traits
