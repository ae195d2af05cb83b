"""The pixels of a rectified face, each tied once to its place on the mesh."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from sellion.errors import InputError
from sellion.geometry import Box
from sellion.geometry.arrays import Bools, Floats
from sellion.head import HeadModel, LandmarkMap
from sellion.head.raster import Raster, rasterise, vertex_normals

# The part of the mean head's frontal view that is shown, in the paper's proportions of 40 to 42.
WINDOW_MM = Box(-72.0, -36.0, 144.0, 151.2)
MIN_SIDE_PX, MAX_SIDE_PX = 8, 2048

_EARS_AND_NECK_Z_MM = 56.0
_SLIT_DEPTH_MM = 4.0


@dataclass(frozen=True, eq=False)
class FaceGrid:
    inside: Bools
    """(H, W): the N pixels that show the face."""
    places: LandmarkMap
    """Their barycentric places, in reading order."""
    normals: Floats
    """(N, 3) outward unit normals of the mean head there."""

    @staticmethod
    @lru_cache(8)
    def of(model: HeadModel, size_px: tuple[int, int]) -> "FaceGrid":
        """The mean head at rest, seen squarely from afar, at a (width, height)."""
        if not MIN_SIDE_PX <= min(size_px) <= max(size_px) <= MAX_SIDE_PX:
            raise InputError(
                f"a rectified face's sides are {MIN_SIDE_PX} to {MAX_SIDE_PX} px, not {size_px}"
            )
        vertices = model.mean_mm - np.array([WINDOW_MM.x, WINDOW_MM.y, 0])
        vertices[:, :2] = vertices[:, :2] * size_px / (WINDOW_MM.w, WINDOW_MM.h) - 0.5
        raster = rasterise(vertices, model.triangles, size_px)
        _close_slits(raster)
        # Under the jaw the neck comes further forward than it does beside the ears.
        y_mm = WINDOW_MM.y + (np.arange(size_px[1])[:, None] + 0.5) * WINDOW_MM.h / size_px[1]
        inside = raster.depth < _EARS_AND_NECK_Z_MM - np.maximum(y_mm - 78, 0) * 0.85
        places = LandmarkMap((), model.triangles[raster.triangle[inside]], raster.weights[inside])
        normals = places.interpolate(vertex_normals(model.mean_mm, model.triangles))
        return FaceGrid(inside, places, normals / np.linalg.norm(normals, axis=1, keepdims=True))


def _close_slits(raster: Raster) -> None:
    """Between closed lips some pixels see far into the mouth; give each the lip above it."""
    reach = 1 + len(raster.depth) // 60
    around_mm = cv2.morphologyEx(
        raster.depth, cv2.MORPH_OPEN, np.ones((2 * reach + 1, 1), np.uint8)
    )
    is_slit = raster.depth > around_mm + _SLIT_DEPTH_MM
    rows = np.maximum.accumulate(np.where(is_slit, 0, np.arange(len(is_slit))[:, None]), axis=0)
    for field in raster:
        field[:] = field[rows, np.arange(is_slit.shape[1])]
