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


def shrink_and_smooth(pixels: Pixels, channel_weights: Floats, step: int) -> Floats:
    """Average blocks of `step` x `step` pixels, then blur by (1, 2, 1) each way.

    The blur takes one cell off each edge. `pixels` may be a part of a larger picture.
    """
    rows, row_bytes = len(pixels), pixels.strides[0]
    height, width = rows // step, pixels.shape[1] // step
    if min(height, width) < 4:
        return np.zeros((1, 1), np.float32)
    # Numba reads a flat array with SIMD, but not the rows of a strided one.
    flat = as_strided(pixels, ((rows - 1) * row_bytes + pixels[0].size,), (1,), writeable=False)
    return _shrink_and_smooth(flat, row_bytes, height, width, channel_weights, step)


@kernel
def _shrink_and_smooth(
    flat: Pixels, row_bytes: int, height: int, width: int, channel_weights: Floats, step: int
) -> Floats:
    channels = len(channel_weights)
    block = step * channels
    column_sums = np.empty(width * block, np.uint16)
    cells = np.empty(width, np.float32)
    across = np.empty((height, width - 2), np.float32)
    for r in range(height):
        for i in range(width * block):
            column_sums[i] = 0
        for k in range(step):
            start = np.uint64((r * step + k) * row_bytes)
            for i in range(width * block):
                column_sums[i] += flat[start + np.uint64(i)]
        for c in range(width):
            cells[c] = 0
        for i in range(block):
            weight = np.float32(channel_weights[i % channels] / (16 * step * step))
            for c in range(width):
                cells[c] += weight * np.float32(column_sums[np.uint64(c * block + i)])
        for c in range(width - 2):
            across[r, c] = cells[c] + cells[c + 1] + cells[c + 1] + cells[c + 2]
    levels = np.empty((height - 2, width - 2), np.float32)
    for r in range(height - 2):
        for c in range(width - 2):
            levels[r, c] = across[r, c] + across[r + 1, c] + across[r + 1, c] + across[r + 2, c]
    return levels
