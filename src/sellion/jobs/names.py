"""What the files in an output folder are called, and how to know them again.

An output's name starts with its input's whole name, so `a.jpg` and `a.png` cannot collide.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path, PurePath

from sellion.media import PHOTO_SUFFIXES, VIDEO_SUFFIXES, MediaFile

RECORD = "sellion.json"

_INPUT_SUFFIX = "|".join(map(re.escape, (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES, ".live")))
_OUTPUT = re.compile(
    rf"(?i:{_INPUT_SUFFIX})\.(overlay\.(jpg|mp4)|plot\.png|face\d+(\.mask)?\.png|faces)$"
)


class Mirror:
    """Gives each input file its place under an output folder.

    Places start from the deepest folder that holds all the inputs, so they differ.
    """

    def __init__(self, inputs: Iterable[str]) -> None:
        self._parts: dict[str, tuple[str, ...]] = {}
        folders = []
        for given in inputs:
            path = Path(given)
            folder, name = (path, ()) if os.path.isdir(given) else (path.parent, (path.name,))  # noqa: PTH112
            anchor, *below = Path(os.path.realpath(folder)).parts
            folders.append((re.sub(r"\W", "", anchor), *below))  # on Windows, the drive
            self._parts[given] = (*folders[-1], *name)
        self._shared = len(os.path.commonprefix(folders))  # noqa: RUF071

    def place(self, file: MediaFile) -> PurePath:
        below = file.path.removeprefix(file.given).lstrip("/" + os.sep)
        return PurePath(*self._parts[file.given][self._shared :], below)

    def each_once(self, files: Iterable[MediaFile]) -> Iterator[MediaFile]:
        """Without those whose place is taken. Only inputs that overlap need remembering."""
        neighbours = pairwise(sorted(self._parts.values()))
        if not any(inner[: len(outer)] == outer for outer, inner in neighbours):
            yield from files
            return
        taken = set()
        for file in files:
            if (place := os.fspath(self.place(file))) not in taken:
                taken.add(place)
                yield file


def is_output(name: str) -> bool:
    """Whether a file or folder is named like pictures that sellion wrote."""
    return _OUTPUT.search(name) is not None


def overlay(stem: Path, is_video: bool) -> Path:
    return Path(f"{stem}.overlay.{'mp4' if is_video else 'jpg'}")


def plot(stem: Path) -> Path:
    return Path(f"{stem}.plot.png")


def live_place(source: str) -> PurePath:
    """What was live cannot be tracked again, so its name tells one run from the next."""
    name = re.sub(r"[^\w.-]+", "_", source.rpartition("://")[2]).strip("._")[:100]
    return PurePath(f"{name}.{time.strftime('%Y%m%d-%H%M%S')}.live")


def face(stem: Path, face_id: int, frame: int | None, suffix: str) -> Path:
    """A photo's faces lie side by side; a video's many have a folder."""
    if frame is None:
        return Path(f"{stem}.face{face_id}{suffix}")
    return Path(f"{stem}.faces/face{face_id}_{frame:06d}{suffix}")


def earlier_faces(stem: Path, is_video: bool, suffix: str) -> list[Path]:
    """The files that `face` named in an earlier run."""
    if is_video:
        pattern = re.compile(rf"face\d+_\d{{6,}}{re.escape(suffix)}")
        return [path for path in Path(f"{stem}.faces").glob("*") if pattern.fullmatch(path.name)]
    paths: list[Path] = []
    while (path := face(stem, len(paths), None, suffix)).exists():
        paths.append(path)
    return paths
