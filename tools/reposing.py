"""A photo draped over its head's relief, so that it can be turned with its hair and outline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from london_views import CAMERA, View
from scipy import ndimage
from scipy.spatial.transform import Rotation

from sellion.fitting.glance import MIDDLE_MM, MIRRORING, SPAN_MM
from sellion.geometry import HeadPose
from sellion.head import HeadModel
from sellion.head.raster import rasterise

SIDE_PX = 160

_NODES = 112
_REACH_MM = 215
_SHAPES = 24


class Sample(NamedTuple):
    rgb: np.ndarray
    values: np.ndarray
    """(12,): the rotation, the middle's shift over the crop's side, and the log of the size."""
    is_face: bool


@dataclass(frozen=True, eq=False)
class Relief:
    rgba: np.ndarray
    nodes_px: np.ndarray
    """(N, N, 2) in the photo, closest together on the face."""
    nodes_mm: np.ndarray
    """(N, N, 3) in the head frame."""
    changes_mm: np.ndarray
    """(K, N, N, 3): one deviation of each direction of shape, and of each action."""
    rotation: Rotation
    """Of the head against the line of sight."""

    @classmethod
    def of(cls, view: View) -> "Relief":
        model, pose = HeadModel.default(), view.pose
        posed_mm, middle_mm = pose.to_camera_mm(view.vertices_mm), pose.to_camera_mm(MIDDLE_MM)
        drawn = np.c_[CAMERA.project_px(posed_mm), posed_mm[:, 2]]
        raster = rasterise(drawn, model.triangles, view.rgb.shape[1::-1])
        # Hair and shoulders take the depth of the nearest skin, more smoothly further out.
        away_px, nearest = ndimage.distance_transform_edt(raster.triangle < 0, return_indices=True)
        depth_mm = raster.depth[*nearest]
        far = np.minimum(away_px / 25, 1)
        depth_mm = (1 - far) * cv2.GaussianBlur(depth_mm, (0, 0), 1.2) + far * cv2.GaussianBlur(
            depth_mm, (0, 0), 12
        )
        steps = np.sinh(np.linspace(-1.5, 1.5, _NODES)) / np.sinh(1.5)
        nodes_px = np.dstack(np.meshgrid(steps, steps)) * _REACH_MM * CAMERA.fx_px / middle_mm[2]
        nodes_px = np.rint(nodes_px + CAMERA.project_px(middle_mm)).clip(0, len(view.rgb) - 1)
        cols, rows = np.int32(nodes_px).transpose(2, 0, 1)
        rays = np.dstack([(nodes_px - CAMERA.cx_px) / CAMERA.fx_px, np.ones(rows.shape)])
        nodes_mm = (rays * depth_mm[rows, cols, None] - pose.position_mm) @ pose.camera_from_head
        vertex = model.triangles[raster.triangle[*nearest][rows, cols], 0]
        changes_mm = np.concatenate([0.6 * model.shape_mm[:_SHAPES], 0.25 * model.action_mm])
        changes_mm = np.array([cv2.GaussianBlur(c[vertex], (0, 0), 1.2) for c in changes_mm])
        alpha = cv2.GaussianBlur(cv2.erode(255 * np.uint8(view.is_sitter), None), (0, 0), 0.8)
        rgba = np.dstack([cv2.GaussianBlur(view.rgb, (0, 0), 0.5), alpha])
        to_axis = Rotation.align_vectors([0, 0, 1], middle_mm)[0]
        rotation = to_axis * Rotation.from_matrix(pose.camera_from_head)
        return cls(rgba, np.float32(nodes_px), np.float32(nodes_mm), changes_mm, rotation)


def samples(relief: Relief, scenery: list[np.ndarray], rng) -> Iterator[Sample]:
    """The head turned anew, in two scenes, the second of them mirrored."""
    is_loose = rng.random() < 0.4  # a crop comes from a fit, or only from a detector's box
    spreads = (22, 0.075, 0.14) if is_loose else (5, 0.03, 0.06)
    roll_deg, shift, log_size = map(rng.normal, (0, (0, 0), 0), spreads)
    rotation = Rotation.from_euler("z", roll_deg, degrees=True).as_matrix() @ _turned(relief, rng)
    px_per_mm, middle_px = SIDE_PX / SPAN_MM * np.exp(log_size), SIDE_PX * (shift + 0.5) - 0.5

    def to_px(points_mm):
        return (points_mm - MIDDLE_MM) @ rotation[:2].T * px_per_mm + middle_px

    amounts = np.float32(rng.normal(size=len(relief.changes_mm)))
    head_mm = relief.nodes_mm + np.tensordot(amounts, relief.changes_mm, 1)
    head_mm *= np.float32(rng.lognormal(0, 0.03, 3))
    seen_mm = (head_mm - np.float32(MIDDLE_MM)) @ np.float32(rotation.T)
    nearness = 1 / (1 + seen_mm[..., 2:] / rng.uniform(700, 3000))
    drawn = np.dstack([seen_mm[..., :2] * nearness * px_per_mm + middle_px, seen_mm[..., 2]])
    raster = rasterise(drawn.reshape(-1, 3), _triangles(), (SIDE_PX, SIDE_PX))
    per_node = np.dstack([relief.nodes_px, _shading(seen_mm, head_mm, rng)]).reshape(-1, 3)
    corners = per_node.take(_triangles().take(raster.triangle, axis=0), axis=0)
    u, v, shade = np.einsum("hwk,hwkc->chw", raster.weights, corners, order="C")
    rgba = cv2.remap(relief.rgba, u, v, cv2.INTER_LINEAR) / np.float32(255)
    head = rgba[..., :3] * (shade * np.exp(rng.uniform(0, 0.2) * _clouds(6, rng)))[..., None]
    cover = rgba[..., 3] * (raster.triangle >= 0)
    values = np.r_[rotation.ravel(), shift, log_size]
    for is_mirrored in (False, True):
        rgb, is_face = _backdrop(scenery, rng), rng.random() > 0.05
        if is_face:
            rgb = _over(rgb, head, cover)
        if rng.random() < 0.12:
            rgb = _with_glasses(rgb, to_px, rotation, rng)
        for _ in range(rng.poisson(0.7 if is_face else 2)):
            rgb = _over(rgb, _backdrop(scenery, rng), _occluder(to_px, rotation, rng))
        rgb = _photographed(cv2.flip(rgb, 1) if is_mirrored else rgb, rng)
        yield Sample(rgb, values * MIRRORING if is_mirrored else values, is_face)


def _turned(relief: Relief, rng) -> np.ndarray:
    """Mostly further from the front, which hides skin; turning back would stretch it."""
    yaw_deg = relief.rotation.as_euler("YXZ", degrees=True)[0]
    if abs(yaw_deg) < 20:
        yaw_deg += rng.normal(0, 24)
    else:
        low_deg, high_deg = (-12, 48) if abs(yaw_deg) < 65 else (-22, 14)
        yaw_deg += np.sign(yaw_deg) * rng.uniform(low_deg, high_deg)
    # In profile a nod is a turn in the picture, and a tilt is what the photo cannot show.
    sideways = np.sin(np.radians(yaw_deg)) ** 2
    pitch_deg, tilt_deg = rng.normal(0, 16), rng.normal(0, 13 * sideways)
    pose = HeadPose.from_angles(yaw_deg, pitch_deg, tilt_deg, (0, 0, 1), "yaw-first")
    return pose.camera_from_head


@cache
def _triangles() -> np.ndarray:
    node = np.arange(_NODES**2, dtype=np.int32).reshape(_NODES, _NODES)
    a, b, c, d = node[:-1, :-1], node[:-1, 1:], node[1:, :-1], node[1:, 1:]
    return np.dstack([a, b, c, b, d, c]).reshape(-1, 3)


def _shading(seen_mm, head_mm, rng):
    """One lamp from anywhere but behind; and at times a beard, or dark eyes."""
    smooth_mm = cv2.GaussianBlur(seen_mm, (0, 0), 0.9)
    normals = np.cross(np.gradient(smooth_mm, axis=0), np.gradient(smooth_mm, axis=1))
    lamp = np.float32(rng.normal((0, -0.4, -0.7), (0.9, 0.6, 0.3)))
    lengths = np.sqrt(np.einsum("hwc,hwc->hw", normals, normals)) * np.linalg.norm(lamp)
    share = rng.uniform(0, 0.95)
    shade = (1 - share + 1.4 * share * np.maximum(normals @ lamp / (lengths + 1e-6), 0)) ** 0.6
    x, y, z = np.abs(head_mm[..., 0]), head_mm[..., 1], head_mm[..., 2]
    if rng.random() < 0.12:
        beard = np.clip((y - rng.uniform(52, 85) + 0.2 * z) / 10, 0, 1) * (y < 130) * (z < 80)
        shade *= 1 - rng.uniform(0.2, 0.7) * beard
    eyes = np.exp(-(((x - 32) / 18) ** 2) - ((y - 3) / 10) ** 2 - ((z - 12) / 25) ** 2)
    return np.float32(shade * (1 - 0.6 * rng.random() ** 2 * eyes))


def _backdrop(scenery, rng):
    """A plain wall, blotches, or a part of somebody's hair, neck or clothes."""
    kind, tint = rng.random(), np.float32(rng.lognormal(0, 0.2, 3))
    if kind < 0.45:
        zoom = rng.uniform(1.5, 5)
        affine = cv2.getRotationMatrix2D(tuple(rng.uniform(60, 260, 2)), rng.uniform(0, 360), zoom)
        affine[:, 2] -= rng.uniform(0, 200, 2)
        photo = scenery[rng.integers(len(scenery))]
        part = cv2.warpAffine(photo, affine, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REFLECT)
        return part * (tint * np.float32(rng.uniform(0.4, 1.8) / 255))
    pattern = _clouds(rng.integers(2, 20), rng) * np.float32(rng.uniform(0, 0.9))
    if kind < 0.65:
        pattern = np.round(2 * pattern) / 2
    return (np.float32(rng.random() ** 1.5) * np.exp(pattern))[..., None] * tint


