"""The 468 landmarks of one face, from a square crop around it."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sellion.geometry import Box
from sellion.geometry.arrays import Floats
from sellion.imaging import Picture
from sellion.networks.detector import Detection
from sellion.networks.runtime import Network, read_network

_SIDE_PX = 192
# A crop's side over the face's. The detectors' boxes leave out the forehead; the fit's do not.
_DETECTION_MARGIN = 1.45
_POINTS_MARGIN = 1.38


class Crop(NamedTuple):
    """A square in the picture, turned clockwise by `angle_rad` so that the eyes are level in it."""

    x_px: float
    y_px: float
    side_px: float
    angle_rad: float

    @classmethod
    def around_detection(cls, detection: Detection) -> "Crop":
        box = detection.box
        dx, dy = (detection.keypoints_px[1] - detection.keypoints_px[0]).tolist()
        return cls(*box.centre_px, _DETECTION_MARGIN * max(box.w, box.h), math.atan2(dy, dx))

    @classmethod
    def around_points(cls, points_px: Floats, angle_rad: float) -> "Crop":
        """Around (N, 2) points that span the face. The square turns with the face."""
        cos, sin = math.cos(angle_rad), math.sin(angle_rad)
        level = Box.around(points_px @ np.array([[cos, -sin], [sin, cos]]))
        u, v = level.centre_px
        return cls(
            cos * u - sin * v, sin * u + cos * v, _POINTS_MARGIN * max(level.w, level.h), angle_rad
        )

    def distance_to(self, other: "Crop") -> float:
        """How unlike two crops are: roughly how far their faces' edges differ, over the side."""
        shift = math.hypot(self.x_px - other.x_px, self.y_px - other.y_px) / self.side_px
        turn_rad = math.remainder(self.angle_rad - other.angle_rad, math.tau)
        return shift + math.hypot(math.log(other.side_px / self.side_px), turn_rad) / 3

    def picture_from_crop(self, side_px: int) -> Floats:
        """The 2x3 map from the pixels of this crop, made at `side_px`, to the picture's."""
        scale, middle = self.side_px / side_px, (side_px - 1) / 2
        cos, sin = scale * math.cos(self.angle_rad), scale * math.sin(self.angle_rad)
        return np.array(
            [
                [cos, -sin, self.x_px - (cos - sin) * middle],
                [sin, cos, self.y_px - (sin + cos) * middle],
            ]
        )


class Landmarks(NamedTuple):
    points_px: Floats
    """(468, 3): x and y in the picture, and depth from the head's middle on the same scale."""
    presence: float
    """The network's belief, from 0 to 1, that the crop held a face."""


class Landmarker:
    def __init__(self, models: Path | None = None) -> None:
        self._network = Network(read_network("face_landmark", models), (_SIDE_PX, _SIDE_PX), (0, 1))

    def __call__(self, picture: Picture, crop: Crop) -> Landmarks:
        # Sampling a large face sparsely would turn its fine detail into noise.
        side_px = 2 * _SIDE_PX if crop.side_px > 3 * _SIDE_PX else _SIDE_PX
        rgb = picture.warp_rgb(crop.picture_from_crop(side_px), (side_px, side_px))
        if side_px != _SIDE_PX:
            rgb = np.asarray(cv2.resize(rgb, (_SIDE_PX, _SIDE_PX)), np.uint8)
        points, logit = self._network(rgb)
        linear = np.zeros((3, 3))
        linear[:2, :2] = crop.picture_from_crop(_SIDE_PX)[:, :2]
        linear[2, 2] = crop.side_px / _SIDE_PX
        centred = points.reshape(-1, 3) - np.array([_SIDE_PX / 2, _SIDE_PX / 2, 0])
        points_px = centred @ linear.T + np.array([crop.x_px, crop.y_px, 0])
        return Landmarks(points_px, 0.5 + 0.5 * math.tanh(logit.item() / 2))
