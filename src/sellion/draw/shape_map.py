"""The shape map as a sheet of heads (Proença et al., Fig. 12)."""

import cv2
import numpy as np

from sellion.geometry import HeadPose
from sellion.geometry.arrays import Floats, Ints, Pixels
from sellion.head.raster import rasterise, vertex_normals
from sellion.labels import ShapeMap

_SHEET_PX = 2000
_LARGEST_TILE_PX = 320
_MARGIN_PX = 32
_SUPERSAMPLING = 2
_TILE_MM = 280
_HEAD_CENTRE_MM = np.array([0, 18, 75])
_TURN = HeadPose.from_angles(20, 0, 0, (0, 0, 0)).camera_from_head  # shows the nose and the chin
_TO_LAMP = np.array([-0.35, -0.45, -0.82])


def draw_shape_map(shape_map: ShapeMap) -> Pixels:
    """A grey picture of each cell's centroid head, all to one scale, with the cells' numbers."""
    size = shape_map.size
    tile_px = min(_SHEET_PX // size, _LARGEST_TILE_PX)
    sheet: Pixels = np.pad(draw_cells(shape_map, tile_px), (_MARGIN_PX, 0), constant_values=255)
    for i in range(size):
        middle_px = _MARGIN_PX + i * tile_px + tile_px // 2
        for corner_px in ((middle_px - 8, 22), (4, middle_px + 6)):
            cv2.putText(sheet, str(i), corner_px, cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 1, cv2.LINE_AA)
    return sheet


def draw_cells(shape_map: ShapeMap, tile_px: int) -> Pixels:
    """The heads alone, each in a square of `tile_px`."""
    model = shape_map.model
    tiles = [
        [draw_head(model.vertices_mm(shape), model.triangles, tile_px) for shape in row]
        for row in shape_map.centroids
    ]
    return np.block(tiles)


def draw_head(vertices_mm: Floats, triangles: Ints, side_px: int) -> Pixels:
    """A grey head, turned a little, on a white square."""
    fine_px = side_px * _SUPERSAMPLING
    turned_mm = (vertices_mm - _HEAD_CENTRE_MM) @ _TURN.T
    raster = rasterise((turned_mm / _TILE_MM + 0.5) * fine_px, triangles, (fine_px, fine_px))
    levels = 35 + 195 * np.maximum(vertex_normals(turned_mm, triangles) @ _TO_LAMP, 0)
    is_head = raster.triangle >= 0
    tile = np.full(is_head.shape, 255, np.uint8)
    tile[is_head] = (raster.weights[is_head] * levels[triangles[raster.triangle[is_head]]]).sum(1)
    return np.asarray(cv2.resize(tile, (side_px, side_px), interpolation=cv2.INTER_AREA), np.uint8)
