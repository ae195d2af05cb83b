"""Laying one set of 3D points over another."""

import math

import numpy as np

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats


@kernel
def similarity(seen: Floats, model: Floats) -> tuple[Floats, float, Floats, Floats]:
    """The rotation and scale that best take (3, N) `model` points to `seen`, and both centres."""
    count = seen.shape[1]
    seen_centre, model_centre, cross = np.zeros(3), np.zeros(3), np.zeros((3, 3))
    for a in range(3):
        for i in range(count):
            seen_centre[a] += seen[a, i] / count
            model_centre[a] += model[a, i] / count
    squares = 0.0
    for b in range(3):
        for i in range(count):
            squares += (model[b, i] - model_centre[b]) ** 2
            for a in range(3):
                cross[a, b] += seen[a, i] * (model[b, i] - model_centre[b])
    rotation, scale = _nearest_rotation(cross), 0.0
    for a in range(3):
        for b in range(3):
            scale += rotation[a, b] * cross[a, b] / squares
    return rotation, scale, seen_centre, model_centre


@kernel
def _nearest_rotation(matrix: Floats) -> Floats:
    """Higham's polar iteration, since an SVD in a kernel would load LAPACK at every start."""
    now, cofactors = matrix.copy(), np.empty((3, 3))
    for _ in range(8):
        for a in range(3):
            i, j = (a + 1) % 3, (a + 2) % 3
            for b in range(3):
                k, m = (b + 1) % 3, (b + 2) % 3
                cofactors[a, b] = now[i, k] * now[j, m] - now[i, m] * now[j, k]
        volume = 0.0
        for b in range(3):
            volume += now[0, b] * cofactors[0, b]
        if not abs(volume) > 1e-300:
            return np.eye(3)
        size = math.pow(abs(volume), 1 / 3)
        for a in range(3):
            # A mirror image is no head: its depth is turned over, and it then fits badly.
            sign = -1 if volume < 0 and a == 2 else 1
            for b in range(3):
                now[a, b] = sign * (now[a, b] / size + cofactors[a, b] * size / volume) / 2
    return now
