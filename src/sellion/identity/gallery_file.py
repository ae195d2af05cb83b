"""The gallery on disk: one SQLite file. docs/gallery.md describes the format."""

import math
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from sellion.errors import InputError

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"slln")
_WAIT_FOR_OTHERS_S = 120.0
_KEPT_SPACES = 3  # so that processes with different head models do not undo each other's work
# Ids are never used again, so a reader can tell what is new from the highest that it has seen.
_SCHEMA = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value NOT NULL)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE faces (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        placement TEXT NOT NULL,
        jpeg BLOB NOT NULL)""",
    "CREATE INDEX faces_by_person ON faces (person)",
    "CREATE TABLE spaces (id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL UNIQUE)",
    """CREATE TABLE templates (
        face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
        space INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
        vector BLOB,
        label BLOB,
        PRIMARY KEY (face, space))""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_CAUSES = {
    sqlite3.SQLITE_NOTADB: "not a sellion gallery",
    sqlite3.SQLITE_READONLY: "cannot be changed, as it or its folder is read-only",
    sqlite3.SQLITE_FULL: "the disk is full",
}
_SPACE = "(SELECT id FROM spaces WHERE fingerprint = ?)"


class StoredCrop(NamedTuple):
    placement: str
    jpeg: bytes


class StoredTemplate(NamedTuple):
    """Both are None for a crop in which no face was found again."""

    vector: bytes | None
    label: bytes | None


