"""Rebuild the calibration of the detector's six points from the London Set.

Rendered heads have true poses. The set's profile photos have real ears and outlines, but only the
pose that their sitters were asked for. The people that benchmarks render are left out.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sellion.evaluate import london
from sellion.evaluate.rendering import render_head
from sellion.fitting import HeadFitter
from sellion.fitting.keypoints import (
    CROP_MARGIN,
    MIRRORED,
    SHIPPED_PATH,
    KeypointCalibration,
    look_at,
)
from sellion.geometry import Camera, HeadPose
from sellion.geometry.arrays import Floats, Pixels
from sellion.head import HeadModel
from sellion.imaging import Picture
from sellion.networks import Crop, FaceDetector
from sellion.tracking.finder import FaceFinder

PROFILE_YAW_DEG = {"left": 85, "right": -85}

_SIDE_PX = 192
_CAMERA = Camera.from_focal(_SIDE_PX, _SIDE_PX, 600)
_HIDDEN_UNITS = 100
_POINT_NOISE = 0.02  # real faces vary more than rendered ones
_MIRROR = np.diag([-1.0, 1, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the London Set, a folder for each person")
    parser.add_argument("--renders", type=int, default=25, help="for each person")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, detector = np.random.default_rng(options.seed), FaceDetector()
    people = london.people(options.london, held_out=False)
    pictures = chain(_rendered(people, options.renders, rng), _profiles(people))
    looks = [look for rgb, truth in pictures for look in _looks(detector, rgb, truth, rng)]
    calibration = _fit(*(np.array(part) for part in zip(*looks, strict=True)), rng)
    np.savez_compressed(SHIPPED_PATH, **{k: np.float32(v) for k, v in asdict(calibration).items()})
    print(f"{len(looks)} looks: wrote {SHIPPED_PATH}")


def _rendered(
    people: list[Path], count: int, rng: np.random.Generator
) -> Iterator[tuple[Pixels, Floats]]:
    model = HeadModel.default()
    finder = FaceFinder(HeadFitter(model))
    for person in people:
        mood = rng.choice(["neutral", "smiling"])
        portraits = [_read(person / f"{mood}_{view}.jpg") for view in london.VIEWS]
        head = london.TexturedHead.fit(finder, portraits)
        mesh = model.vertices_mm(head.shape, head.actions), model.triangles
        for _ in range(count):
            # The faces that need this fit are mostly turned far away.
            angles_deg = 98 * rng.random() ** 0.7, rng.normal(0, 17), rng.normal(0, 8)
            pose = HeadPose.from_angles(*angles_deg, (0, 0, 1400), "yaw-first")
            blobs = rng.integers(0, 200, (4, 4, 1)) + rng.integers(0, 50, (4, 4, 3))
            background = cv2.resize(blobs.astype(np.uint8), (_SIDE_PX, _SIDE_PX))
            light = tuple(rng.normal(0, 0.2, 3))
            rgb = render_head(background, _CAMERA, pose, *mesh, head.photos, light)
            yield rgb, pose.camera_from_head


def _profiles(people: list[Path]) -> Iterator[tuple[Pixels, Floats]]:
    for person in people:
        for side, yaw_deg in PROFILE_YAW_DEG.items():
            for path in sorted(person.glob(f"*_{side}_profile.jpg")):
                yield _read(path), HeadPose.from_angles(yaw_deg, 0, 0, (0, 0, 1)).camera_from_head


def _looks(
    detector: FaceDetector, rgb: Pixels, rotation: Floats, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    picture = Picture.from_array(rgb)
    for _, box, _ in detector.detect_near(picture)[:1]:
        for mirrored in (False, True, False, True):
            side_px = CROP_MARGIN * math.sqrt(box.area_px) * rng.lognormal(0, 0.1)
            angle_deg = rng.normal(0, 10)
            crop = Crop(*box.centre_px, side_px, math.radians(angle_deg))
            if look := look_at(detector, picture, crop, mirrored):
                turn = HeadPose.from_angles(0, 0, -angle_deg, (0, 0, 1)).camera_from_head
                yield look.points, turn @ rotation


def _fit(points: Floats, rotations: Floats, rng: np.random.Generator) -> KeypointCalibration:
    """Ridge regression on random features, of the looks and their mirror images."""
    points = np.concatenate([points, points[:, MIRRORED] * (-1, 1)]).reshape(-1, 12)
    points += rng.normal(0, _POINT_NOISE, points.shape)
    rotations = np.concatenate([rotations, _MIRROR @ rotations @ _MIRROR]).reshape(-1, 9)
    whitening = np.linalg.inv(np.linalg.cholesky(np.cov(points.T))).T
    hidden = rng.normal(0, 1, (13, _HIDDEN_UNITS)) * np.c_[[1.5] * 12 + [0.7]]
    calibration = KeypointCalibration(points.mean(axis=0), whitening, hidden, np.zeros(0))
    terms = calibration.terms(points)
    weights = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ rotations)
    return replace(calibration, rotation=weights)


def _read(path: Path) -> Pixels:
    return np.asarray(Image.open(path).convert("RGB"))


if __name__ == "__main__":
    main()
