"""A solved head with its candidates: genuine ones as green dots, spurious ones as red crosses."""

import cv2
import numpy as np

from sellion.draw.heads import draw_frame
from sellion.geometry.arrays import Pixels
from sellion.imaging import Picture
from sellion.tracking import Solution

GENUINE_COLOUR, SPURIOUS_COLOUR = (40, 230, 70), (255, 50, 50)
_PAPER = 40


def draw_solution(solution: Solution, picture: Picture | None = None) -> Pixels:
    """A new RGB array: over `picture`, or else over dark grey of the camera's size."""
    width_px, height_px = solution.camera.width_px, solution.camera.height_px
    picture = picture or Picture.from_array(np.full((height_px, width_px), _PAPER, np.uint8))
    rgb = draw_frame(picture, solution)
    head_px = solution.face.box.h if solution.face else min(width_px, height_px) / 2
    radius_px = max(round(head_px / (70 if len(solution.points_px) < 400 else 150)), 2)
    is_given = np.isfinite(solution.points_px).all(axis=1)
    for x, y in solution.points_px[is_given & ~solution.genuine].round().astype(int).tolist():
        sizes_px = 2 * radius_px, max(radius_px // 2, 1)
        cv2.drawMarker(
            rgb, (x, y), SPURIOUS_COLOUR, cv2.MARKER_TILTED_CROSS, *sizes_px, cv2.LINE_AA
        )
    for x, y in solution.points_px[solution.genuine].round().astype(int).tolist():
        cv2.circle(rgb, (x, y), radius_px, GENUINE_COLOUR, cv2.FILLED, cv2.LINE_AA)
    return rgb
