"""A head's pose at any angle, from what the pose network makes of a crop."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sellion.fitting.optimiser import Estimate
from sellion.fitting.sight import along_sight
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.networks import Crop

# The crop that suits a head is centred on this point of it, this wide, and upright with it.
MIDDLE_MM = np.array([0.0, 35.0, 35.0])
SPAN_MM = 225.0

MIRRORING = np.r_[np.outer([-1, 1, 1], [-1, 1, 1]).ravel(), -1, 1, 1]
"""What a mirror does to the rotation's nine numbers, the middle's shift and the log size."""


class Glance(NamedTuple):
    rotation: Floats
    """Against the line of sight."""
    crop: Crop
    """The one that suits the head."""
    error_deg: float
    """The geodesic error that the network expects of itself."""
    presence: float

    @classmethod
    def of(cls, outputs: Floats, seen: Crop, mirrored: bool = False) -> "Glance":
        """From the network's 14 outputs: those of `MIRRORING`, the log error, and a logit."""
        values = outputs[:12] * (MIRRORING if mirrored else 1.0)
        right, down, log_size = values[9:].tolist()
        cos, sin = math.cos(seen.angle_rad), math.sin(seen.angle_rad)
        rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ values[:9].reshape(3, 3)
        x_px, y_px = (seen.picture_from_crop(1) @ (right, down, 1)).tolist()
        log_error, logit = outputs[12:].tolist()
        place_px = x_px, y_px, seen.side_px * math.exp(log_size)
        error_deg = math.degrees(math.exp(log_error))
        return cls._at(rotation, place_px, error_deg, 0.5 + 0.5 * math.tanh(logit / 2))

    @classmethod
    def mean(cls, glances: Sequence["Glance"]) -> "Glance":
        """Surer glances count for more, and their disagreement adds to the error."""
        weights = np.array([glance.error_deg**-2 for glance in glances])
        weights /= weights.sum()
        rotations = np.array([glance.rotation.ravel() for glance in glances])
        rotation = weights @ rotations
        variance_rad2 = weights @ ((rotations - rotation) ** 2).sum(axis=1) / 2
        numbers = [(*glance.crop[:3], glance.error_deg, glance.presence) for glance in glances]
        *place_px, error_deg, presence = (weights @ numbers).tolist()
        error_deg = math.hypot(error_deg, math.degrees(math.sqrt(variance_rad2)))
        return cls._at(rotation.reshape(3, 3), place_px, error_deg, presence)

    @classmethod
    def _at(
        cls, matrix: Floats, place_px: Sequence[float], error_deg: float, presence: float
    ) -> "Glance":
        u, _, vt = np.linalg.svd(matrix)
        u[:, 2] *= np.linalg.det(u @ vt)
        rotation, (x_px, y_px, side_px) = u @ vt, place_px
        crop = Crop(x_px, y_px, side_px, math.atan2(-rotation[0, 1], rotation[1, 1]))
        return cls(rotation, crop, error_deg, presence)

    @property
    def turn_deg(self) -> float:
        """How far the face is turned from the camera, in any direction."""
        return math.degrees(math.acos(min(max(self.rotation[2, 2], -1), 1)))

    def as_estimate(self, camera: Camera, actions: int) -> Estimate:
        """A head of average size, with every action at rest."""
        x, y = camera.to_plane(np.array([self.crop[:2]]))[0].tolist()
        z_mm = SPAN_MM * camera.px_per_mm((x, y, 1.0)) / self.crop.side_px
        return along_sight(self.rotation.copy(), MIDDLE_MM, (x, y), z_mm, actions)


def crop_for(estimate: Estimate, camera: Camera) -> Crop:
    """The crop that suits a head. Unlike one that levels the eyes, it stays steady in profile."""
    rotation = estimate.camera_from_head
    middle_mm = rotation @ MIDDLE_MM + estimate.position_mm
    (x, y), (below_x, below_y) = camera.project_px(middle_mm + np.outer((0, 1), rotation[:, 1]))
    side_px = SPAN_MM * camera.px_per_mm(middle_mm.tolist())
    return Crop(float(x), float(y), side_px, math.atan2(x - below_x, below_y - y))
