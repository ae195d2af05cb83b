"""Every photo of a London sitter with its pose and its outline, full profiles included."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage, optimize

from sellion.evaluate import london
from sellion.evaluate.rendering import Photo
from sellion.fitting import HeadFitter
from sellion.fitting.surface import SHAPE_DIRECTIONS
from sellion.geometry import HeadPose
from sellion.head import HeadModel, landmark_map
from sellion.head.raster import vertex_normals
from sellion.imaging import Picture
from sellion.networks import Crop, FaceDetector, Landmarker

CAMERA = london.LENS.for_size(540, 540)
_PROFILE_YAW_DEG = 85


class View(NamedTuple):
    rgb: np.ndarray
    is_sitter: np.ndarray
    pose: HeadPose
    vertices_mm: np.ndarray
    """In the head frame."""


def views(people: list[Path]) -> Iterator[View]:
    model = HeadModel.default()
    fitter, detector, landmarker = HeadFitter(model), FaceDetector(), Landmarker()

    def landmarks(rgb):
        picture = Picture.from_array(rgb)
        crop = Crop.around_detection(detector.detect_near(picture)[0])
        for _ in range(2):
            points_px = landmarker(picture, crop).points_px
            dx, dy, _ = points_px[263] - points_px[33]  # the eyes' outer corners
            crop = Crop.around_points(points_px[:, :2], np.arctan2(dy, dx))
        return points_px

    for person in people:
        for mood in ("neutral", "smiling"):
            photos = [_read(person / f"{mood}_{view}.jpg") for view in london.VIEWS]
            points_px = [landmarks(rgb) for rgb in photos]
            fits = [fitter.fit(points, CAMERA) for points in points_px]
            shape = np.mean([fit.person.shape for fit in fits], axis=0)
            who, seen = fits[0].person._replace(shape=shape), []
            for rgb, points in zip(photos, points_px, strict=True):
                estimate = fitter.fit(points, CAMERA, who).estimate
                vertices_mm = model.vertices_mm(shape[:SHAPE_DIRECTIONS], estimate.coefficients)
                seen.append(View(rgb, _sitter(rgb), estimate.as_pose(), vertices_mm))
            yield from seen
            for side, oblique in zip(("left", "right"), seen[1:], strict=True):
                yield _registered(_read(person / f"{mood}_{side}_profile.jpg"), oblique)


def _read(path):
    return np.asarray(Image.open(path).convert("RGB"))


def _sitter(rgb):
    """What differs from the studio's plain wall, which shows at both ends of the upper rows."""
    lab = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB).astype(np.float32), (0, 0), 0.8)
    wall = np.median(np.concatenate([lab[:400, :25], lab[:400, -25:]]), axis=(0, 1))
    differs = np.linalg.norm((lab - wall) / (38, 6, 7), axis=2) > 1
    return ndimage.binary_fill_holes(ndimage.binary_opening(differs))


def _registered(rgb, oblique: View) -> View:
    """A profile's pose: the midline lies on its outline, and the skin is as in the oblique view."""
    model, is_sitter, head_mm = HeadModel.default(), _sitter(rgb), oblique.vertices_mm
    yaw_deg = np.copysign(_PROFILE_YAW_DEG, oblique.pose.yaw_deg)
    x, y, z = model.mean_mm.T
    normals = vertex_normals(model.mean_mm, model.triangles)
    known = Photo.of(oblique.rgb, CAMERA, oblique.pose.to_camera_mm(head_mm), model.triangles)
    is_face = (y > -35) & (y < 115) & (z < 75) & (known.quality > 0.05)
    skin = np.flatnonzero(is_face & (np.sign(yaw_deg) * x > 10))
    midline = np.flatnonzero((abs(x) < 0.5) & (y > -25) & (y < 112) & (z < 25))
    midline = midline[normals[midline, 2] < -0.35]
    outside_px = ndimage.distance_transform_edt(~is_sitter)
    outside_px -= ndimage.distance_transform_edt(is_sitter)

    def at(image, points_px):
        return ndimage.map_coordinates(image, points_px.T[::-1], order=1, mode="nearest")

    def pose(values):
        return HeadPose.from_angles(*values[:3], tuple(values[3:]), "yaw-first")

    _, pitch_deg, _ = oblique.pose.as_angles("yaw-first")
    usual = np.array([yaw_deg, pitch_deg, 0, *oblique.pose.position_mm])
    # The yaw stays as asked: left free, it makes up for errors of the mesh's depth.
    spread = np.array([0.1, 10, 2, 100, 30, 0.03 * usual[5]])

    def residuals(values, detail, expected):
        points_px = CAMERA.project_px(pose(values).to_camera_mm(head_mm[np.r_[midline, skin]]))
        gaps_px = at(outside_px, points_px[: len(midline)])
        unlike = at(detail, points_px[len(midline) :]) - expected
        return np.r_[gaps_px / 3, 0.5 * unlike, (values - usual) / spread]

    # Start with the nose's tip on the outline, at several heights.
    tip_mm = landmark_map("five").interpolate(head_mm)[2]
    tip_px = CAMERA.project_px(pose(usual).to_camera_mm(tip_mm))
    mm_per_px, starts = usual[5] / CAMERA.fx_px, []
    for down_px in (-24, -12, 0, 12, 24):
        across = np.flatnonzero(is_sitter[round(tip_px[1]) + down_px, 30:-30]) + 30
        shift_px = across[0 if yaw_deg > 0 else -1] - tip_px[0], down_px
        starts.append(usual + np.r_[0, 0, 0, shift_px, 0] * mm_per_px)
    for blur_px in (4, 2):
        details = (
            _detail(rgb, is_sitter, blur_px),
            at(_detail(oblique.rgb, oblique.is_sitter, blur_px), known.vertices_px[skin]),
        )
        fits = [
            optimize.least_squares(
                residuals, start, x_scale=spread, loss="soft_l1", max_nfev=15, args=details
            )
            for start in starts
        ]
        starts = [min(fits, key=lambda fit: fit.cost).x]
    return View(rgb, is_sitter, pose(starts[0]), head_mm)


def _detail(rgb, is_sitter, blur_px):
    """Log brightness against its surroundings on the sitter, with a deviation of about 1."""
    cover, log = np.float32(is_sitter), np.log(rgb[..., 1] + np.float32(20))
    fine, coarse = (
        cv2.GaussianBlur(log * cover, (0, 0), s) / (cv2.GaussianBlur(cover, (0, 0), s) + 1e-4)
        for s in (blur_px, 3 * blur_px)
    )
    return np.clip((fine - coarse) / 0.1, -3, 3)
