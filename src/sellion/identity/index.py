"""A gallery's templates in memory, and the search through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sellion.compiled import kernel
from sellion.errors import InputError
from sellion.geometry.arrays import Floats
from sellion.identity.recognisers import Template
from sellion.labels import Label, distances

Mask = NDArray[np.bool_]


class Match(NamedTuple):
    name: str
    score: float


def pack_template(template: Template) -> bytes:
    """A byte for each number, which moves a score by under 0.001 and is searched 4 times faster."""
    return np.rint(template * (127 / max(np.abs(template).max(), 1e-12))).astype(np.int8).tobytes()


def pack_label(label: Label) -> bytes:
    return np.array(label.as_array(), "<f4").tobytes()


@dataclass(frozen=True, eq=False)
class Index:
    """A row for each template. It never changes, so threads may search it while others enrol."""

    names: NDArray[np.object_]
    codes: NDArray[np.int8]
    lengths: NDArray[np.float32]
    labels: Floats
    """(N, 3): the row, column and radius of each soft label."""
    people: frozenset[str]

    @classmethod
    def of(cls, rows: Sequence[tuple[str, bytes, bytes]]) -> "Index":
        """From each template's name, packed vector and packed label."""
        (width,) = {len(row[1]) for row in rows} or {0}
        codes = np.frombuffer(bytearray().join([row[1] for row in rows]), np.int8)
        codes = codes.reshape(len(rows), width)
        labels = np.frombuffer(b"".join([row[2] for row in rows]), "<f4").reshape(len(rows), 3)
        names = [row[0] for row in rows]
        return cls(np.array(names, object), codes, _lengths(codes), labels, frozenset(names))

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, more: "Index") -> "Index":
        if not (len(self) and len(more)):
            return self if len(self) else more
        return Index(
            np.concatenate([self.names, more.names]),
            np.concatenate([self.codes, more.codes]),
            np.concatenate([self.lengths, more.lengths]),
            np.concatenate([self.labels, more.labels]),
            self.people | more.people,
        )

    def scores(self, template: Template) -> NDArray[np.float32]:
        if len(self) and template.shape != self.codes.shape[1:]:
            raise InputError("the gallery's templates are damaged: they are not its recogniser's")
        return _dots(self.codes, np.array(template, np.float32)) / self.lengths

    def near(self, label: Label, distance: float) -> Mask:
        """The templates whose labels are within this `Label.distance_to` of `label`."""
        return np.asarray(distances(label.as_array(), self.labels) <= distance)

    def best(self, scores: NDArray[np.float32], among: Mask | None = None) -> Match | None:
        """The person with the highest score; None if there is no one to choose from."""
        if not (len(self) if among is None else among.any()):
            return None
        row = int((scores if among is None else np.where(among, scores, -np.inf)).argmax())
        return Match(self.names[row], min(float(scores[row]), 1.0))


@kernel
def _dots(codes: NDArray[np.int8], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    dots = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for i in range(len(vector)):
            total += np.float32(codes[row, i]) * vector[i]
        dots[row] = total
    return dots


@kernel
def _lengths(codes: NDArray[np.int8]) -> NDArray[np.float32]:
    lengths = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for i in range(codes.shape[1]):
            total += np.float32(codes[row, i]) * np.float32(codes[row, i])
        lengths[row] = max(np.sqrt(total), 1)
    return lengths
