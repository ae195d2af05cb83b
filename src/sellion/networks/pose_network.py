"""Our own small network, which reads a head's pose from the landmark network's inner layers.

Those layers still tell a profile's pose where the landmarks no longer follow it.
`tools/train_pose_network.py` trains it, and `sellion.fitting.glance` reads its outputs.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sellion.geometry.arrays import Floats, Ints

SHIPPED_PATH = Path(__file__).parent / "data" / "pose_network.npz"


def read_pose(features: Sequence[Floats]) -> Floats:
    """The 14 outputs for `Landmarks.features`."""
    fine, middle, coarse = (layer.reshape(-1, layer.shape[-1]) for layer in features)
    fine = _layer("fine_down", _patches(_layer("fine", fine), 12, stride=2))
    middle = _layer("middle", np.hstack([fine, middle]))
    middle = _layer("middle_across", _patches(middle, 6, stride=1))
    middle = _layer("middle_down", _patches(middle, 6, stride=2))
    hidden = _layer("hidden", np.hstack([middle, coarse]).ravel())
    weights, bias = _shipped()["outputs"]
    return np.asarray(hidden @ weights + bias, np.float64)


def _layer(name: str, inputs: Floats) -> Floats:
    weights, bias = _shipped()[name]
    return np.maximum(inputs @ weights + bias, 0)


def _patches(cells: Floats, side: int, stride: int) -> Floats:
    """A row for each 3x3 patch of a square of cells, with zeros around it."""
    neighbours = _neighbours(side, stride)
    padded = np.vstack([cells, np.zeros_like(cells[0])])
    return padded.take(neighbours, axis=0).reshape(len(neighbours), -1)


@cache
def _neighbours(side: int, stride: int) -> Ints:
    numbers = np.pad(np.arange(side * side).reshape(side, side), 1, constant_values=side * side)
    windows = np.lib.stride_tricks.sliding_window_view(numbers, (3, 3))
    return windows[::stride, ::stride].reshape(-1, 9)


@cache
def _shipped() -> dict[str, tuple[Floats, Floats]]:
    """Each layer is stored as one matrix, whose last row is the bias."""
    with np.load(SHIPPED_PATH) as arrays:
        layers = {name: arrays[name].astype(np.float32) for name in arrays}
    return {name: (matrix[:-1], matrix[-1]) for name, matrix in layers.items()}