def _with_glasses(rgb, to_px, rotation, rng):
    turn = np.linspace(0, 2 * np.pi, 17)
    rim_mm = np.c_[33 + 26 * np.cos(turn), 6 + rng.uniform(13, 25) * np.sin(turn), 0 * turn - 7]
    near = -np.sign(rotation[2, 0])
    lines_mm = [rim_mm, rim_mm * (-1, 1, 1), np.array([[62, 0, -5], [78, 4, 95]]) * (near, 1, 1)]
    lines = [np.int32(16 * to_px(line_mm)) for line_mm in lines_mm]
    cover = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    for lens in lines[:2]:
        cv2.fillPoly(cover, [lens], int(rng.choice([20, 60, 235])), cv2.LINE_AA, 4)
    cv2.polylines(cover, lines, False, 230, int(rng.integers(1, 3)), cv2.LINE_AA, 4)
    return _over(rgb, np.full_like(rgb, 0.6 * rng.random() ** 4), cover / np.float32(255))


def _occluder(to_px, rotation, rng):
    """A hat or fringe, hair over the near ear, or a hand anywhere."""
    kind, angle_deg = rng.random(), rng.normal(0, 20)
    if kind < 0.3:
        centre, axes = to_px(rng.normal((0, -75, 40), 12)), rng.uniform((55, 25), (90, 48))
    elif kind < 0.65:
        side_mm = rng.normal((-85 * np.sign(rotation[2, 0]), 30, 100), 14)
        centre, axes = to_px(side_mm), rng.uniform((16, 50), (38, 100))
    else:
        centre, axes = SIDE_PX * rng.uniform((0, 0.4), 1), rng.uniform(6, 32, 2)
    cover = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    cv2.ellipse(cover, (tuple(centre), tuple(2 * axes), angle_deg), 1, -1)
    return cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.5, 2))


