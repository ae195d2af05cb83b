"""A cheap watch on a face's pixels, which says when the recogniser must look again."""

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.imaging import Picture

_THUMBNAIL_PX = (14, 14)
_FLAT_LEVELS = 3.0
# Changes are one less the correlation, which a change of exposure leaves alone.
_MIN_JUMP, _JUMP_OVER_USUAL = 0.02, 4.0
_MIN_DRIFT = 0.1
_MOST_MARKS = 32


class ChangeWatch:
    """The tracker can follow a face through a cut between two portraits. This notices."""

    def __init__(self, crop: Picture) -> None:
        self._last = _thumbnail(crop)
        self._marks = self._last[None]
        self._usual_step = 0.0

    def has_jumped(self, crop: Picture) -> bool:
        """Whether the face changed far more than it had been changing. Call it for every frame."""
        last, self._last = self._last, _thumbnail(crop)
        step, usual = _change(last, self._last), self._usual_step
        # A jump raises the usual step only so far, or it would hide the next one.
        limit = max(_MIN_JUMP, _JUMP_OVER_USUAL * usual)
        self._usual_step = 0.7 * usual + 0.3 * min(step, limit)
        return step > limit

    @property
    def has_drifted(self) -> bool:
        """Whether small changes, as in a dissolve, have led away from every marked picture."""
        nearest = self._marks[(self._marks @ self._last).argmax()]
        return _change(nearest, self._last) > _MIN_DRIFT

    def mark(self) -> None:
        """The last picture shows the same person as the marked ones."""
        self._marks = np.vstack([self._last, self._marks[: _MOST_MARKS - 1]])

    def clear_marks(self) -> None:
        self._marks = self._last[None]


def _thumbnail(crop: Picture) -> Floats:
    levels = crop.grey_thumbnail(_THUMBNAIL_PX).ravel()
    levels -= levels.sum() / len(levels)
    levels /= np.sqrt(levels @ levels + len(levels) * _FLAT_LEVELS**2)
    return levels


def _change(a: Floats, b: Floats) -> float:
    difference = a - b
    return float(difference @ difference) / 2
