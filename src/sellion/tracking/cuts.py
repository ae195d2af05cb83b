"""Noticing a hard cut between two shots."""

import math

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats
from sellion.imaging import Picture

CUT = 0.3  # a flash or a fade changes less
POSSIBLE_CUT = 0.015  # between two shots that are framed alike, or else a quick hand

_THUMBNAIL_PX = (20, 14)
_MIN_JUMP = 3.0  # over the frames just before: a quick pan changes much, but steadily
_FLAT_LEVELS = 3.0


class CutDetector:
    def __init__(self) -> None:
        self._last: Floats | None = None
        self._usual_change = 0.0

    def jump(self, picture: Picture) -> float:
        """How much this picture differs from the last, if suddenly; else 0. For every frame."""
        levels = picture.grey_thumbnail(_THUMBNAIL_PX).ravel()
        change = _change(levels, levels if self._last is None else self._last)
        self._last = levels
        is_sudden = change > _MIN_JUMP * self._usual_change
        if not (is_sudden and change > CUT):
            self._usual_change = max(change, 0.7 * self._usual_change)
        return change if is_sudden else 0.0


@kernel
def _change(now: Floats, before: Floats) -> float:
    """One less the correlation, except that two flat pictures are alike."""
    a = b = aa = ab = bb = 0.0
    for i in range(len(now)):
        a, b = a + now[i], b + before[i]
        aa, ab, bb = aa + now[i] * now[i], ab + now[i] * before[i], bb + before[i] * before[i]
    count, floor = len(now), len(now) * _FLAT_LEVELS**2
    aa, ab, bb = aa - a * a / count, ab - a * b / count, bb - b * b / count
    return (aa / (aa + floor) + bb / (bb + floor)) / 2 - ab / math.sqrt((aa + floor) * (bb + floor))
