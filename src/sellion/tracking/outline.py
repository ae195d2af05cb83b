"""Where a fitted face lies in the picture."""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.fitting import Estimate
from sellion.fitting.optimiser import turned_points_mm
from sellion.geometry import Box, Camera
from sellion.geometry.arrays import Floats
from sellion.geometry.distortion import plane_to_pixels
from sellion.networks import Crop


class Outline(NamedTuple):
    points_px: Floats
    box: Box
    estimate: Estimate

    @classmethod
    def of(
        cls, estimate: Estimate, rest_mm: Floats, action_mm: Floats, camera: Camera
    ) -> "Outline":
        turned_mm = turned_points_mm(estimate, rest_mm, action_mm)
        points_px, bounds_px = _projected(turned_mm, estimate.position_mm, camera.intrinsics)
        left, top, right, bottom = bounds_px.tolist()
        return cls(points_px.T, Box(left, top, right - left, bottom - top), estimate)

    @property
    def crop(self) -> Crop:
        """The view of it that the landmark network was trained on."""
        x, y, z = self.estimate.camera_from_head[:, 0].tolist()
        tx, ty, tz = self.estimate.position_mm.tolist()
        return Crop.around_points(self.points_px, math.atan2(y - z * ty / tz, x - z * tx / tz))


@kernel
def _projected(turned_mm: Floats, position_mm: Floats, intrinsics: Floats) -> tuple[Floats, Floats]:
    """(2, N) pixel positions, and their left, top, right and bottom."""
    points_px, bounds_px = np.empty((2, turned_mm.shape[1])), np.empty(4)
    for axis in range(2):
        for i in range(turned_mm.shape[1]):
            z_mm = max(turned_mm[2, i] + position_mm[2], 1.0)
            points_px[axis, i] = (turned_mm[axis, i] + position_mm[axis]) / z_mm
    plane_to_pixels(points_px, intrinsics)
    for axis in range(2):
        low, high = math.inf, -math.inf
        for at in points_px[axis]:
            low, high = min(low, at), max(high, at)
        bounds_px[axis], bounds_px[2 + axis] = low, high
    return points_px, bounds_px
