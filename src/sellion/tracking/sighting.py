"""One look at a face, and how far to trust it."""

import math
from typing import NamedTuple

from sellion.fitting import Estimate, HeadFit
from sellion.fitting.network_errors import sight_in_head
from sellion.geometry.arrays import Floats
from sellion.tracking.outline import Outline

_SURE_PRESENCE = 0.997
_EVEN_ERROR_DEG = 10.0  # the expected error at which confidence is a half
_LEAST_ERROR_DEG, _ERROR_PER_MISFIT_DEG, _ERROR_PER_TURN = 2.0, 3.0, 0.09
_DEG_ON_ONE_PX = 120.0  # a face that is 40 px high cannot be read to better than 3°


class Sighting(NamedTuple):
    points_px: Floats
    """The landmark network's (468, 3) points; none for a face that it cannot read."""
    fit: HeadFit
    outline: Outline
    presence: float
    """The landmark network's belief in its points."""
    error_deg: float
    """A rough expectation of the rotation's geodesic error."""

    @property
    def confidence(self) -> float:
        return 1 / (1 + (self.error_deg / _EVEN_ERROR_DEG) ** 2)

    @property
    def is_sure(self) -> bool:
        return self.presence > _SURE_PRESENCE

    @property
    def has_landmarks(self) -> bool:
        return len(self.points_px) > 0


def landmark_error_deg(outline: Outline, misfit: float, presence: float) -> float:
    """What to expect of a fit to landmarks: more for an odd, turned, small or doubtful face."""
    parts_deg = (
        _LEAST_ERROR_DEG,
        _ERROR_PER_MISFIT_DEG * misfit,
        _ERROR_PER_TURN * turn_deg(outline.estimate),
        _DEG_ON_ONE_PX / max(outline.box.h, 1),
    )
    return math.hypot(*parts_deg) / presence


def turn_deg(estimate: Estimate) -> float:
    """How far the face is turned from the camera, in any direction."""
    x, y, z = sight_in_head(estimate).tolist()
    return math.degrees(math.atan2(math.hypot(x, y), z))
