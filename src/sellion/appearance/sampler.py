"""Reading the rectified face's grey levels, and their slopes, at a pose."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from sellion.appearance.grid import WINDOW_MM, FaceGrid
from sellion.compiled import kernel
from sellion.fitting.optimiser import Estimate, turned_points_mm
from sellion.fitting.surface import Surface, as_columns
from sellion.geometry.arrays import Floats
from sellion.geometry.distortion import plane_to_pixels, slopes
from sellion.head import HeadModel, landmark_map
from sellion.imaging import GreyPatch

_EYE_HALF_SIZE_MM = (13.0, 6.5)
_STEEPEST_FACING, _FACING_RAMP = 0.45, 0.3
_CLEARANCE_RAD = 0.2


class Samples(NamedTuple):
    """One value for each of the grid's N pixels."""

    levels: Floats
    seen: Floats
    """1 for skin that faces the camera, falling to 0 at the outline and outside the picture."""


class Skin(NamedTuple):
    """One person's face at the grid's pixels."""

    rest_mm: Floats
    action_mm: Floats
    normals: Floats
    clear_yaws_rad: Floats


class FaceSampler:
    """Samples faces on one grid. It holds nothing about any one face."""

    def __init__(self, model: HeadModel, size_px: tuple[int, int]) -> None:
        self.grid = grid = FaceGrid.of(model, size_px)
        self.surface = Surface.of(model, grid.places)
        self.spacing_mm = WINDOW_MM.w / size_px[0]
        self._normals = as_columns(grid.normals)
        self._clear_yaws = _clear_yaws_rad(grid, self.surface.mean_mm)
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

    def skin(self, shape: Floats) -> Skin:
        surface = self.surface
        return Skin(surface.rest_mm(shape), surface.action_mm, self._normals, self._clear_yaws)


def _clear_yaws_rad(grid: FaceGrid, mean_mm: Floats) -> Floats:
    """(2, N): between which yaws nothing else in its row, above all the nose, hides each pixel."""
    rows = np.nonzero(grid.inside)[0]
    limits = []
    for x_mm, _, z_mm in np.split(mean_mm, np.flatnonzero(np.diff(rows)) + 1, axis=1):
        bearing = np.arctan2(x_mm - x_mm[:, None], z_mm[:, None] - z_mm)
        left = np.where(bearing < 0, bearing, -np.pi).max(axis=1)
        limits.append([left, np.where(bearing > 0, bearing, np.pi).min(axis=1)])
    return np.hstack(limits).astype(np.float32)


@kernel
def sample(
    grey: GreyPatch, intrinsics: Floats, estimate: Estimate, skin: Skin
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """The fields of `Samples`, and three more with a column for each pixel.

    These are how its level changes as its point moves in the camera frame, that point as turned,
    and its column and row in the patch.
    """
    turned_mm = turned_points_mm(estimate, skin.rest_mm, skin.action_mm)
    patch, normals, clear_yaws = grey.levels, skin.normals, skin.clear_yaws_rad
    count = turned_mm.shape[1]
    height, width = patch.shape
    levels, seen = np.empty(count, np.float32), np.empty(count, np.float32)
    per_mm, cells = np.empty((3, count), np.float32), np.empty((2, count), np.float32)
    rotation, position = estimate.camera_from_head, estimate.position_mm
    tx, ty, tz = f32(position[0]), f32(position[1]), f32(position[2])
    back = -1 / math.sqrt(tx * tx + ty * ty + tz * tz)
    view_x = f32(back * (tx * rotation[0, 0] + ty * rotation[1, 0] + tz * rotation[2, 0]))
    view_y = f32(back * (tx * rotation[0, 1] + ty * rotation[1, 1] + tz * rotation[2, 1]))
    view_z = f32(back * (tx * rotation[0, 2] + ty * rotation[1, 2] + tz * rotation[2, 2]))
    yaw = f32(math.atan2(view_x, -view_z))
    # Only the middle loop reads scattered cells; the others run as SIMD.
    inverse_z = np.empty(count, np.float32)
    for i in range(count):
        inverse_z[i] = f32(1) / max(turned_mm[2, i] + tz, f32(1))
    for axis, shift in ((0, tx), (1, ty)):
        for i in range(count):
            cells[axis, i] = (turned_mm[axis, i] + shift) * inverse_z[i]
    in_cells = intrinsics.copy()
    for axis, origin_px in ((0, grey.origin_x_px), (1, grey.origin_y_px)):
        in_cells[axis] /= grey.step_px
        in_cells[2 + axis] = (intrinsics[2 + axis] - origin_px) / grey.step_px
    plane_to_pixels(cells, in_cells)
    for i in range(count):
        facing = normals[0, i] * view_x + normals[1, i] * view_y + normals[2, i] * view_z
        clearance = min(yaw - clear_yaws[0, i], clear_yaws[1, i] - yaw) * f32(1 / _CLEARANCE_RAD)
        share = min((facing - f32(_STEEPEST_FACING)) * f32(1 / _FACING_RAMP), clearance)
        seen[i] = min(max(share, f32(0)), f32(1))
    last_x, last_y, one = f32(width - 1), f32(height - 1), np.uint32(1)
    for i in range(count):
        x, y = cells[0, i], cells[1, i]
        if seen[i] > 0 and 0 <= x < last_x and 0 <= y < last_y:
            col, row = np.uint32(x), np.uint32(y)
            right, below = x - f32(col), y - f32(row)
            a, b = patch[row, col], patch[row, col + one]
            c, d = patch[row + one, col], patch[row + one, col + one]
            top, bottom = a + right * (b - a), c + right * (d - c)
            levels[i] = top + below * (bottom - top)
            per_mm[0, i], per_mm[1, i] = b - a + below * (d - c - b + a), bottom - top
        else:
            levels[i] = seen[i] = per_mm[0, i] = per_mm[1, i] = 0
    # From slopes along the patch to slopes in space; one stretch of the lens serves a whole face.
    stretch = slopes(position[0] / position[2], position[1] / position[2], intrinsics)
    xx, xy = f32(in_cells[0] * stretch[0]), f32(in_cells[0] * stretch[1])
    yx, yy = f32(in_cells[1] * stretch[2]), f32(in_cells[1] * stretch[3])
    for i in range(count):
        per_x = (per_mm[0, i] * xx + per_mm[1, i] * yx) * inverse_z[i]
        per_y = (per_mm[0, i] * xy + per_mm[1, i] * yy) * inverse_z[i]
        outward = per_x * (turned_mm[0, i] + tx) + per_y * (turned_mm[1, i] + ty)
        per_mm[0, i], per_mm[1, i], per_mm[2, i] = per_x, per_y, -outward * inverse_z[i]
    return levels, seen, per_mm, turned_mm, cells
