"""Pictures of a head at a known pose, coloured from photos that it was fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sellion.geometry import Box, Camera, HeadPose
from sellion.geometry.arrays import Floats, Ints, Pixels
from sellion.head.raster import rasterise, vertex_normals

_SUPERSAMPLING = 2
_HIDDEN_BEHIND_MM = 8.0


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo, and where each vertex of the head lies in it."""

    rgb: Pixels
    vertices_px: Floats
    quality: Floats
    """(V,) how well each vertex was seen, above 0."""

    @classmethod
    def of(cls, rgb: Pixels, camera: Camera, vertices_mm: Floats, triangles: Ints) -> "Photo":
        """From the head's vertices in the camera frame."""
        vertices_px = camera.project_px(vertices_mm)
        size_px = camera.width_px, camera.height_px
        depth_mm = rasterise(np.c_[vertices_px, vertices_mm[:, 2]], triangles, size_px).depth
        cols, rows = np.clip(np.rint(vertices_px), 0, np.subtract(size_px, 1)).astype(int).T
        is_seen = vertices_mm[:, 2] < depth_mm[rows, cols] + _HIDDEN_BEHIND_MM
        rays = vertices_mm / np.linalg.norm(vertices_mm, axis=1, keepdims=True)
        facing = -(vertex_normals(vertices_mm, triangles) * rays).sum(axis=1)
        return cls(rgb, vertices_px, is_seen * np.maximum(facing, 0) ** 3 + 1e-4)


def render_head(
    background: Pixels,
    camera: Camera,
    pose: HeadPose,
    vertices_mm: Floats,
    triangles: Ints,
    photos: Sequence[Photo],
    light: tuple[float, float, float] = (0, 0, 0),
) -> Pixels:
    """Draw a head, given in the head frame, over a copy of `background`.

    `light` points to a lamp that is fixed to the camera; its length is the shading's strength.
    """
    vertices_mm = pose.to_camera_mm(vertices_mm)
    vertices_px = camera.project_px(vertices_mm)
    in_view = Box(0, 0, camera.width_px, camera.height_px)
    x, y, w, h = (int(v) for v in Box.around(vertices_px).grown(2).intersection(in_view))
    picture = background.copy()
    if not w or not h:
        return picture
    fine_px = (vertices_px - (x, y) + 0.5) * _SUPERSAMPLING - 0.5
    size_px = w * _SUPERSAMPLING, h * _SUPERSAMPLING
    raster = rasterise(np.c_[fine_px, vertices_mm[:, 2]], triangles, size_px)
    is_head = raster.triangle >= 0

    shares = np.array([photo.quality for photo in photos])
    shares *= (1 + vertex_normals(vertices_mm, triangles) @ light) / shares.sum(axis=0)
    per_vertex = np.hstack([np.c_[p.vertices_px, s] for p, s in zip(photos, shares, strict=True)])
    corners = per_vertex.astype(np.float32)[triangles].take(raster.triangle[is_head], axis=0)
    per_pixel = np.zeros((per_vertex.shape[1], *is_head.shape), np.float32)
    per_pixel[:, is_head] = np.einsum("nk,nkc->cn", raster.weights[is_head], corners)

    colour = np.zeros((*is_head.shape, 3), np.float32)
    for photo, (u, v, share) in zip(photos, np.split(per_pixel, len(photos)), strict=True):
        seen = cv2.remap(photo.rgb, u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        colour += seen * share[..., None]
    cover = cv2.resize(is_head.astype(np.float32), (w, h), interpolation=cv2.INTER_AREA)
    part = picture[y : y + h, x : x + w]
    blend = cv2.resize(colour, (w, h), interpolation=cv2.INTER_AREA) + part * (1 - cover[..., None])
    part[:] = np.clip(blend + 0.5, 0, 255)
    return picture
