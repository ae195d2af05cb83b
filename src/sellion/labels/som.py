"""Kohonen's self-organising map, trained in batches."""

import numpy as np

from sellion.geometry.arrays import Floats, Ints

_EPOCHS = 30
_LAST_WIDTH_CELLS = 0.6


def train(samples: Floats, size: int) -> Floats:
    """The (size, size, D) nodes of a square map over (N, D) samples.

    It starts flat across the two leading directions, so it needs no seed and does not twist.
    """
    cells = np.indices((size, size)).reshape(2, -1).T
    variances, directions = np.linalg.eigh(np.cov(samples.T))
    sides = (directions * np.sqrt(np.abs(variances))).T[::-1][:2]
    sides *= np.sign(sides[[0, 1], np.abs(sides).argmax(axis=1)])[:, None]
    nodes = samples.mean(axis=0) + 3 * ((cells + 0.5) / size - 0.5) @ sides
    apart = ((cells[:, None] - cells) ** 2).sum(axis=2)
    for width in np.geomspace(max(size / 6, _LAST_WIDTH_CELLS), _LAST_WIDTH_CELLS, _EPOCHS):
        winners = nearest(nodes, samples)
        sums = np.array([np.bincount(winners, column, len(cells)) for column in samples.T]).T
        pull = np.exp(-apart / (2 * width**2)) + 1e-30
        nodes = pull @ sums / (pull @ np.bincount(winners, minlength=len(cells)))[:, None]
    return np.reshape(nodes, (size, size, -1))


def nearest(nodes: Floats, samples: Floats) -> Ints:
    """For each of (N, D) samples, the number of the closest node, counted row by row."""
    flat = nodes.reshape(-1, nodes.shape[-1]).astype(np.float32)
    halves = (flat**2).sum(axis=1) / 2
    batches = np.array_split(samples.astype(np.float32), len(samples) // 512 + 1)
    return np.concatenate([(batch @ flat.T - halves).argmax(axis=1) for batch in batches])
