"""What the looks at one face along a track add up to."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sellion.geometry.arrays import Floats
from sellion.identity.index import Index
from sellion.identity.recognisers import FittedFace, Template

Aspect = tuple[int, int, int]
"""A cell of views that show about the same: by yaw, by pitch and by size."""

_FULL_LOOKS = 4
_LEAST_KEPT = 0.5
_CELL_DEG, _SIDE_ON_DEG = 18.0, 70.0
_FULL_DETAIL_PX = 96.0  # of the face's height; recognisers gain nothing from more


def aspect_of(face: FittedFace) -> Aspect:
    across, down, _ = _sight(face)
    yaw, pitch = (round(math.degrees(math.asin(part)) / _CELL_DEG) for part in (across, down))
    return yaw, pitch, round(math.log2(_detail(face)))


def is_side_on(face: FittedFace) -> bool:
    """No calibration covers a profile, which shows too little to earn a name."""
    return _sight(face)[2] < math.cos(math.radians(_SIDE_ON_DEG))


def worth_of(face: FittedFace) -> float:
    """How much a look counts: more from the front, with more pixels, and with a good fit."""
    return max(_sight(face)[2], 0.1) ** 10 * _detail(face) * max(face.confidence, 0.05)


def _sight(face: FittedFace) -> list[float]:
    """The direction in which the camera looks at the face, in the head frame."""
    position_mm = face.pose.position_mm
    sight = np.dot(position_mm, face.pose.camera_from_head) / math.hypot(*position_mm)
    return [min(max(part, -1), 1) for part in sight.tolist()]


def _detail(face: FittedFace) -> float:
    return min(max(face.box.h, 1) / _FULL_DETAIL_PX, 1)


@dataclass(frozen=True)
class _Cell:
    total: Template
    worth: float
    looks: int


class Evidence:
    """Templates are averaged within each aspect, and the aspects by their worth.

    Ten minutes in profile therefore do not drown out the first look from the front.
    """

    def __init__(self) -> None:
        self._cells: dict[Aspect, _Cell] = {}
        self.looks = 0

    def looks_from(self, aspect: Aspect) -> int:
        return self._cells[aspect].looks if aspect in self._cells else 0

    def add(self, face: FittedFace, template: Template) -> None:
        aspect, worth = aspect_of(face), worth_of(face)
        cell = self._cells.get(aspect, _Cell(np.zeros_like(template), 0, 0))
        self._cells[aspect] = _Cell(
            cell.total + worth * template, cell.worth + worth, cell.looks + 1
        )
        self.looks += 1

    def scores(self, index: Index, baseline: float) -> NDArray[np.float32]:
        """The whole's score with each template. `baseline` is about what strangers score."""
        mean = self._mean()
        return _without_shrinkage(index.scores(mean), mean, baseline)

    def likeness(self, template: Template, baseline: float) -> float:
        """The best score of a new look with the whole, or with any one aspect."""
        means = [self._mean(), *(cell.total / cell.worth for cell in self._cells.values())]
        return max(float(_without_shrinkage(mean @ template, mean, baseline)) for mean in means)

    def _mean(self) -> Template:
        # More looks from one side count for more, but they err alike, so not for much more.
        shares = [
            (cell, min(cell.looks, _FULL_LOOKS) ** 0.5 / cell.looks)
            for cell in self._cells.values()
        ]
        total = np.sum([share * cell.total for cell, share in shares], axis=0)
        return np.asarray(total / sum(share * cell.worth for cell, share in shares), np.float32)


def _without_shrinkage(scores: Floats, mean: Template, baseline: float) -> NDArray[np.float32]:
    """Noise that cancels leaves a mean shorter than 1, which pulls its scores to the baseline.

    Scaling the mean back to length 1 would raise the baseline too, where that is not 0.
    """
    kept = (float(mean @ mean) - baseline) / (1 - baseline)
    return np.asarray(
        baseline + (scores - baseline) / math.sqrt(max(kept, _LEAST_KEPT)), np.float32
    )
