"""The eight ways in which stored pixels can be turned or mirrored for display."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sellion.geometry.arrays import Pixels


class Orientation(NamedTuple):
    """Steps from stored to upright pixels, taken in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> "Orientation":
        """Values 2 to 8 of the EXIF tag move pixels; viewers ignore any other."""
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def from_display_matrix(cls, matrix: Sequence[int]) -> "Orientation":
        """The nearest quarter turn. FFmpeg shows the pixel (p, q) at (ap + cq, bp + dq)."""
        a, b, _, c, d = matrix[:5]
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def upright(self, pixels: Pixels) -> Pixels:
        if self.transpose:
            pixels = np.asarray(cv2.transpose(pixels))
        if self.flip_x or self.flip_y:
            both = self.flip_x and self.flip_y
            pixels = np.asarray(cv2.flip(pixels, -1 if both else int(self.flip_x)))
        return pixels
