"""A folder with a subfolder for each person: Pointing'04, LFW, or a user's own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from sellion.errors import InputError
from sellion.evaluate import lfw, pointing
from sellion.evaluate.report import Progress
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.jobs import analyze, track
from sellion.jobs.frames import OnError
from sellion.jobs.subjects import list_people
from sellion.media import VIDEO_SUFFIXES
from sellion.tracking import Face

SPLITS = 10

_VIDEO_STEP_S = 0.25

Measure = TypeVar("Measure")


@dataclass(frozen=True, eq=False)
class People(Generic[Measure]):
    """One entry for each photo, and for a few frames a second of each video."""

    names: list[str]
    owners: Ints
    """Indexes into `names`."""
    sources: list[str]
    series: Ints
    """1 or 2: Pointing'04's own; or the earlier and the later half of a person's files."""
    turn_deg: Floats
    """The larger of yaw and pitch; infinite where no face was found."""
    measures: list[Measure | None]
    """None where no face was found. Experiments count those as errors."""

    @property
    def found(self) -> Bools:
        return np.array([measure is not None for measure in self.measures])

    def summary(self) -> dict[str, int]:
        missed = int((~self.found).sum())
        return {"people": len(self.names), "photos": len(self.owners), "no_face": missed}

    def random_splits(self, share: float) -> Iterator[tuple[Ints, Ints]]:
        """Faces to train on, this share of each person's and at least one; and all the others."""
        rng, found = np.random.default_rng(0), self.found
        each = [np.flatnonzero((self.owners == i) & found) for i in range(len(self.names))]
        for _ in range(SPLITS):
            chosen = [rng.permutation(own)[: max(round(share * len(own)), 1)] for own in each]
            train = np.concatenate(chosen)
            yield train, np.setdiff1d(np.arange(len(found)), train)

    def series_splits(self) -> Iterator[tuple[Ints, Ints]]:
        """Each series' faces to train on, with all of the other series to test on."""
        for one in (1, 2):
            train = np.flatnonzero((self.series == one) & self.found)
            test = np.flatnonzero(self.series != one)
            if np.isin(self.owners[test], self.owners[train]).any():
                yield train, test


class _Entry(NamedTuple):
    name: str
    path: Path
    turn_deg: float
    measure: object


def read_people(
    folder: Path,
    measure: Callable[[Face], Measure],
    most: int,
    progress: Progress,
    on_error: OnError,
) -> People[Measure]:
    """Measure each photo's most prominent face. Of Pointing'04, take the poses within ±45°."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder with a subfolder for each person")
    files = [(name, Path(file.path)) for name, file in list_people([str(folder)], on_error)]
    files = [(name, path) for name, path in files if not pointing.is_turned_too_far(path)]
    is_lfw = (folder / lfw.PAIRS_FILE).is_file()
    entries: list[_Entry] = []
    for i, (name, path) in enumerate(files):
        try:
            for face in _faces(path, is_lfw):
                progress("Faces", i / len(files))
                entries.append(_Entry(name, path, _turn_deg(path, face), face and measure(face)))
                if len(entries) + len(files) - i - 1 > most:
                    break
        except InputError as error:
            on_error(error)
        if len(entries) + len(files) - i - 1 > most:
            raise InputError(f"{folder}: this experiment takes at most {most:,} photos and frames")
    faces = [entry.name for entry in entries if entry.measure is not None]
    if not 2 <= len(set(faces)) < len(faces):
        raise InputError(
            f"{folder}: needs a subfolder each for two people or more, and two faces of someone; "
            f"{len(faces)} faces of {len(set(faces))} people were found"
        )
    names, owners = np.unique([entry.name for entry in entries], return_inverse=True)
    series = [n for _, own in groupby(entries, lambda e: e.name) for n in _series(list(own))]
    return People(
        names.tolist(),
        owners,
        [entry.path.relative_to(folder).as_posix() for entry in entries],
        np.array(series),
        np.array([entry.turn_deg for entry in entries]),
        [entry.measure for entry in entries],  # type: ignore[misc]
    )


def _faces(path: Path, is_lfw: bool) -> Iterator[Face | None]:
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        yield lfw.subject(path) if is_lfw else next(iter(analyze(path, max_faces=1)), None)
        return
    due_s = -np.inf
    for frame in track(path, max_faces=1):
        if frame.faces and frame.time_s >= due_s:
            due_s = frame.time_s + _VIDEO_STEP_S
            yield frame.faces[0]


def _turn_deg(path: Path, face: Face | None) -> float:
    if face is None:
        return np.inf
    shot = pointing.shot(path)
    return shot.turn_deg if shot else max(abs(face.pose.yaw_deg), abs(face.pose.pitch_deg))


def _series(own: list[_Entry]) -> list[int]:
    """A person's one video is cut in two; any other file stays whole."""
    files = {path: i for i, path in enumerate(dict.fromkeys(entry.path for entry in own))}
    shots = [pointing.shot(entry.path) for entry in own]
    if all(shots):
        return [shot.series for shot in shots if shot]
    if len(files) == 1:
        return [1 + 2 * i // len(own) for i in range(len(own))]
    return [1 + 2 * files[entry.path] // len(files) for entry in own]
