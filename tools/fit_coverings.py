"""Rebuild the directions in which a mask, dark glasses or a hand moves a face's descriptor.

They are drawn at random on the London Set's portraits. benchmarks/hardships.py draws its own, in
another way and on other people.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import sellion
from sellion.evaluate import london
from sellion.identity.coverings import COVERINGS_PATH
from sellion.identity.recognisers.descriptors import describe
from sellion.identity.recognisers.embedded import EmbeddedRecogniser

DIRECTIONS = 8
SIDE_PX = 300


def mask(cover, points_px, rng):
    top = rng.choice([28, 28, 29, 30])
    jaw = range(first := rng.integers(1, 3), 17 - first)
    corners_px = points_px[[*jaw, top]] + rng.normal(0, 1.5, (len(jaw) + 1, 2))
    cv2.fillConvexPoly(cover, cv2.convexHull(np.int32(corners_px)), 1)
    return rng.uniform(30, 240) * np.exp(rng.normal(0, 0.25, 3)), 1


def dark_glasses(cover, points_px, rng):
    eyes_px = points_px[36:48].reshape(2, 6, 2).mean(axis=1)
    gap_px, drop_px = np.hypot(*(eyes_px[1] - eyes_px[0])), (0, rng.uniform(-1, 4))
    size_px = gap_px * rng.uniform((0.75, 0.45), (1.05, 0.85))
    for eye_px in eyes_px:
        cv2.ellipse(cover, (tuple(eye_px + drop_px), tuple(size_px), rng.normal(0, 8)), 1, -1)
    cv2.line(cover, *np.int32(points_px[[0, 16]] - (0, 5)).tolist(), 1, int(rng.integers(1, 4)))
    return rng.uniform(5, 50) * np.exp(rng.normal(0, 0.2, 3)), rng.uniform(0.8, 1)


def hand(cover, points_px, rng):
    middle_px = points_px[rng.choice([57, 57, 62, 41, 46, 48, 54])] + rng.normal(0, 4, 2)
    face_px = np.hypot(*(points_px[27] - points_px[8]))
    size_px = face_px * rng.uniform((0.5, 0.8), (0.9, 1.3))
    cv2.ellipse(cover, (tuple(middle_px), tuple(size_px), rng.normal(0, 40)), 1, -1)
    return rng.uniform(0.4, 1.1) * np.array([215, 160, 135]), 1


def covered(rgb, points_px, draw, rng):
    """With folds or fingers at any angle, and a shadow at the edge."""
    cover = np.zeros(rgb.shape[:2], np.float32)
    colour, opacity = draw(cover, points_px, rng)
    rows, columns = np.indices(cover.shape)
    turn = rng.uniform(0, np.pi)
    folds = np.cos((rows * np.cos(turn) + columns * np.sin(turn)) / rng.uniform(3, 6)) ** 8
    shade = (1 - rng.uniform(0, 0.35) * folds) * (0.4 + 0.6 * cv2.GaussianBlur(cover, (0, 0), 2))
    cloth = shade[..., None] * colour + rng.normal(0, rng.uniform(0, 3), rgb.shape)
    alpha = opacity * cv2.GaussianBlur(cover, (0, 0), 0.7)[..., None]
    return np.uint8(np.clip(rgb + alpha * (cloth - rgb), 0, 255))


def changes(folder: Path) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for person in london.people(folder, held_out=False):
        for path in sorted([*person.glob("*_front.jpg"), *person.glob("neutral_*3quarter.jpg")]):
            with Image.open(path) as image:
                rgb = np.asarray(image.resize((SIDE_PX, SIDE_PX), Image.Resampling.LANCZOS))
            for clean in sellion.analyze(rgb, max_faces=1):
                descriptor, points_px = describe(clean), clean.landmarks_px("ibug68")
                for draw in (mask, dark_glasses, hand) * (2 if "front" in path.name else 1):
                    for face in sellion.analyze(covered(rgb, points_px, draw, rng), max_faces=1):
                        yield describe(face) - descriptor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder of the London Set")
    moved = np.array(list(changes(parser.parse_args().london)), np.float32)
    whitened = moved @ EmbeddedRecogniser().whitening.projection.T
    mixes = np.linalg.svd(whitened, full_matrices=False)[0][:, :DIRECTIONS]
    # Kept as descriptors, they stay good when the whitening is fitted again.
    np.save(COVERINGS_PATH, (mixes.T @ moved).astype(np.float16))
    print(f"{len(moved)} covered faces")


if __name__ == "__main__":
    main()
