"""A cheap watch on a face's pixels, which says when the recogniser must look again."""

import numpy as np

from sellion.compiled import kernel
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
        self._last = crop.grey_thumbnail(_THUMBNAIL_PX).ravel()
        self._marks = np.zeros((0, len(self._last)), self._last.dtype)
        _normalise_and_compare(self._last, self._last, self._marks)
        self.clear_marks()
        self._usual_step = 0.0
        self.has_drifted = False
        """Whether small changes, as in a dissolve, have led away from every marked picture."""

    def has_jumped(self, crop: Picture) -> bool:
        """Whether the face changed far more than it had been changing. Call it for every frame."""
        last, self._last = self._last, crop.grey_thumbnail(_THUMBNAIL_PX).ravel()
        step, drift = _normalise_and_compare(self._last, last, self._marks)
        self.has_drifted = drift > _MIN_DRIFT
        # A jump raises the usual step only so far, or it would hide the next one.
        limit = max(_MIN_JUMP, _JUMP_OVER_USUAL * self._usual_step)
        self._usual_step = 0.7 * self._usual_step + 0.3 * min(step, limit)
        return step > limit

    def mark(self) -> None:
        """The last picture shows the same person as the marked ones."""
        self._marks = np.vstack([self._last, self._marks[: _MOST_MARKS - 1]])

    def clear_marks(self) -> None:
        self._marks = self._last[None]


@kernel
def _normalise_and_compare(levels: Floats, last: Floats, marks: Floats) -> tuple[float, float]:
    """Scale `levels` in place; give their change from `last`, and from the nearest mark."""
    count, total, squares = len(levels), 0.0, 0.0
    for i in range(count):
        total += levels[i]
        squares += levels[i] ** 2
    scale = 1 / np.sqrt(squares - total**2 / count + count * _FLAT_LEVELS**2)
    step, drift = 0.0, np.inf
    for i in range(count):
        levels[i] = (levels[i] - total / count) * scale
        step += (levels[i] - last[i]) ** 2
    for mark in range(len(marks)):
        change = 0.0
        for i in range(count):
            change += (levels[i] - marks[mark, i]) ** 2
        drift = min(drift, change)
    return step / 2, drift / 2
