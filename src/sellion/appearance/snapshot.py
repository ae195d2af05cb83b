"""One frame's rectified face, kept to see what has changed since, or whether it is the same."""

from typing import NamedTuple

import cv2
import numpy as np

from sellion.appearance.online import standardised
from sellion.appearance.sampler import FaceSampler, Samples
from sellion.compiled import kernel
from sellion.geometry.arrays import Floats

_SHADING_MM = 7.0
_MIDDLE_MM = 35.0
_MIN_SHARED = 0.15


class Snapshot(NamedTuple):
    sampler: FaceSampler
    levels: Floats
    seen: Floats

    @classmethod
    def of(cls, sampler: FaceSampler, samples: Samples) -> "Snapshot":
        return cls(sampler, standardised(samples.levels, samples.seen), samples.seen)

    def changes(self, samples: Samples) -> tuple[float, float]:
        """The mean squared change of the eye that changed more, and of the whole face."""
        return _changes(self.levels, self.seen, *samples, self.sampler.eyes)

    def likeness(self, other: "Snapshot") -> tuple[float, float] | None:
        """The correlation of their detail, over the whole face and over its most alike half.

        None if they show different sides.
        """
        weights = self.seen * other.seen
        if weights.mean() < _MIN_SHARED:
            return None
        a, b = self._detail(weights), other._detail(weights)
        x_mm, y_mm, _ = self.sampler.surface.mean_mm
        parts = weights * [weights > 0, x_mm < 0, x_mm > 0, y_mm < _MIDDLE_MM, y_mm > _MIDDLE_MM]
        correlations = parts @ (a * b) / np.sqrt((parts @ a**2) * (parts @ b**2) + 1e-9)
        halves = correlations[1:] * (parts[1:].mean(axis=1) > _MIN_SHARED)
        return float(correlations[0]), float(halves.max())

    def _detail(self, weights: Floats) -> Floats:
        """The levels less their shading, which follows the light more than the person."""
        inside = self.sampler.grid.inside
        image = np.zeros((*inside.shape, 2), np.float32)
        image[inside] = np.column_stack([self.levels * weights, weights])
        shading, total = cv2.GaussianBlur(image, (0, 0), _SHADING_MM / self.sampler.spacing_mm)[
            inside
        ].T
        return np.asarray(self.levels - shading / (total + 1e-6))


@kernel
def _changes(
    before: Floats, seen_before: Floats, levels: Floats, seen_now: Floats, eyes: Floats
) -> tuple[float, float]:
    now = standardised(levels, seen_now)
    face = left = right = np.float32(0)
    # An eye that is hardly in view cannot change much.
    face_seen = left_seen = right_seen = np.float32(4)
    for i in range(len(now)):
        seen = seen_before[i] * seen_now[i]
        change = seen * (now[i] - before[i]) * (now[i] - before[i])
        face, left, right = face + change, left + eyes[0, i] * change, right + eyes[1, i] * change
        face_seen += seen
        left_seen, right_seen = left_seen + eyes[0, i] * seen, right_seen + eyes[1, i] * seen
    return float(max(left / left_seen, right / right_seen)), float(face / face_seen)