def _photographed(rgb, rng):
    """Exposure, white balance, tone curve, the photo's edge, resolution, noise and JPEG."""
    gain = np.float32(np.exp(rng.normal(0.05, 0.2) + rng.normal(0, 0.07, 3)))
    colour = 0 if rng.random() < 0.12 else rng.uniform(0.5, 1.6)
    mix = (colour * np.eye(3) + (1 - colour) / 3) * gain
    rgb = cv2.convertScaleAbs(np.maximum(cv2.transform(rgb, mix), 0), alpha=255)
    levels = np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25)
    levels = 0.45 + (levels - 0.45) * rng.lognormal(0, 0.18)
    rgb = cv2.LUT(rgb, np.uint8(255 * levels.clip(0, 1)))
    if rng.random() < 0.12:
        np.rot90(rgb, rng.integers(4))[: rng.integers(4, 45)] = 0
    side_px = int(SIDE_PX * min(rng.uniform(0.25, 1.8), 1))
    rgb = cv2.resize(rgb, (side_px, side_px), interpolation=cv2.INTER_AREA)
    noise = rng.exponential(1.5) * rng.standard_normal((side_px, side_px, 1), np.float32)
    bgr = cv2.convertScaleAbs(rgb[..., ::-1] + noise)
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 99))])[1]
    return cv2.resize(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), (SIDE_PX, SIDE_PX))


def _over(below, above, cover):
    return cv2.blendLinear(below, above, 1 - cover, cover)


def _clouds(cells, rng):
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
