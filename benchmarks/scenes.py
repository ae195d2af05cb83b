"""The real footage that is timed, as H.264 clips of any length."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import footage
from benchmarks.context import Context
from sellion.geometry.arrays import Pixels


class Shot(NamedTuple):
    video: str
    crop: tuple[int, int, int, int] | None = None
    """Left, top, width and height in the video's pixels."""


class Scene(NamedTuple):
    """One shot, or four in a 2x2 mosaic. Each shows one face."""

    name: str
    shots: tuple[Shot, ...]
    size_px: tuple[int, int]
    frames_per_s: int
    kilobits_per_s: int


_WEBCAM, _TALK = "default.wmv", "0417_02_003_bill_clinton.avi"
WEBCAM = Scene("webcam", (Shot(_WEBCAM),), footage.VGA_PX, 15, 800)
TELEVISION = Scene("television", (Shot(_TALK),), footage.VGA_PX, 25, 1000)
FULL_HD = Scene("1080p", (Shot(_TALK, (0, 25, 320, 180)),), (1920, 1080), 25, 5000)
# Cropped so that each face is large enough for the peer's short-range detector.
FOUR_FACES = Scene(
    "four-faces",
    (
        Shot(_WEBCAM, (40, 40, 560, 420)),
        Shot(_TALK, (100, 45, 200, 150)),
        Shot("0686_02_003_gloria_estefan.avi"),
        Shot("single_face.mp4", (120, 20, 400, 300)),
    ),
    footage.VGA_PX,
    25,
    1500,
)


def frames(context: Context, scene: Scene) -> Iterator[Pixels]:
    """The scene without end."""
    across = round(len(scene.shots) ** 0.5)
    tile_px = scene.size_px[0] // across, scene.size_px[1] // across
    for tiles in zip(*(_tiles(context, shot, tile_px) for shot in scene.shots), strict=True):
        yield np.vstack([np.hstack(row) for row in _rows(tiles, across)])


def clip(context: Context, scene: Scene, frame_count: int) -> Path:
    return footage.make_clip(
        context,
        f"{scene.name}-{frame_count}",
        [scene],
        lambda: itertools.islice(frames(context, scene), frame_count),
        scene.frames_per_s,
        scene.kilobits_per_s,
    )


def _tiles(context: Context, shot: Shot, size_px: tuple[int, int]) -> Iterator[Pixels]:
    for rgb in footage.there_and_back(
        list(footage.read_frames(context.data / "video" / shot.video))
    ):
        x, y, w, h = shot.crop or (0, 0, rgb.shape[1], rgb.shape[0])
        yield footage.cover(rgb[y : y + h, x : x + w], size_px)


def _rows(tiles: tuple[Pixels, ...], across: int) -> list[tuple[Pixels, ...]]:
    return [tiles[start : start + across] for start in range(0, len(tiles), across)]
