"""Local descriptors of the rectified face."""

import cv2
import numpy as np

from sellion.geometry.arrays import Floats
from sellion.identity.recognisers.protocol import FittedFace


def describe(face: FittedFace) -> Floats:
    """Histograms of gradient direction, the two halves of the face averaged by visibility."""
    pixels, visible = face.rectified((80, 84), colour=False)
    grey = cv2.GaussianBlur(np.log(pixels + np.float32(16)), (0, 0), 0.8)
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False, dtype=np.float32)
    halves = []
    for side in (1, -1):
        dy, dx = np.gradient(grey[:, ::side])
        edges = np.maximum(dx[..., None] * np.cos(angles) + dy[..., None] * np.sin(angles), 0)
        edges *= visible[:, ::side, None]
        halves.append(edges[:, :40].reshape(14, 6, 8, 5, 8).mean(axis=(1, 3)))
    cells = halves[0] + halves[1]
    return np.sqrt(cells / (cells.sum(axis=2, keepdims=True) + 0.02)).ravel()
