"""Hiding a head."""

import cv2
import numpy as np

from sellion.geometry import Box
from sellion.geometry.arrays import Pixels

_REACH = 0.95  # from the middle of the face, in face sizes: past the hair and the ears
_CELLS = 4  # across all of that, so a face keeps about four colours and no features
_OPAQUE_TO = 0.82


def blur_head(rgb: Pixels, face: Box) -> None:
    """Replace the head around a face with a wash of its colours, which cannot be sharpened."""
    (x_px, y_px), reach_px = face.centre_px, _REACH * max(face.w, face.h, 1)
    in_view = Box(x_px, y_px, 0, 0).grown(reach_px).intersection(Box(0, 0, *rgb.shape[1::-1]))
    left, top, width, height = (int(value) for value in in_view)
    part = rgb[top : top + height + 1, left : left + width + 1]
    if not part.size:
        return
    rows, cols = np.ogrid[top : top + part.shape[0], left : left + part.shape[1]]
    cells = np.maximum(np.rint(np.divide(part.shape[1::-1], 2 * reach_px) * _CELLS), 1)
    coarse = cv2.resize(part, cells.astype(int).tolist(), interpolation=cv2.INTER_AREA)
    wash = cv2.resize(coarse, part.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    off_centre = np.hypot(cols - x_px, rows - y_px, dtype=np.float32) / np.float32(reach_px)
    cover = np.clip((1 - off_centre) / (1 - _OPAQUE_TO), 0, 1)
    part[:] = cv2.blendLinear(wash, part, cover, 1 - cover)
