"""The upright crops that deep networks were trained on."""

import cv2
import numpy as np

from sellion.geometry.arrays import Floats, Pixels
from sellion.imaging import Picture

_MAX_SUPERSAMPLING = 6


def aligned_chip(picture: Picture, points_px: Floats, places_px: Floats, side_px: int) -> Pixels:
    """The square, turned and scaled, in which (N, 2) `points_px` come nearest to `places_px`."""
    # As complex numbers, a similarity transform is a straight line: point = slope * place + shift.
    points, places = points_px @ (1, 1j), places_px @ (1, 1j)
    spread = places - places.mean()
    slope = np.vdot(spread, points) / np.vdot(spread, spread)
    shift = points.mean() - slope * places.mean()
    # A large face is sampled finely and then averaged, or its detail would alias.
    fine = int(np.clip(round(abs(slope)), 1, _MAX_SUPERSAMPLING))
    shift += slope * (1 + 1j) * (0.5 / fine - 0.5)
    slope /= fine
    affine = [[slope.real, -slope.imag, shift.real], [slope.imag, slope.real, shift.imag]]
    chip = picture.warp_rgb(np.array(affine), (fine * side_px, fine * side_px))
    return np.asarray(cv2.resize(chip, (side_px, side_px), interpolation=cv2.INTER_AREA), np.uint8)