class GalleryFile:
    """People, their crops, and the templates of those under each fingerprint.

    Threads and processes may share it. Whatever SQLite refuses is raised as `InputError`.
    """

    def __init__(self, path: str | os.PathLike[str] | None, new_with: str | None) -> None:
        """`new_with` is the recogniser of a gallery that has yet to be made; None makes none."""
        self.path = "the gallery in memory" if path is None else os.fspath(path)
        self.is_on_disk = path is not None
        self._lock = threading.RLock()
        self._asked_s, self._data_version = -math.inf, 0
        uri = "file::memory:" if path is None else self._file_uri(new_with is not None)
        with self._guarded():
            self._db = sqlite3.connect(
                uri, _WAIT_FOR_OTHERS_S, isolation_level=None, check_same_thread=False, uri=True
            )
        weakref.finalize(self, self._db.close)
        try:
            self._prepare(new_with)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All or nothing, and one view of the file throughout. An inner one joins the outer."""
        with self._guarded():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield

    @property
    def is_writable(self) -> bool:
        """SQLite keeps its journal beside the file, so the folder counts too."""
        path = Path(self.path).resolve()
        return not self.is_on_disk or all(os.access(p, os.W_OK) for p in (path, path.parent))

    def version(self, max_age_s: float) -> tuple[int, int]:
        """Changes with every write: at once for our own, within `max_age_s` for any other."""
        if (now_s := time.monotonic()) - self._asked_s >= max_age_s:
            self._asked_s, self._data_version = now_s, self._rows("PRAGMA data_version")[0][0]
        return self._data_version, self._db.total_changes

    @property
    def revision(self) -> int:
        """Changes with every write that does more than add."""
        rows = self._rows("SELECT value FROM settings WHERE key = 'revision'")
        return rows[0][0] % 2**62 if rows and isinstance(rows[0][0], int) else 0

    def setting(self, key: str) -> str | None:
        rows = self._rows("SELECT value FROM settings WHERE key = ?", key)
        return str(rows[0][0]) if rows else None

    def set(self, key: str, value: str) -> None:
        with self._revising():
            self._rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def face_counts(self) -> dict[str, int]:
        query = "SELECT name, count(*) FROM people JOIN faces ON person = people.id GROUP BY name"
        return dict(self._rows(query))

    def add_face(self, name: str, crop: StoredCrop) -> int:
        with self.transaction(write=True):
            self._rows("INSERT OR IGNORE INTO people (name) VALUES (?)", name)
            query = "INSERT INTO faces VALUES (NULL, (SELECT id FROM people WHERE name = ?), ?, ?)"
            return self._db.execute(query, (name, *crop)).lastrowid or 0

    def crop(self, face: int) -> StoredCrop | None:
        rows = self._rows("SELECT placement, jpeg FROM faces WHERE id = ?", face)
        return StoredCrop(*rows[0]) if rows else None

    def add_templates(
        self, fingerprint: str, by_face: Iterable[tuple[int, StoredTemplate]]
    ) -> None:
        """Faces that were forgotten meanwhile, or that have a template already, are passed over."""
        with self.transaction(write=True):
            if not self._rows("SELECT 1 FROM spaces WHERE fingerprint = ?", fingerprint):
                self._rows("INSERT INTO spaces VALUES (NULL, ?)", fingerprint)
                newest = "SELECT id FROM spaces ORDER BY id DESC LIMIT ?"
                self._rows(f"DELETE FROM spaces WHERE id NOT IN ({newest})", _KEPT_SPACES)
            self._db.executemany(
                "INSERT OR IGNORE INTO templates "
                f"SELECT id, {_SPACE}, ?, ? FROM faces WHERE id = ?",
                ((fingerprint, *template, face) for face, template in by_face),
            )

    def templates(
        self, fingerprint: str, *, after: int = 0, name: str | None = None
    ) -> list[tuple[int, str, int | None, bytes | None, bytes | None]]:
        """For each face: its id, name, space (None if yet to compute), vector and label."""
        return self._rows(
            "SELECT faces.id, name, space, vector, label FROM faces "
            # The index holds all that is needed, where the table would drag in every crop.
            f"{'' if after else 'INDEXED BY faces_by_person'} JOIN people ON person = people.id "
            f"LEFT JOIN templates ON face = faces.id AND space = {_SPACE} "
            f"WHERE faces.id > ? {'' if name is None else 'AND name = ?'}",
            *(fingerprint, after),
            *(() if name is None else (name,)),
        )

    def rename(self, old: str, new: str) -> None:
        with self._revising():
            self._check_enrolled([old])
            if new != old and self._rows("SELECT 1 FROM people WHERE name = ?", new):
                raise InputError(f"{self.path}: someone is called {new!r} already")
            self._rows("UPDATE people SET name = ? WHERE name = ?", new, old)

    def forget(self, names: Sequence[str]) -> None:
        with self._revising():
            self._check_enrolled(names)
            self._db.executemany("DELETE FROM people WHERE name = ?", ((name,) for name in names))
            self._rows("INSERT OR REPLACE INTO settings VALUES ('unerased', ?)", self.revision)
        try:
            self._erase_traces()
        except InputError as error:
            raise InputError(
                f"{error}; they are forgotten, but traces may stay in the file until it is "
                "opened with room to rewrite it"
            ) from error

    def _erase_traces(self) -> None:
        """Deleting zeroes a row, but not the copies left behind when it moved between pages."""
        for (mark,) in self._rows("SELECT value FROM settings WHERE key = 'unerased'"):
            self._rows("VACUUM")
            self._rows("DELETE FROM settings WHERE key = 'unerased' AND value = ?", mark)

    def _file_uri(self, create: bool) -> str:
        path = Path(self.path)
        try:
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    path.touch(0o600, exist_ok=False)
            path.stat()
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
        if not path.is_file():
            raise InputError(f"{self.path}: not a sellion gallery, which is one file")
        return f"{path.absolute().as_uri()}?mode=rw"

    def _prepare(self, new_with: str | None) -> None:
        self._rows("PRAGMA foreign_keys = ON")
        self._rows("PRAGMA secure_delete = ON")
        self._rows("PRAGMA trusted_schema = OFF")
        if new_with is not None and self._is_blank():
            with self.transaction(write=True):
                if self._is_blank():  # another process may have been first
                    if self.is_on_disk:
                        Path(self.path).chmod(0o600)
                    for statement in _SCHEMA:
                        self._rows(statement)
                    self.set("recogniser", new_with)
        if self._rows("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(f"{self.path}: not a sellion gallery")
        if (version := self._rows("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise InputError(
                f"{self.path}: gallery format {version} is newer than this sellion, "
                f"which reads format {FORMAT_VERSION}; upgrade sellion"
            )
        with suppress(InputError):  # a kill or a full disk may have cut a `forget` short
            self._erase_traces()

    def _is_blank(self) -> bool:
        # SQLite takes a file of one byte for an empty one. The query undoes a half-made gallery.
        has_tables = self._rows("SELECT 1 FROM sqlite_master")
        return not has_tables and not (self.is_on_disk and Path(self.path).stat().st_size)

    def _check_enrolled(self, names: Sequence[str]) -> None:
        for name in names:
            if not self._rows("SELECT 1 FROM people WHERE name = ?", name):
                raise InputError(f"{self.path}: no one is called {name!r}")

    @contextmanager
    def _revising(self) -> Iterator[None]:
        with self.transaction(write=True):
            yield
            self._rows("INSERT OR REPLACE INTO settings VALUES ('revision', ?)", self.revision + 1)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, error)
            raise InputError(f"{self.path}: {cause}") from error
        except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes
            raise InputError(f"{self.path}: the gallery is damaged") from error
