"""Shrunken grey copies of part of a picture."""

from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats, Pixels


class GreyPatch(NamedTuple):
    """Grey levels on a coarser grid: `levels[r, c]` lies at `origin + step_px * (c, r)`."""

    levels: Floats
    origin_x_px: float
    origin_y_px: float
    step_px: float


@kernel
def shrink_and_smooth(rows: Pixels, channel_weights: Floats, step: int) -> Floats:
    """Average blocks of `step` x `step` pixels, then blur by (1, 2, 1) each way.

    `rows` holds interleaved channels. The blur takes one cell off each edge.
    """
    channels = len(channel_weights)
    height, width = rows.shape[0] // step, rows.shape[1] // (step * channels)
    if height < 4 or width < 4:
        return np.zeros((1, 1), np.float32)
    block = step * channels
    weights = np.empty(block, np.float32)
    for i in range(block):
        weights[i] = channel_weights[i % channels] / (16 * step * step)
    column_sums = np.empty(width * block, np.float32)
    cells = np.empty(width, np.float32)
    across = np.empty((height, width - 2), np.float32)
    for r in range(height):
        for i in range(width * block):
            column_sums[i] = 0
        for k in range(step):
            row = rows[r * step + k]
            for i in range(width * block):
                column_sums[i] += np.float32(row[i])
        for c in range(width):
            cells[c] = 0
        for i in range(block):
            for c in range(width):
                cells[c] += weights[i] * column_sums[np.uint32(c * block + i)]
        for c in range(width - 2):
            across[r, c] = cells[c] + cells[c + 1] + cells[c + 1] + cells[c + 2]
    levels = np.empty((height - 2, width - 2), np.float32)
    for r in range(height - 2):
        for c in range(width - 2):
            levels[r, c] = across[r, c] + across[r + 1, c] + across[r + 1, c] + across[r + 2, c]
    return levels
