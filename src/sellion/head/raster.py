"""Which triangle of a mesh each pixel sees."""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats, Ints


class Raster(NamedTuple):
    triangle: Ints
    """(H, W) index of the nearest triangle, or -1."""
    weights: Floats
    """(H, W, 3) barycentric place in it, measured in the picture."""
    depth: Floats
    """(H, W); infinite where there is no triangle."""


def rasterise(
    vertices_px: Floats, triangles: Ints, size_px: tuple[int, int], front_only: bool = False
) -> Raster:
    """Z-buffer (V, 3) vertices given as x and y in pixels and a depth that grows with distance.

    `front_only` halves the work where the mesh is seen from outside.
    """
    width, height = size_px
    raster = Raster(
        np.full((height, width), -1, np.int32),
        np.zeros((height, width, 3), np.float32),
        np.full((height, width), np.inf, np.float32),
    )
    _fill(
        np.array(vertices_px, np.float64, order="C"),
        np.array(triangles, np.int32),
        front_only,
        *raster,
    )
    return raster


@kernel
def _fill(
    vertices: Floats,
    triangles: Ints,
    front_only: bool,
    triangle: Ints,
    weights: Floats,
    depth: Floats,
) -> None:
    height, width = depth.shape
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay = vertices[a, 0], vertices[a, 1]
        bx, by = vertices[b, 0] - ax, vertices[b, 1] - ay
        cx, cy = vertices[c, 0] - ax, vertices[c, 1] - ay
        area = bx * cy - by * cx
        if not 1e-12 < abs(area) < 1e12 or (front_only and area > 0):
            continue
        left = math.ceil(max(ax + min(bx, cx, 0.0), 0.0))
        right = math.floor(min(ax + max(bx, cx, 0.0), width - 1.0))
        top = math.ceil(max(ay + min(by, cy, 0.0), 0.0))
        bottom = math.floor(min(ay + max(by, cy, 0.0), height - 1.0))
        bx, by, cx, cy = bx / area, by / area, cx / area, cy / area
        for y in range(np.uint64(top), np.uint64(max(bottom + 1, 0))):
            for x in range(np.uint64(left), np.uint64(max(right + 1, 0))):
                wb = (x - ax) * cy - (y - ay) * cx
                wc = bx * (y - ay) - by * (x - ax)
                wa = 1 - wb - wc
                z = wa * vertices[a, 2] + wb * vertices[b, 2] + wc * vertices[c, 2]
                if wa > -1e-9 and wb > -1e-9 and wc > -1e-9 and z < depth[y, x]:
                    triangle[y, x], depth[y, x] = t, z
                    weights[y, x, 0], weights[y, x, 1], weights[y, x, 2] = wa, wb, wc


def vertex_normals(vertices_mm: Floats, triangles: Ints) -> Floats:
    """(V, 3) outward unit normals, each the area-weighted mean of the triangles around it."""
    a, b, c = vertices_mm[triangles.T]
    normals = np.zeros_like(vertices_mm)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    return normals
