"""What a run was asked to do, and which of its inputs are finished."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from sellion import __version__
from sellion.errors import InputError
from sellion.jobs import names
from sellion.jobs.destinations import naming_errors
from sellion.media import MediaFile

FINISHED = ".sellion-finished"
_KEY_BYTES = 8

State = tuple[int, int] | None


def state_of(path: str | Path) -> State:
    """A file's size and time of change, or None if it is not there."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Record:
    """The version, inputs and options of a run. `reads` are the other files its results rest on."""

    def __init__(
        self,
        inputs: Sequence[str],
        options: Mapping[str, object],
        *,
        reads: Iterable[str | None],
        extras: Mapping[str, object],
    ) -> None:
        content = {"version": __version__, "inputs": list(inputs), "options": options, **extras}
        self._content = json.loads(json.dumps(content, default=str))
        basis = _settings(self._content), [path and state_of(path) for path in reads]
        self._salt = hashlib.blake2b(repr(basis).encode()).digest()

    def key(self, *facts: object) -> bytes:
        """The same only for the same facts, in a run that would give the same results."""
        return hashlib.blake2b(
            ascii(facts).encode(), digest_size=_KEY_BYTES, key=self._salt
        ).digest()

    def write(self, path: Path, failed: Sequence[str] = ()) -> None:
        content = self._content | ({"failed": sorted(failed)} if failed else {})
        with naming_errors(path):
            path.write_text(json.dumps(content, indent=2) + "\n")

    def check_resumes(self, path: Path, output: str) -> bool:
        """Whether there is an earlier record. A mistyped option must not cost its run's work."""
        try:
            earlier = _settings(json.loads(path.read_bytes()))
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return False
        for name, value in _settings(self._content).items():
            if earlier.get(name) != value:
                raise InputError(
                    f"{output}: was begun with {name} {json.dumps(earlier.get(name))}, not "
                    f"{json.dumps(value)}; leave out --resume to start again"
                )
        return True


def _settings(content: Any) -> dict[str, object]:
    """All but the inputs and the table's name, with `out`, `out/` and `./out` taken as one."""
    settings = {**content, **content["options"]}
    for name in ("inputs", "options", "table", "failed"):
        settings.pop(name, None)
    for name in ("overlay", "plot", "rectified", "mesh"):
        settings[name] = settings.get(name) and os.path.normpath(settings[name])
    return settings


class Ledger:
    """Keeps the record of an output folder, and a key for each table that is finished.

    A key covers the options and the state of both input and table, so it stops matching when
    any of them changes, and none ever has to be taken out. It gives away no name.
    """

    def __init__(self, folder: Path, record: Record, make_way: Callable[[Path], Path]) -> None:
        self._folder, self._record, self._make_way = folder, record, make_way
        self._file: BinaryIO | None = None
        self._earlier = np.empty(0, np.uint64)
        self._failed: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()
            if self._failed:
                self._record.write(self._folder / names.RECORD, self._failed)

    def load(self) -> None:
        """Read what earlier runs finished."""
        if (path := self._folder / FINISHED).is_file():
            self._earlier = np.fromfile(path, np.uint64)
            self._earlier.sort()

    def has(self, file: MediaFile, state: State, table: Path | None) -> bool:
        if not len(self._earlier):
            return False
        key = np.frombuffer(self._key(file, state, table), np.uint64)[0]
        return bool(self._earlier.searchsorted(key) < self._earlier.searchsorted(key, "right"))

    def begin(self) -> BinaryIO:
        """Write the record, once the folder has something to hold."""
        if self._file is None:
            self._record.write(self._make_way(self._folder / names.RECORD))
            self._file = file = self._make_way(self._folder / FINISHED).open("ab", buffering=0)
            file.write(bytes(-file.tell() % _KEY_BYTES))  # a full disk may have cut the last key
        return self._file

    def add(self, file: MediaFile, state: State, table: Path | None) -> None:
        """`state` is the input's before it was read. The table may still be moved."""
        with naming_errors(self._folder / FINISHED):
            self.begin().write(self._key(file, state, table))

    def add_failure(self, file: MediaFile) -> None:
        self._failed.append(file.path)

    def _key(self, file: MediaFile, state: State, table: Path | None) -> bytes:
        return self._record.key(file.path, state, table and state_of(table))
