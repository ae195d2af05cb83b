"""A place on the shape map, and how two of them are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats
from sellion.labels.calibration import Calibration
from sellion.labels.traits import pooled_variance

_PERSON_SHARE = 0.3  # photos given together are often of one sitting, and err alike


@dataclass(frozen=True)
class Label:
    """A kind of head shape: enough to rule people out, too coarse to identify anyone."""

    position: tuple[float, float]
    """(row, column), continuous; the middle of a cell is at whole numbers, from 0."""
    radius: float
    """The root mean square error of `position`, in cells; above 0."""
    model_id: str
    """Names the head model and its map. Cells of different maps have nothing in common."""

    def __post_init__(self) -> None:
        if not (self.radius > 0 and math.isfinite(self.radius + sum(self.position))):
            raise InputError("a label needs a finite position, and a radius above 0")

    @property
    def row(self) -> int:
        return round(self.position[0])

    @property
    def col(self) -> int:
        return round(self.position[1])

    def cells_to(self, other: "Label") -> float:
        """The paper's plain distance between two cells."""
        _check_same_model([self, other])
        return math.hypot(self.row - other.row, self.col - other.col)

    def distance_to(self, other: "Label") -> float:
        """The distance between the cells over the root sum of squares of the radii.

        About 1 for two photos of one person; `distance_for_hit_rate` gives a threshold.
        """
        _check_same_model([self, other])
        return float(distances(self.as_array(), other.as_array()))

    def as_array(self) -> Floats:
        """Row, column and radius."""
        return np.array([self.row, self.col, self.radius])


def distances(a: Floats, b: Floats) -> Floats:
    """`Label.distance_to` for (..., 3) arrays of row, column and radius, all of one model."""
    rows, cols = a[..., 0] - b[..., 0], a[..., 1] - b[..., 1]
    apart: Floats = np.sqrt((rows**2 + cols**2) / (a[..., 2] ** 2 + b[..., 2] ** 2))
    return apart


def merge(labels: Sequence[Label]) -> Label:
    """One person's label from those of separate photos or tracks; the surer count for more."""
    if not labels:
        raise InputError("there are no labels to merge")
    _check_same_model(labels)
    weights = np.array([label.radius**-2 for label in labels])
    row, col = np.average([label.position for label in labels], axis=0, weights=weights).tolist()
    variance = pooled_variance(float(weights.sum()), len(labels), _PERSON_SHARE)
    radius = min(math.sqrt(variance), *(label.radius for label in labels))
    return Label((row, col), radius, labels[0].model_id)


def distance_for_hit_rate(hit_rate: float) -> float:
    """The `Label.distance_to` within which this share of pairs of one person's photos fall."""
    if not 0 < hit_rate <= 1:
        raise InputError(f"a hit rate is above 0 and at most 1, not {hit_rate}")
    if hit_rate == 1:
        return math.inf
    # Errors have heavier tails than a Gaussian's: this is the quantile of a Student's t in 2D.
    scale, freedom = Calibration.shipped().distance_law.tolist()
    return float(scale * math.sqrt(freedom * ((1 - hit_rate) ** (-2 / freedom) - 1)))


def _check_same_model(labels: Sequence[Label]) -> None:
    if len(ids := sorted({label.model_id for label in labels})) > 1:
        raise InputError(f"labels of different head models ({', '.join(ids)}) cannot be compared")
