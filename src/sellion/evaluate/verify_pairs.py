"""Scored pairs of photos, from LFW's protocol or drawn from a folder for each person."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from sellion.errors import InputError
from sellion.evaluate import lfw
from sellion.evaluate.people import read_people
from sellion.evaluate.report import Progress
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.identity.recognisers import Recogniser, Template
from sellion.jobs.frames import OnError
from sellion.labels import Label
from sellion.tracking import Face

MOST_PHOTOS = 15_000
NO_FACE_SCORE = -1.0

_DRAWN_OF_EACH_KIND, _FOLDS = 3000, 10


class _Traits(NamedTuple):
    template: Template
    label: Label


class _Photo(NamedTuple):
    person: str
    source: str
    traits: _Traits | None


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    ids: list[tuple[str, str, str]]
    """The first photo's person, the second's, and the second photo."""
    same: Bools
    folds: Ints
    scores: Floats
    """`NO_FACE_SCORE` where either face was not found."""
    cells: Floats
    """How far apart the two soft labels are; NaN where either face was not found."""

    def write_scores(self, scores: Floats, stem: Path) -> None:
        """In the two columns that bob.measure reads, and in the four of bob.bio.base."""
        two = (f"{1 if same else -1} {s:.6f}\n" for same, s in zip(self.same, scores, strict=True))
        four = (
            " ".join(quote(text, errors="surrogateescape") for text in ids) + f" {score:.6f}\n"
            for ids, score in zip(self.ids, scores, strict=True)
        )
        for suffix, lines in (("2col", two), ("4col", four)):
            path = stem.with_name(f"{stem.name}.{suffix}.txt")
            try:
                path.write_text("".join(lines), "ascii", newline="\n")
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from error


def score_pairs(
    folder: Path, recogniser: Recogniser, progress: Progress, on_error: OnError
) -> ScoredPairs:
    def measure(face: Face) -> _Traits:
        return _Traits(recogniser.template(face), face.label)

    if (folder / lfw.PAIRS_FILE).exists():
        listed = lfw.read_pairs(folder)
        paths, known = lfw.photos(listed), {}
        if missing := [path for path in paths if not path.is_file()]:
            raise InputError(
                f"{missing[0]}: in {lfw.PAIRS_FILE}, but missing (1 of {len(missing)})"
            )
        for i, path in enumerate(paths):
            progress("Faces", i / len(paths))
            try:
                face = lfw.subject(path)
            except InputError as error:
                face = None
                on_error(error)
            known[path] = _Photo(path.parent.name, path.name, measure(face) if face else None)
        pairs, folds = [(known[p.a], known[p.b]) for p in listed], [p.fold for p in listed]
    else:
        people = read_people(folder, measure, MOST_PHOTOS, progress, on_error)
        owners = [people.names[i] for i in people.owners]
        photos = list(map(_Photo, owners, people.sources, people.measures))
        pairs = [(photos[a], photos[b]) for a, b in _drawn(people.owners)]
        folds = [i // 2 % _FOLDS for i in range(len(pairs))]
    scores, cells = np.array([_compare(a.traits, b.traits) for a, b in pairs]).T
    ids = [(a.person, b.person, b.source) for a, b in pairs]
    return ScoredPairs(ids, np.array([a == b for a, b, _ in ids]), np.array(folds), scores, cells)


def _compare(a: _Traits | None, b: _Traits | None) -> tuple[float, float]:
    if a is None or b is None:
        return NO_FACE_SCORE, np.nan
    return float(a.template @ b.template), a.label.cells_to(b.label)


def _drawn(owners: Ints) -> list[tuple[int, int]]:
    """Pairs of one person and of two people in turn, as many of each, none of them twice."""
    rng = np.random.default_rng(0)
    kinds: tuple[set[tuple[int, int]], ...] = set(), set()
    for a in rng.integers(len(owners), size=4 * _DRAWN_OF_EACH_KIND).tolist():
        for kind, among in zip(kinds, (owners == owners[a], owners != owners[a]), strict=True):
            if a != (b := int(rng.choice(np.flatnonzero(among)))):
                kind.add((min(a, b), max(a, b)))
    shuffled = [rng.permutation(sorted(kind))[:_DRAWN_OF_EACH_KIND].tolist() for kind in kinds]
    return [(a, b) for two in zip(*shuffled, strict=False) for a, b in two]
