"""The face seen from the front and at rest: x = W(y, b) of Raducanu and Dornaika, eq. 3."""

from typing import NamedTuple

import cv2
import numpy as np

from sellion.appearance.grid import FaceGrid
from sellion.compiled import kernel
from sellion.geometry import Box, Camera, HeadPose
from sellion.geometry.arrays import Bools, Floats, Ints, Pixels
from sellion.geometry.distortion import plane_to_pixels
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
    vertices_mm = pose.to_camera_mm(vertices_mm)
    points = _rays(vertices_mm, grid.places.vertices, grid.places.weights, camera.intrinsics)
    face_box = Box.around(points[:2].T)
    # The first skin on each ray, from a small depth map of the face.
    scale = (_DEPTH_MAP_SIDE_PX - 1) / max(face_box.w, face_box.h, 1e-6)
    in_map = np.column_stack(
        [(camera.project_px(vertices_mm) - face_box[:2]) * scale, vertices_mm[:, 2]]
    )
    nearest_mm = rasterise(in_map, triangles, (_DEPTH_MAP_SIDE_PX,) * 2, front_only=True).depth
    sight = np.array(pose.position_mm) @ pose.camera_from_head
    map_px, visible = _laid_out(
        points,
        grid.inside,
        grid.normals,
        sight / np.linalg.norm(sight),
        (camera.width_px, camera.height_px),
        nearest_mm,
        (face_box.x, face_box.y, scale),
    )
    pixels = picture.sample_rgb(map_px, spacing_px=face_box.h / len(visible))
    pixels = _filled_from_mirror(pixels, visible, grid.inside)
    pixels = np.asarray(cv2.copyTo(pixels, grid.inside.view(np.uint8)), np.uint8)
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


@kernel
def _rays(vertices_mm: Floats, corners: Ints, weights: Floats, intrinsics: Floats) -> Floats:
    """(3, N): x and y in the picture, and depth, of barycentric places on a posed mesh."""
    points = np.zeros((3, len(corners)))
    for i in range(len(corners)):
        for k in range(3):
            for axis in range(3):
                points[axis, i] += weights[i, k] * vertices_mm[corners[i, k], axis]
        points[2, i] = max(points[2, i], 1.0)
        points[0, i], points[1, i] = points[0, i] / points[2, i], points[1, i] / points[2, i]
    plane_to_pixels(points, intrinsics)
    return points


@kernel
def _laid_out(
    points: Floats,
    inside: Bools,
    normals: Floats,
    sight: Floats,
    picture_px: tuple[int, int],
    nearest_mm: Floats,
    map_frame: tuple[float, float, float],
) -> tuple[Floats, Bools]:
    """The (H, W, 2) place of each pixel in the picture, and whether the camera saw its skin."""
    height, width = inside.shape
    map_px, visible = np.zeros((height, width, 2), np.float32), np.zeros((height, width), np.bool_)
    (left_px, top_px, scale), last, i = map_frame, len(nearest_mm) - 1, 0
    for row in range(height):
        for col in range(width):
            if not inside[row, col]:
                continue
            x_px, y_px, z_mm = points[0, i], points[1, i], points[2, i]
            map_px[row, col, 0], map_px[row, col, 1] = x_px, y_px
            facing = -(
                normals[i, 0] * sight[0] + normals[i, 1] * sight[1] + normals[i, 2] * sight[2]
            )
            # Steep skin counts as seen as long as it is no steeper than from the front.
            if (
                facing > min(_MIN_FACING, -0.6 * normals[i, 2])
                and -0.5 < x_px < picture_px[0] - 0.5
                and -0.5 < y_px < picture_px[1] - 0.5
            ):
                u, v = int((x_px - left_px) * scale + 0.5), int((y_px - top_px) * scale + 0.5)
                visible[row, col] = (
                    z_mm < nearest_mm[min(v, last), min(u, last)] + _HIDDEN_BEHIND_MM
                )
            i += 1
    return map_px, visible
