"""The head model at a few places on its skin, laid out for the optimiser."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sellion.geometry.arrays import Floats
from sellion.head import HeadModel, LandmarkMap

SHAPE_DIRECTIONS = 32  # a face shows little of those after


@dataclass(frozen=True, eq=False)
class Surface:
    mean_mm: Floats
    """(3, N)"""
    shape_mm: Floats
    """(K, 3, N)"""
    action_mm: Floats
    """(A, 3, N)"""

    @classmethod
    def of(cls, model: HeadModel, places: LandmarkMap) -> "Surface":
        fields = model.mean_mm, model.shape_mm[:SHAPE_DIRECTIONS], model.action_mm
        return cls(*(as_columns(places.interpolate(field)) for field in fields))

    def rest_mm(self, shape: Floats) -> Floats:
        """The (3, N) points of one person's face at rest; later values of `shape` are ignored."""
        count = len(self.shape_mm)
        offsets_mm = shape[:count].astype(np.float32) @ self.shape_mm.reshape(count, -1)
        return self.mean_mm + offsets_mm.reshape(3, -1)

    def points_mm(self, shape: Floats, actions: ArrayLike) -> Floats:
        """The (3, N) points of one person's face with an expression."""
        offsets_mm = np.asarray(actions, np.float32) @ self.action_mm.reshape(
            len(self.action_mm), -1
        )
        return self.rest_mm(shape) + offsets_mm.reshape(3, -1)


def as_columns(points_mm: Floats) -> Floats:
    """(..., N, 3) points in the optimiser's layout, (..., 3, N)."""
    return np.array(np.swapaxes(points_mm, -1, -2), np.float32, order="C")
