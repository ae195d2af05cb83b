"""A pose from the detector's six points, for faces that the landmark network cannot read.

The points are no projection of a rigid head: hidden ones are guesses, and all lag behind a turn.
So the rotation is a regression on them, which `tools/calibrate_keypoints.py` fits, and only the
position comes from the head model.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sellion.fitting.optimiser import Estimate
from sellion.fitting.sight import along_sight
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel, landmark_map
from sellion.imaging import Picture
from sellion.networks import Crop, Detection, FaceDetector

SHIPPED_PATH = Path(__file__).parent / "data" / "keypoints.npz"
MIRRORED = [1, 0, 2, 3, 5, 4]
CROP_MARGIN = 3.3  # on a face that fills its view, the detector turns a profile 30° to the front

_LANDMARKS = "pupil_right", "pupil_left", "pronasale", "stomion", "tragion_right", "tragion_left"
_SIDES = np.array([-0.5, 0.5, 0, 0, -1, 1])
_MAX_STRANGENESS = 3.0
_SIDE_PX = 256


class KeypointFit(NamedTuple):
    estimate: Estimate
    """With every action at rest."""
    quality: float
    """From 0 to 1: the detector's mean score, less where its points are unlike a face's."""


class Look(NamedTuple):
    score: float
    points: Floats
    """(6, 2) in the crop, from the centre of the detector's box and in units of its side."""
    points_px: Floats
    """The same in the picture."""


@dataclass(frozen=True, eq=False)
class KeypointCalibration:
    mean: Floats
    """(12,) of `Look.points`."""
    whitening: Floats
    """(12, 12)"""
    hidden: Floats
    """(13, H) random weights, the last row being offsets."""
    rotation: Floats
    """(13 + H, 9) from `terms` to a rotation against the line of sight."""

    def terms(self, points: Floats) -> Floats:
        """(..., 13 + H) for (..., 12) points."""
        linear = np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
        return np.concatenate([linear, np.tanh(linear @ self.hidden)], axis=-1)

    def strangeness(self, points: Floats) -> float:
        """About 1 for the (12,) points of a face."""
        return math.sqrt(np.mean(((points - self.mean) @ self.whitening) ** 2))

    @staticmethod
    @cache
    def shipped() -> "KeypointCalibration":
        with np.load(SHIPPED_PATH) as arrays:
            return KeypointCalibration(**arrays)


def fit_keypoints(
    detector: FaceDetector, picture: Picture, detection: Detection, camera: Camera, model: HeadModel
) -> KeypointFit | None:
    """Look again at either detector's find: upright, then levelled, then also in a mirror.

    None unless two of the three looks show a face.
    """
    calibration = KeypointCalibration.shipped()
    crop = Crop(*detection.box.centre_px, CROP_MARGIN * math.sqrt(detection.box.area_px), 0.0)
    total, quality = np.zeros((3, 3)), 0.0
    places_px: list[Floats] = []
    for mirrored in (False, True, False):
        look = look_at(detector, picture, crop, mirrored)
        strangeness = calibration.strangeness(look.points.ravel()) if look else math.inf
        if look is None or not strangeness < _MAX_STRANGENESS:
            if not places_px:
                return None
            continue
        cos, sin = math.cos(crop.angle_rad), math.sin(crop.angle_rad)
        in_crop = (calibration.terms(look.points.ravel()) @ calibration.rotation).reshape(3, 3)
        total += np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ in_crop
        quality += look.score / (1 + (strangeness / 2) ** 4) / 3
        places_px.append(look.points_px)
        crop = crop._replace(angle_rad=math.atan2(-total[0, 1], total[1, 1]))
    if len(places_px) < 2:
        return None
    u, _, vt = np.linalg.svd(total)
    u[:, 2] *= np.linalg.det(u @ vt)
    estimate = _placed(u @ vt, np.mean(places_px, axis=0), camera, model)
    return KeypointFit(estimate, quality) if estimate.position_mm[2] > 0 else None


def look_at(detector: FaceDetector, picture: Picture, crop: Crop, mirrored: bool) -> Look | None:
    """What the short-range detector makes of the face in the middle of `crop`."""
    to_picture, middle = crop.picture_from_crop(_SIDE_PX), (_SIDE_PX - 1) / 2
    rgb = picture.warp_rgb(to_picture, (_SIDE_PX, _SIDE_PX))
    view = Picture.from_array(np.asarray(cv2.flip(rgb, 1)) if mirrored else rgb)
    for score, box, points_px in detector.detect_near(view):
        if box.contains(middle, middle):
            points = (points_px - box.centre_px) / math.sqrt(box.area_px)
            offsets_px = points_px - middle
            if mirrored:
                points, offsets_px = (part[MIRRORED] * (-1, 1) for part in (points, offsets_px))
            return Look(score, points, offsets_px @ to_picture[:, :2].T + crop[:2])
    return None


def _placed(rotation: Floats, points_px: Floats, camera: Camera, model: HeadModel) -> Estimate:
    weights = np.clip(1 - 1.5 * _SIDES * rotation[2, 0], 0, 1)  # the far side is guessed
    weights /= weights.sum()
    head_mm = _landmarks_mm(model)
    centre_mm = weights @ head_mm
    turned_mm = (head_mm - centre_mm) @ rotation[:2].T
    on_plane = (points_px - (camera.cx_px, camera.cy_px)) / (camera.fx_px, camera.fy_px)
    z_mm = (weights @ turned_mm**2).sum() / (weights @ (turned_mm * on_plane)).sum()
    x, y = (weights @ on_plane).tolist()
    return along_sight(rotation, centre_mm, (x, y), z_mm, len(model.action_mm))


@lru_cache(8)
def _landmarks_mm(model: HeadModel) -> Floats:
    places = landmark_map("anatomical")
    return places.interpolate(model.mean_mm)[[places.index(name) for name in _LANDMARKS]]
