"""From a head as seen from afar to a pose in the camera's axes."""

import math

import numpy as np

from sellion.fitting.optimiser import Estimate, move
from sellion.geometry.arrays import Floats


def along_sight(
    rotation: Floats,
    point_mm: Floats,
    on_plane: tuple[float, float],
    z_mm: float,
    coefficients: int,
) -> Estimate:
    """A head that has `rotation` against the line of sight to one of its points.

    That point is at `point_mm` in the head, and is seen at `on_plane` from a depth of `z_mm`.
    """
    x, y = on_plane
    estimate = Estimate(rotation, np.array([x * z_mm, y * z_mm, z_mm]), np.zeros(coefficients))
    per_unit = math.atan(math.hypot(x, y)) / (math.hypot(x, y) + 1e-12)
    move(estimate, np.array([-y * per_unit, x * per_unit, 0, 0, 0, 0]))
    estimate.position_mm[:] -= estimate.camera_from_head @ point_mm
    return estimate
