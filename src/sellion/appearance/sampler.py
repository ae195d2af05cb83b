"""Reading the rectified face's grey levels, and their slopes, at a pose."""

import math
from typing import NamedTuple

import numpy as np

from sellion.appearance.grid import WINDOW_MM, FaceGrid
from sellion.compiled import kernel
from sellion.fitting.optimiser import Estimate, turned_points_mm
from sellion.fitting.surface import Surface, as_columns
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel, landmark_map
from sellion.imaging import GreyPatch

_EYE_HALF_SIZE_MM = (13.0, 6.5)


class Samples(NamedTuple):
    """One value, or one column, for each of the grid's N pixels."""

    levels: Floats
    seen: Floats
    """1 for skin that faces the camera, falling to 0 at the outline and outside the picture."""
    per_mm: Floats
    """(3, N): how the level changes as the point moves in the camera frame."""
    turned_mm: Floats
    cells: Floats
    """(2, N): column and row in the patch."""


class FaceSampler:
    """Samples faces on one grid. It holds nothing about any one face."""

    def __init__(self, model: HeadModel, size_px: tuple[int, int]) -> None:
        self.grid = grid = FaceGrid.of(model, size_px)
        self.surface = Surface.of(model, grid.places)
        self.spacing_mm = WINDOW_MM.w / size_px[0]
        self._normals = as_columns(grid.normals)
        self.mobility_mm = np.sqrt((self.surface.action_mm[:, :2] ** 2).sum(axis=(0, 1)))
        """(N,) how far the actions can move each pixel."""
        anatomy = landmark_map("anatomical")
        pupils = [anatomy.index("pupil_left"), anatomy.index("pupil_right")]
        from_pupils_mm = (
            anatomy.interpolate(model.mean_mm)[pupils, :2, None] - self.surface.mean_mm[:2]
        )
        reach = np.hypot(*np.swapaxes(from_pupils_mm / np.c_[list(_EYE_HALF_SIZE_MM)], 0, 1))
        self.eyes = np.array(reach < 1, np.float32)
        """(2, N): 1 for the pixels of the left and of the right eye."""

    def sample(
        self, patch: GreyPatch, camera: Camera, estimate: Estimate, rest_mm: Floats
    ) -> Samples:
        turned_mm = turned_points_mm(estimate, rest_mm, self.surface.action_mm)
        intrinsics = (
            camera.fx_px / patch.step_px,
            camera.fy_px / patch.step_px,
            (camera.cx_px - patch.origin_x_px) / patch.step_px,
            (camera.cy_px - patch.origin_y_px) / patch.step_px,
        )
        levels, seen, per_mm, cells = _sample(
            patch.levels, intrinsics, estimate, turned_mm, self._normals
        )
        return Samples(levels, seen, per_mm, turned_mm, cells)


@kernel
def _sample(
    patch: Floats,
    intrinsics: tuple[float, float, float, float],
    estimate: Estimate,
    turned_mm: Floats,
    normals: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    count = turned_mm.shape[1]
    height, width = patch.shape
    levels, seen = np.empty(count, np.float32), np.empty(count, np.float32)
    per_mm, cells = np.empty((3, count), np.float32), np.empty((2, count), np.float32)
    fx, fy, cx, cy = intrinsics
    rotation = estimate.camera_from_head
    tx, ty, tz = estimate.position_mm[0], estimate.position_mm[1], estimate.position_mm[2]
    back = -1 / math.sqrt(tx * tx + ty * ty + tz * tz)
    to_camera_x = back * (tx * rotation[0, 0] + ty * rotation[1, 0] + tz * rotation[2, 0])
    to_camera_y = back * (tx * rotation[0, 1] + ty * rotation[1, 1] + tz * rotation[2, 1])
    to_camera_z = back * (tx * rotation[0, 2] + ty * rotation[1, 2] + tz * rotation[2, 2])
    for i in range(count):
        inverse_z = 1 / (turned_mm[2, i] + tz)
        u, v = (turned_mm[0, i] + tx) * inverse_z, (turned_mm[1, i] + ty) * inverse_z
        x, y = fx * u + cx, fy * v + cy
        if not (inverse_z > 0 and 0 <= x < width - 1 and 0 <= y < height - 1):
            levels[i] = seen[i] = per_mm[0, i] = per_mm[1, i] = per_mm[2, i] = 0
            cells[0, i] = cells[1, i] = 0
            continue
        col, row = np.uint32(x), np.uint32(y)
        right, below = x - col, y - row
        a, b = patch[row, col], patch[row, col + np.uint32(1)]
        c, d = patch[row + np.uint32(1), col], patch[row + np.uint32(1), col + np.uint32(1)]
        top, bottom = a + right * (b - a), c + right * (d - c)
        levels[i] = top + below * (bottom - top)
        along_x = ((b - a) + below * (d - c - b + a)) * fx * inverse_z
        along_y = (bottom - top) * fy * inverse_z
        per_mm[0, i], per_mm[1, i], per_mm[2, i] = along_x, along_y, -along_x * u - along_y * v
        cells[0, i], cells[1, i] = x, y
        facing = (
            normals[0, i] * to_camera_x + normals[1, i] * to_camera_y + normals[2, i] * to_camera_z
        )
        seen[i] = min(max((facing - 0.3) / 0.35, 0.0), 1.0)
    return levels, seen, per_mm, cells
