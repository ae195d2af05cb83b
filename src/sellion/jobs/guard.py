"""Keeps an output from overwriting an input, or another output."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sellion.errors import InputError
from sellion.export import SIGNATURE
from sellion.jobs.file_list import FileList
from sellion.media import MediaFile, open_media


class Guard:
    """Knows files by device and inode, which see through links and letter case."""

    def __init__(self, inputs: Iterable[MediaFile]) -> None:
        keys = (key for file in inputs if (key := _key(file.path)) is not None)
        self._inputs = np.sort(np.fromiter(keys, np.int64))
        self._reserved: list[Path] = []

    def check(self, path: Path) -> None:
        key = _key(path)
        if key is None:
            return
        if self._inputs.searchsorted(key) < self._inputs.searchsorted(key, "right"):
            raise InputError(f"{path}: is an input, and will not be overwritten")
        if any(other != path and _key(other) == key for other in self._reserved):
            raise InputError(f"{path}: is the same file as another output")

    def reserve(self, path: Path) -> None:
        """Check an output that lasts the whole run, and keep the others off it."""
        self.check(path)
        if any(os.path.realpath(other) == os.path.realpath(path) for other in self._reserved):
            raise InputError(f"{path}: is the same file as another output")
        self._reserved.append(path)

    def reserve_overlay(self, path: Path) -> None:
        """`--overlay a.mp4 b.mp4` is an easy slip, and must not cost the user `a.mp4`."""
        self.reserve(path)
        if is_overlay(path) is False:
            raise InputError(f"{path}: is not an earlier overlay, and will not be overwritten")


def is_overlay(path: str | Path) -> bool | None:
    """Whether sellion drew this photo or video; None if it is neither."""
    try:
        with open_media(os.fspath(path)) as media:
            return media.software == SIGNATURE
    except InputError:
        return None


def without_earlier_overlay(files: FileList, overlay: str | None) -> FileList:
    """The last run's overlay may lie in an input folder, and is no input for that."""
    if not overlay or not is_overlay(overlay):
        return files
    key = _key(overlay)
    return FileList(file for file in files if file.was_named or _key(file.path) != key)


def _key(path: str | Path) -> int | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    # Some network drives give every file the inode 0.
    return hash((status.st_dev, status.st_ino or os.path.realpath(path)))
