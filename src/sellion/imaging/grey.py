"""Shrunken grey copies of part of a picture."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats, Pixels

MAX_STEP_PX = 256  # a column of a block is summed in 16 bits


class GreyPatch(NamedTuple):
    """Grey levels on a coarser grid: `levels[r, c]` lies at `origin + step_px * (c, r)`."""

    levels: Floats
    origin_x_px: float
    origin_y_px: float
    step_px: float


def as_bytes(plane: Pixels) -> Pixels:
    """A plane's rows end to end, padding and all: Numba reads only a flat array with SIMD."""
    if plane.flags.c_contiguous:
        flat = plane.reshape(-1)
        flat.flags.writeable = False  # or each kernel would be compiled twice
        return flat
    length = (len(plane) - 1) * plane.strides[0] + plane[0].size
    return as_strided(plane, (length,), (1,), writeable=False)


@kernel
def sparse_thumbnail(
    flat: Pixels,
    row_bytes: int,
    plane_px: tuple[int, int],
    channel_weights: Floats,
    size_px: tuple[int, int],
) -> Floats:
    """Smoothed as below, from two rows of four samples in each cell."""
    channels, (width, height) = len(channel_weights), size_px
    starts = np.empty((width, 4), np.uint64)
    for c in range(4 * width):
        starts[c // 4, c % 4] = channels * ((2 * c + 1) * plane_px[0] // (8 * width))
    cells = np.zeros((height, width), np.float32)
    for r in range(2 * height):
        for k in range(min(channels, 3)):
            row = np.uint64(row_bytes * ((2 * r + 1) * plane_px[1] // (4 * height)) + k)
            weight = channel_weights[k] / np.float32(8)
            for c in range(width):
                total = 0
                for i in range(4):
                    total += flat[row + starts[c, i]]
                cells[r // 2, c] += weight * np.float32(total)
    return _smoothed(cells)


@kernel
def shrink_and_smooth(
    flat: Pixels, row_bytes: int, height: int, width: int, channel_weights: Floats, step: int
) -> Floats:
    """Average `height` x `width` blocks of `step` x `step` pixels from the start of `flat`."""
    channels = len(channel_weights)
    block = step * channels
    column_sums = np.empty(width * block, np.uint16)
    block_sums = np.empty(width * block, np.uint32)
    cells = np.zeros((height, width), np.float32)
    for r in range(height):
        for i in range(width * block):
            column_sums[i] = 0
        for k in range(step):
            start = np.uint64((r * step + k) * row_bytes)
            for i in range(width * block):
                column_sums[i] += flat[start + np.uint64(i)]
        # Summing across at every place uses SIMD, and so beats summing only where a cell starts.
        places = max(width * block - block + channels, 0)
        for i in range(places):
            block_sums[i] = 0
        for k in range(step):
            start = np.uint64(k * channels)
            for i in range(places):
                block_sums[i] += np.uint32(column_sums[start + np.uint64(i)])
        for k in range(min(channels, 3)):
            weight = np.float32(channel_weights[k] / (step * step))
            for c in range(width):
                cells[r, c] += weight * np.float32(block_sums[np.uint64(c * block + k)])
    return _smoothed(cells)


@kernel
def _smoothed(cells: Floats) -> Floats:
    """A blur by (1, 2, 1) each way, which takes one cell off each edge."""
    height, width = cells.shape
    if min(height, width) < 4:
        return np.zeros((1, 1), np.float32)
    levels, down = np.empty((height - 2, width - 2), np.float32), np.empty(width, np.float32)
    for r in range(height - 2):
        for c in range(width):
            down[c] = cells[r, c] + cells[r + 1, c] + cells[r + 1, c] + cells[r + 2, c]
        for c in range(width - 2):
            levels[r, c] = (down[c] + down[c + 1] + down[c + 1] + down[c + 2]) * np.float32(1 / 16)
    return levels
