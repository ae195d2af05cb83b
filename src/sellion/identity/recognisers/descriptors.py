"""Local descriptors of the rectified face.

A few filters each give some channels for every pixel. A channel is averaged over a grid of cells
on half the face, to which both halves contribute as well as the camera saw them.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from sellion.appearance import FaceGrid, RectifiedFace
from sellion.appearance.grid import WINDOW_MM
from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel
from sellion.identity.recognisers.protocol import FittedFace

WIDTH_PX, HEIGHT_PX = 80, 84

_UNSEEN_WEIGHT = 0.03
_NEAR_SIDE_PREFERENCE = 2.0

_TURNS = np.arange(8, dtype=np.float32) * np.float32(np.pi / 4)
_COS, _SIN = np.cos(_TURNS), np.sin(_TURNS)
_SLOPES = np.c_[_COS, _SIN]
_BENDS = np.c_[_COS**2, 2 * _COS * _SIN, _SIN**2][:4]


class _Levels(NamedTuple):
    """In logarithms, so that differences do not depend on how strong the light is."""

    grey: Floats
    rgb: Floats


def _lines(levels: _Levels, sigma_px: float) -> Floats:
    """Dark and bright lines in four directions: lids, brows, lips and creases."""
    smooth = _blur(levels.grey, sigma_px)
    second = [cv2.Sobel(smooth, -1, dx, 2 - dx, scale=0.25).ravel() for dx in (2, 1, 0)]
    return _strongest(np.r_[_BENDS, -_BENDS] @ np.array(second), 0.5, 0.004 / sigma_px)


def _edges(levels: _Levels) -> Floats:
    smooth = _blur(levels.grey, 0.8)
    first = [cv2.Sobel(smooth, -1, dx, 1 - dx, ksize=1).ravel() for dx in (1, 0)]
    return _strongest(_SLOPES @ np.array(first), 0.7, 0.01)


def _strongest(responses: Floats, share: float, faint: float) -> Floats:
    """What each direction has above a share of the best one's, relative to the contrast near by."""
    responses = responses.reshape(-1, HEIGHT_PX, WIDTH_PX)
    best = responses.max(axis=0)
    responses -= share * best
    np.maximum(responses, 0, out=responses)
    responses *= 1 / ((_blur(best, 4) + best) / 2 + faint)
    return responses


def _relief(levels: _Levels) -> Floats:
    detail = _blur(levels.grey, 0.7) - _blur(levels.grey, 4)
    return np.asarray(np.tanh(detail / (_blur(np.abs(detail), 6) + 0.01))[None])


def _colour(levels: _Levels) -> Floats:
    """Brightness and two hues, mostly as they differ from the middle of the face."""
    red, green, blue = levels.rgb.transpose(2, 0, 1)
    channels = np.array([levels.grey, 4 * (red - green), 3 * (green - blue)])
    middle = channels[:, 25:55, 20:60].mean(axis=(1, 2)) * np.array([1, 0.8, 0.8], np.float32)
    return np.asarray(np.tanh(1.5 * (channels - middle[:, None, None])))


def _blur(image: Floats, sigma_px: float) -> Floats:
    side = 2 * round(2.5 * sigma_px) + 1
    return np.asarray(cv2.GaussianBlur(image, (side, side), sigma_px))


class Family(NamedTuple):
    channels: Callable[[_Levels], Floats]
    mirrored: list[int]
    """What each channel becomes in the mirror."""
    rows: int
    columns: int
    is_histogram: bool


_MIRRORED_LINES = [0, 3, 2, 1, 4, 7, 6, 5]
FAMILIES = (
    Family(lambda levels: _lines(levels, 0.9), _MIRRORED_LINES, 21, 9, is_histogram=True),
    Family(lambda levels: _lines(levels, 2), _MIRRORED_LINES, 12, 6, is_histogram=True),
    Family(_edges, [4, 3, 2, 1, 0, 7, 6, 5], 12, 6, is_histogram=True),
    Family(_relief, [0], 35, 16, is_histogram=False),
    Family(_colour, [0, 1, 2], 14, 7, is_histogram=False),
)


def describe(face: FittedFace) -> Floats:
    """The cells of each of `FAMILIES`, by channel, row and column, as one vector."""
    sight = np.dot(face.pose.position_mm, face.pose.camera_from_head)
    across = float(sight[0] / np.linalg.norm(sight))
    return _describe(face.rectified((WIDTH_PX, HEIGHT_PX)), across, face.head_model)


def cell_places_mm(family: Family) -> Floats:
    """(N, 2): how far down and across the half face each of a family's numbers lies."""
    _, rows, columns = np.indices((len(family.mirrored), family.rows, family.columns)) + 0.5
    down_mm, across_mm = (
        rows * WINDOW_MM.h / family.rows,
        columns * WINDOW_MM.w / 2 / family.columns,
    )
    return np.column_stack([down_mm.ravel(), across_mm.ravel()])


def _describe(rectified: RectifiedFace, across: float, model: HeadModel) -> Floats:
    floor, nearest_skin, sideways = _layout(model)
    rgb = rectified.pixels.reshape(-1, 3).take(nearest_skin, axis=0).astype(np.float32)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    levels = _Levels(np.log(grey + np.float32(0.15 * grey.mean() + 1)), np.log(rgb + 12))
    # The far side of a turned face is the worse: a small error in the fit lands on the background.
    weights = (rectified.visible + floor) * np.exp(-_NEAR_SIDE_PREFERENCE * across * sideways)
    return np.concatenate([_pooled(family, levels, weights).ravel() for family in FAMILIES])


def _pooled(family: Family, levels: _Levels, weights: Floats) -> Floats:
    down, across = _pooling(HEIGHT_PX, family.rows), _pooling(WIDTH_PX, 2 * family.columns).T
    sums, counts = down @ (family.channels(levels) * weights) @ across, down @ weights @ across
    sums, counts = sums + sums[family.mirrored, :, ::-1], counts + counts[:, ::-1]
    cells = (sums / (counts + 0.05))[..., : family.columns]
    return np.asarray(np.sqrt(cells) if family.is_histogram else cells)


@cache
def _pooling(pixels: int, cells: int) -> Floats:
    """(cells, pixels): overlapping Gaussian windows."""
    offsets = (np.arange(pixels) + 0.5) * cells / pixels - (np.arange(cells)[:, None] + 0.5)
    windows = np.exp(-2 * offsets**2) * (np.abs(offsets) < 2.5)  # tinier floats are slow
    return np.asarray(windows / windows.sum(axis=1, keepdims=True), np.float32)


@lru_cache(4)
def _layout(model: HeadModel) -> tuple[Floats, Ints, Floats]:
    """For each pixel: its least weight, the nearest one with skin, and the side that it faces."""
    grid = FaceGrid.of(model, (WIDTH_PX, HEIGHT_PX))
    _, labels = cv2.distanceTransformWithLabels(
        np.uint8(1) - grid.inside, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    normals_x = np.zeros(grid.inside.shape, np.float32)
    normals_x[grid.inside] = grid.normals[:, 0]
    side = np.tanh((np.arange(WIDTH_PX, dtype=np.float32) - (WIDTH_PX - 1) / 2) / 8)
    floor = np.float32(_UNSEEN_WEIGHT) * grid.inside
    return (
        floor,
        np.flatnonzero(grid.inside)[labels.astype(np.intp) - 1],
        _blur(normals_x, 3) + side / 2,
    )
