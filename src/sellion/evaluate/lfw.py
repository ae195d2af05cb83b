"""Labeled Faces in the Wild (Huang et al. 2007): a folder for each person, and `pairs.txt`."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sellion.errors import InputError
from sellion.geometry.arrays import Pixels
from sellion.jobs import analyze
from sellion.tables import read_text
from sellion.tracking import Face

PAIRS_FILE = "pairs.txt"

_is_count = re.compile(r"\d{1,9}").fullmatch


class Pair(NamedTuple):
    a: Path
    b: Path
    same: bool
    fold: int
    """From 0. No person is in two folds."""


def read_pairs(folder: Path) -> list[Pair]:
    """The pairs of `folder`'s protocol: a line `folds n`, then n same and n different a fold."""
    path = folder / PAIRS_FILE
    lines = read_text(str(path)).splitlines()
    rows = [(number, fields) for number, line in enumerate(lines, 1) if (fields := _fields(line))]
    if not rows or len(rows[0][1]) != 2 or not all(map(_is_count, rows[0][1])):
        raise InputError(f"{path}: the first line must give the folds and their size, as '10 300'")
    folds, size = map(int, rows[0][1])
    if not size or len(rows) - 1 != 2 * folds * size:
        raise InputError(f"{path}: {len(rows) - 1} pairs, not the {2 * folds * size} it announces")
    pairs = []
    for i, (number, fields) in enumerate(rows[1:]):
        both = [*fields[:2], fields[0], fields[2]] if len(fields) == 3 else fields
        if len(both) != 4 or not (_is_count(both[1]) and _is_count(both[3])):
            raise InputError(f"{path}: line {number} is neither 'name i j' nor 'name i name j'")
        a, b = (folder / name / f"{name}_{int(n):04}.jpg" for name, n in (both[:2], both[2:]))
        pairs.append(Pair(a, b, both[0] == both[2], i // (2 * size)))
    return pairs


def _fields(line: str) -> list[str]:
    """LFW has tabs. A list typed by hand has spaces, and a spreadsheet's commas or semicolons."""
    parts = re.split(r"[\t,;]", line) if re.search(r"[\t,;]", line) else line.split()
    return [field for part in parts if (field := part.strip().strip('"'))]


def photos(pairs: Iterable[Pair]) -> list[Path]:
    """Each photo of the pairs once. Its folder's name is its person's."""
    return sorted({photo for pair in pairs for photo in (pair.a, pair.b)})


def subject(photo: Path | Pixels) -> Face | None:
    """The face that covers the photo's centre; None if it was not found."""

    def centre_px(face: Face) -> tuple[float, float]:
        return face.camera.width_px / 2, face.camera.height_px / 2

    covering = [face for face in analyze(photo) if face.box.contains(*centre_px(face))]
    return min(covering, key=lambda f: math.dist(f.box.centre_px, centre_px(f)), default=None)
