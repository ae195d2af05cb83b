"""Noticing a hard cut between two shots."""

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.imaging import Picture

_THUMBNAIL_PX = (26, 20)
_MIN_CHANGE = 0.3  # one less the correlation, which a flash or a fade leaves alone
_MIN_JUMP = 3.0  # over the frames just before: a quick pan changes much, but steadily
_FLAT_LEVELS = 3.0


class CutDetector:
    def __init__(self) -> None:
        self._last: Floats | None = None
        self._usual_change = 0.0

    def is_cut(self, picture: Picture) -> bool:
        """Whether this picture starts a new shot. Call it for every frame."""
        levels = picture.grey_thumbnail(_THUMBNAIL_PX).ravel()
        levels -= levels.sum() / len(levels)
        levels /= np.sqrt(levels @ levels + len(levels) * _FLAT_LEVELS**2)
        last, self._last = self._last, levels
        if last is None:
            return False
        difference = levels - last
        change = float(difference @ difference) / 2
        if change > max(_MIN_CHANGE, _MIN_JUMP * self._usual_change):
            return True
        self._usual_change = max(change, 0.7 * self._usual_change)
        return False
