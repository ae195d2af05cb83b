"""The 468 landmarks of one face, from a square crop around it."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats, Pixels
from sellion.imaging import Picture
from sellion.networks.detector import Detection
from sellion.networks.runtime import Network, read_network
from sellion.networks.taps import with_taps

_SIDE_PX = 192
# A crop's side over the face's. The detectors' boxes leave out the forehead; the fit's do not.
_DETECTION_MARGIN = 1.45
_POINTS_MARGIN = 1.38
_CLOSE_EYES = 0.25  # of the box: in profile the line between them may point anywhere
_FEATURE_TENSORS = 113, 141, 160


class Crop(NamedTuple):
    """A square in the picture, turned clockwise by `angle_rad` so that the eyes are level in it."""

    x_px: float
    y_px: float
    side_px: float
    angle_rad: float

    @classmethod
    def around_detection(cls, detection: Detection) -> "Crop":
        box = detection.box
        right_px, left_px, _, mouth_px, *_ = detection.keypoints_px
        dx, dy = (left_px - right_px).tolist()
        if math.hypot(dx, dy) < _CLOSE_EYES * box.w:
            dy, dx = (((right_px + left_px) / 2 - mouth_px) * (1, -1)).tolist()
        return cls(*box.centre_px, _DETECTION_MARGIN * max(box.w, box.h), math.atan2(dy, dx))

    @classmethod
    def around_points(cls, points_px: Floats, angle_rad: float) -> "Crop":
        """Around (N, 2) points that span the face. The square turns with the face."""
        cos, sin = math.cos(angle_rad), math.sin(angle_rad)
        u, v, side_px = _level_square(np.ascontiguousarray(points_px.T, np.float64), cos, sin)
        return cls(cos * u - sin * v, sin * u + cos * v, _POINTS_MARGIN * side_px, angle_rad)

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
    features: list[Floats]
    """Three of its inner layers, of 12, 6 and 3 cells a side."""


class Landmarker:
    def __init__(self, models: Path | None = None) -> None:
        content = with_taps(read_network("face_landmark", models), _FEATURE_TENSORS)
        self._network = Network(content, (_SIDE_PX, _SIDE_PX), (0, 1))

    def __call__(self, picture: Picture, crop: Crop) -> Landmarks:
        points, logit, *features = self._network(_cut_out(picture, crop))
        points_px = _in_picture(points.reshape(-1, 3), *map(float, crop))
        return Landmarks(points_px, 0.5 + 0.5 * math.tanh(logit.item() / 2), features)

    def features_in_mirror(self, picture: Picture, crop: Crop) -> list[Floats]:
        return self._network(np.asarray(cv2.flip(_cut_out(picture, crop), 1)))[2:]


def _cut_out(picture: Picture, crop: Crop) -> Pixels:
    # Sampling a large face sparsely would turn its fine detail into noise.
    side_px = 2 * _SIDE_PX if crop.side_px > 3 * _SIDE_PX else _SIDE_PX
    rgb = picture.warp_rgb(crop.picture_from_crop(side_px), (side_px, side_px))
    if side_px != _SIDE_PX:
        rgb = np.asarray(cv2.resize(rgb, (_SIDE_PX, _SIDE_PX)), np.uint8)
    return rgb


@kernel
def _in_picture(points: Floats, x_px: float, y_px: float, side_px: float, turn: float) -> Floats:
    scale, points_px = side_px / _SIDE_PX, np.empty(points.shape)
    cos, sin = scale * math.cos(turn), scale * math.sin(turn)
    for i in range(len(points)):
        u, v = points[i, 0] - _SIDE_PX / 2, points[i, 1] - _SIDE_PX / 2
        points_px[i, 0], points_px[i, 1] = x_px + cos * u - sin * v, y_px + sin * u + cos * v
        points_px[i, 2] = scale * points[i, 2]
    return points_px


@kernel
def _level_square(points_px: Floats, cos: float, sin: float) -> tuple[float, float, float]:
    """The centre and longer side of the box around (2, N) points, in turned axes."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for i in range(points_px.shape[1]):
        x, y = points_px[0, i], points_px[1, i]
        u, v = cos * x + sin * y, cos * y - sin * x
        left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    return (left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top)
