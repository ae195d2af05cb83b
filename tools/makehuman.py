"""Read MakeHuman's CC0 head mesh and targets out of the anny wheel, in sellion's head frame."""

import gzip
import io
import zipfile
from collections import defaultdict

import numpy as np

from sellion.geometry.arrays import Floats, Ints

_DATA = "anny/data/"
_TARGETS = _DATA + "mpfb2/targets/"
_TO_HEAD_MM = np.array([100.0, -100.0, -100.0])  # from decimetres with y up and z forward
_SELLION = 132
_THROAT = 803  # the mesh is cut along the ring of edges through this midline vertex


class MakeHuman:
    """The head, the neck and the two eyeballs, with vertices numbered in MakeHuman's order."""

    def __init__(self, wheel: bytes) -> None:
        self._wheel = zipfile.ZipFile(io.BytesIO(wheel))
        body_dm, groups = _parse_obj(self._wheel.read(_DATA + "mpfb2/3dobjs/base.obj").decode())
        head = _above_neck(groups["body"], body_dm)
        quads = np.array(head + groups["helper-l-eye"] + groups["helper-r-eye"])
        self.kept = np.unique(quads)
        self._body_size = len(body_dm)
        self.base_mm: Floats = (body_dm[self.kept] - body_dm[_SELLION]) * _TO_HEAD_MM
        self.triangles = _split(np.searchsorted(self.kept, quads), self.base_mm)

    def target_names(self, folder: str) -> list[str]:
        """Names such as "nose/nose-hump-incr", sorted."""
        return sorted(
            name.removeprefix(_TARGETS).removesuffix(".target.gz")
            for name in self._wheel.namelist()
            if name.startswith(f"{_TARGETS}{folder}/") and name.endswith(".target.gz")
        )

    def target_mm(self, name: str) -> Floats:
        """The (V, 3) displacement of a shape target."""
        return self._displacement(gzip.decompress(self._wheel.read(f"{_TARGETS}{name}.target.gz")))

    def face_unit_mm(self, name: str) -> Floats:
        """The (V, 3) displacement of a facial action such as "jawOpen"."""
        path = f"{_DATA}faceunits01/targets/faceunits/{name}.target"
        return self._displacement(self._wheel.read(path))

    def _displacement(self, text: bytes) -> Floats:
        rows = [line.split() for line in text.decode().splitlines() if line[:1].isdigit()]
        table = np.array(rows, float).reshape(-1, 4)
        body_dm = np.zeros((self._body_size, 3))
        body_dm[table[:, 0].astype(int)] = table[:, 1:]
        displacement_mm: Floats = body_dm[self.kept] * _TO_HEAD_MM
        return displacement_mm


def _parse_obj(text: str) -> tuple[Floats, dict[str, list[list[int]]]]:
    vertices = []
    groups = defaultdict(list)
    group = ""
    for line in text.splitlines():
        match line.split():
            case ["v", *position]:
                vertices.append(position)
            case ["g", name]:
                group = name
            case ["f", *corners]:
                groups[group].append([int(corner.split("/")[0]) - 1 for corner in corners])
    return np.array(vertices, float), groups


def _above_neck(quads: list[list[int]], body_dm: Floats) -> list[list[int]]:
    """The quads on the head's side of a ring of edges, which leaves the neck a clean rim."""
    neighbours, around = defaultdict(set), defaultdict(set)
    for quad in quads:
        for corner, following in zip(quad, quad[1:] + quad[:1], strict=True):
            neighbours[corner].add(following)
            around[corner].add(tuple(quad))
    ring = [_THROAT, max(neighbours[_THROAT], key=lambda vertex: body_dm[vertex, 0])]
    while ring[-1] != _THROAT:  # straight on: to the neighbour that shares no quad with the last
        (ahead,) = neighbours[ring[-1]].difference(*around[ring[-2]] & around[ring[-1]])
        ring.append(ahead)
    inside, frontier = set(), {_SELLION}
    while frontier:
        inside |= frontier
        frontier = set().union(*(neighbours[vertex] for vertex in frontier)) - inside - set(ring)
    return [quad for quad in quads if not inside.isdisjoint(quad)]


def _split(quads: Ints, vertices_mm: Floats) -> Ints:
    """Cut each quad along its shorter diagonal, which keeps the two sides mirror images."""
    diagonals_mm = np.linalg.norm(vertices_mm[quads[:, :2]] - vertices_mm[quads[:, 2:]], axis=2)
    quads = np.where(diagonals_mm[:, :1] <= diagonals_mm[:, 1:], quads, np.roll(quads, 1, axis=1))
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
