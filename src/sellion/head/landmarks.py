"""Where the landmarks of each scheme lie on the head mesh. A scheme is a data file."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats, Ints
from sellion.head.model import DATA_DIR

SCHEMES = ("anatomical", "aflw21", "ibug68", "mediapipe468", "five")


@dataclass(frozen=True, eq=False)
class LandmarkMap:
    """N named points, each a weighted sum of three vertices, so they follow any shape or action.

    Attributes:
        names: anatomical names, or "0", "1", ... in a numbered scheme.
        vertices: (N, 3) vertex numbers.
        weights: (N, 3) barycentric weights.
    """

    names: tuple[str, ...]
    vertices: Ints
    weights: Floats

    def interpolate(self, array: Floats) -> Floats:
        """Take (..., V, 3) vertices or displacements to (..., N, 3) at the landmarks."""
        points: Floats = np.einsum("...nkc,nk->...nc", array[..., self.vertices, :], self.weights)
        return points

    def index(self, name: str) -> int:
        """The row of the landmark called `name`."""
        if name not in self.names:
            raise InputError(f"no landmark is called {name!r} in this scheme")
        return self.names.index(name)


@cache
def landmark_map(scheme: str) -> LandmarkMap:
    """The shipped map of one of `SCHEMES`."""
    if scheme not in SCHEMES:
        raise InputError(f"unknown landmark scheme {scheme!r}: choose from {', '.join(SCHEMES)}")
    return read_landmark_map(DATA_DIR / "landmarks" / f"{scheme}.csv")


def read_landmark_map(path: Path) -> LandmarkMap:
    """Read a map in the layout of the shipped files."""
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    # A plain vertex leaves the other corners and the weights empty.
    vertices = np.array(
        [[int(row[f"vertex_{corner}"] or row["vertex_a"]) for corner in "abc"] for row in rows],
        np.int32,
    )
    weights = np.array(
        [[float(row[f"weight_{corner}"] or corner == "a") for corner in "abc"] for row in rows],
        np.float32,
    )
    vertices.flags.writeable = weights.flags.writeable = False
    return LandmarkMap(tuple(row["name"] for row in rows), vertices, weights)
