"""Scenes made of three real faces, and a recogniser whose scores a test decides."""

from dataclasses import dataclass, field

import cv2
import numpy as np

import sellion
from sellion.identity.recognisers import Calibration

SIDE_PX = 200


def portrait(rgb):
    """The face in the middle of a square, at the same size whoever it is."""
    box = sellion.analyze(rgb)[0].box
    scale = 0.55 * SIDE_PX / box.h
    affine = np.c_[scale * np.eye(2), SIDE_PX / 2 - scale * np.array(box.centre_px)]
    return cv2.warpAffine(rgb, affine, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REPLICATE)


def scene(*placed, width_px=640):
    """Portraits at their x, each in front of the last, before a wall that never changes."""
    wall = np.random.default_rng(0).integers(0, 255, (6, 16, 3), np.uint8)
    rgb = cv2.resize(wall, (width_px, 360), interpolation=cv2.INTER_CUBIC)
    for picture, x_px in placed:
        rgb[80 : 80 + SIDE_PX, x_px + 35 : x_px + SIDE_PX - 35] = picture[:, 35:-35]
    return rgb


@dataclass
class Scripted:
    """Gives the template that was put in a face's `shape`, and counts its calls."""

    spec: str = "scripted"
    fingerprint: str = "scripted 1"
    calibration: Calibration | None = field(default_factory=lambda: Calibration(0, 0.13, 1000))
    calls: int = 0

    def template(self, face):
        self.calls += 1
        return (face.shape / np.linalg.norm(face.shape)).astype(np.float32)
