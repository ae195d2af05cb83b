"""The two traits of head shape that the map is laid over.

The largest directions of a fitted shape are mostly the error of pose and expression. The traits
are the directions that differ most between people relative to that error. They are read from
landmarks with place, turn and size removed, so they need no focal length.
"""

import math
from typing import NamedTuple

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.geometry.similarity import similarity
from sellion.head import HeadModel, landmark_map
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
        rows_px = np.array(points_px.T, np.float32, order="C")
        rows_mm = np.array(face_mm.T, np.float32, order="C")
        face_from_picture, px_per_mm, centre_px, _ = similarity(rows_px, rows_mm)
        centred_px, mm_per_px = points_px - centre_px, 1 / px_per_mm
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
        self.total: Reading | None = None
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
        variance = pooled_variance(self._precision, self._looks, _SITTING_SHARE)
        self.total = Reading(self._traits, variance)
        return self.total


def pooled_variance(precision: float, looks: float, shared: float) -> float:
    """The variance of the weighted mean of looks whose precisions sum to `precision`.

    The `shared` part of each look's variance is the same error in all, and never averages out.
    """
    return (1 + shared * (looks - 1)) / precision


def traits_of_model(
    model: HeadModel, calibration: Calibration | None = None
) -> tuple[Floats, Floats]:
    """The (2,) traits that the network would report for the mean head, and their (2, K) slopes."""
    known, places = calibration or Calibration.shipped(), landmark_map("mediapipe468")
    mean_mm, shape_mm = places.interpolate(model.mean_mm), places.interpolate(model.shape_mm)

    def traits(face_mm: Floats) -> Floats:
        on_mesh = known.traits_per_mm @ Aligned.of(face_mm, known.face_mm).offsets_mm
        reported: Floats = known.traits_from_mesh @ np.r_[on_mesh, 1]
        return reported

    slopes = [(traits(mean_mm + step_mm) - traits(mean_mm - step_mm)) / 2 for step_mm in shape_mm]
    return traits(mean_mm), np.transpose(slopes)
