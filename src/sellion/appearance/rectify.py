"""The face seen from the front and at rest: x = W(y, b) of Raducanu and Dornaika, eq. 3."""

from typing import NamedTuple

import cv2
import numpy as np

from sellion.appearance.grid import FaceGrid
from sellion.geometry import Box, Camera, HeadPose
from sellion.geometry.arrays import Bools, Floats, Ints, Pixels
from sellion.head.raster import rasterise
from sellion.imaging import Picture

_DEPTH_MAP_SIDE_PX = 128
_HIDDEN_BEHIND_MM = 12.0
_FEATHER = 0.025  # of the width
_MIN_FACING = 0.3  # cosine; skin seen more steeply than this is a smear


class RectifiedFace(NamedTuple):
    pixels: Pixels
    """(H, W, 3) RGB or (H, W) grey, black outside the face."""
    visible: Bools
    """(H, W): where the camera saw the skin. A hidden pixel shows its mirror image, if seen."""


def rectify(
    picture: Picture,
    camera: Camera,
    pose: HeadPose,
    vertices_mm: Floats,
    triangles: Ints,
    grid: FaceGrid,
    colour: bool,
) -> RectifiedFace:
    """Warp `picture` from a fitted head, given in the head frame, onto `grid`."""
    vertices_mm = pose.to_camera_mm(vertices_mm).astype(np.float32)
    points_mm = grid.places.interpolate(vertices_mm)
    points_px = camera.project_px(points_mm)

    sight = np.array(pose.position_mm) @ pose.camera_from_head
    facing = -grid.normals @ sight / np.linalg.norm(sight)
    # Steep skin counts as seen as long as it is no steeper than from the front.
    seen = facing > np.minimum(_MIN_FACING, -0.6 * grid.normals[:, 2])
    x_px, y_px = points_px.T
    seen &= (x_px > -0.5) & (x_px < camera.width_px - 0.5)
    seen &= (y_px > -0.5) & (y_px < camera.height_px - 0.5)
    face_box = Box.around(points_px)
    nearest_mm = _nearest_depth_mm(vertices_mm, triangles, camera, face_box, points_px)
    seen &= points_mm[:, 2] < nearest_mm + _HIDDEN_BEHIND_MM
    visible = np.zeros_like(grid.inside)
    visible[grid.inside] = seen

    map_px = np.zeros((*visible.shape, 2), np.float32)
    map_px[grid.inside] = points_px
    pixels = picture.sample_rgb(map_px, spacing_px=face_box.h / len(visible))
    pixels = _filled_from_mirror(pixels, visible, grid.inside)
    pixels[~grid.inside] = 0
    if not colour:
        pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    return RectifiedFace(pixels, visible)


def _filled_from_mirror(pixels: Pixels, visible: Bools, inside: Bools) -> Pixels:
    """Replace hidden skin by the other side's, fading it in over the seen skin beside it."""
    hidden = (inside & ~visible).astype(np.float32)
    side = 2 * round(_FEATHER * hidden.shape[1]) + 1
    doubt = np.minimum(3 * cv2.blur(cv2.blur(hidden, (side, side)), (side, side)), 1)
    doubt = np.maximum(doubt, hidden)
    own, other = (1 - doubt) + 1e-4, np.maximum(doubt - doubt[:, ::-1], 0)
    return np.asarray(
        cv2.blendLinear(pixels, cv2.flip(pixels, 1), own * 1e3, other * 1e3), np.uint8
    )


def _nearest_depth_mm(
    vertices_mm: Floats, triangles: Ints, camera: Camera, box: Box, points_px: Floats
) -> Floats:
    """The depth of the first skin on the ray through each point, from a small depth map."""
    scale = (_DEPTH_MAP_SIDE_PX - 1) / max(box.w, box.h, 1e-6)
    in_map = (camera.project_px(vertices_mm) - (box.x, box.y)) * scale
    size_px = (_DEPTH_MAP_SIDE_PX, _DEPTH_MAP_SIDE_PX)
    depth_mm = rasterise(np.column_stack([in_map, vertices_mm[:, 2]]), triangles, size_px).depth
    cols, rows = np.rint((points_px - (box.x, box.y)) * scale).astype(np.intp).T
    return np.asarray(depth_mm[rows, cols])
