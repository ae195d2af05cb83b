"""The points of a query, sorted by the landmark that each claims to be."""

from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats, Ints

GENUINE_SHARE = 0.75
"""How often a visible landmark that has candidates is taken to have its true place among them."""


class Candidates(NamedTuple):
    on_plane: Floats
    """(2, N) on the plane z = 1."""
    starts: Ints
    """(T + 1,): landmark t has the candidates from `starts[t]` up to `starts[t + 1]`."""
    area: float
    """Of the part of that plane over which they are spread."""
    pixel: float
    """The side of a pixel on that plane."""
    is_blanket: bool
    """Whether every landmark has candidates, and most several: then having some says nothing."""

    @classmethod
    def of(cls, points_px: Floats, counts: Ints, camera: Camera) -> "Candidates":
        """From sorted (N, 2) points, and how many each landmark has."""
        on_plane = camera.to_plane(points_px).T.astype(np.float32)
        starts = np.zeros(len(counts) + 1, np.int64)
        counts.cumsum(out=starts[1:])
        pixel = 1 / camera.fx_px
        area = _area(on_plane) + pixel**2
        is_blanket = len(points_px) > 2 * len(counts) and bool(counts.all())
        return cls(on_plane, starts, area, pixel, is_blanket)


@kernel
def _area(on_plane: Floats) -> float:
    """The area of the box that uniform points with this extent are likely drawn from."""
    count, area = on_plane.shape[1], 1.0
    for axis in range(2):
        low, high = np.inf, -np.inf
        for i in range(count):
            low, high = min(low, on_plane[axis, i]), max(high, on_plane[axis, i])
        area *= (high - low) * (count + 1) / (count - 1)
    return area


@kernel
def area_near(seen: Candidates, chosen: Ints, x: float, y: float, radius: float) -> float:
    """The area that the points would fill if all were as crowded as the spurious ones near x, y."""
    near = spurious = 0
    for t in range(len(chosen)):
        for k in range(seen.starts[t], seen.starts[t + 1]):
            if k != chosen[t]:
                spurious += 1
                near += (seen.on_plane[0, k] - x) ** 2 + (seen.on_plane[1, k] - y) ** 2 < radius**2
    return min(seen.area, np.pi * radius**2 * spurious / near) if near > 1 else seen.area
