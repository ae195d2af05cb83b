"""Tables, written as the frames come."""

import json
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, BinaryIO, Protocol

from sellion.export.reference import Reference
from sellion.export.rows import TIME_DECIMALS, RowLayout, Value, as_unicode
from sellion.tracking import Frame

_FLUSH_EVERY_S = 0.1


class Table(Protocol):
    def write(self, frame: Frame) -> None:
        """Add a row for each face, or one row that says there is none."""

    def close(self) -> None:
        """Complete the table. The file stays open, for whoever opened it to close."""


def open_table(file: BinaryIO, table_format: str, layout: RowLayout) -> Table:
    """`table_format` is csv, jsonl, parquet or openface."""
    if table_format == "openface":
        from sellion.export.openface import OpenFaceTable

        return OpenFaceTable(file, layout)
    if table_format == "parquet":
        from sellion.export.arrow import ParquetTable

        return ParquetTable(file, layout)
    is_csv = table_format == "csv"
    null = "" if is_csv else "null"
    names = ["source", "frame", "time_s", "face_id", "found"]
    found = ["%s", "%d", f"%.{TIME_DECIMALS}f", "%d", "1"]
    as_text: dict[int, Callable[[Any], str]] = {}
    for i, (name, decimals, is_optional) in enumerate(layout.columns + layout.note_columns):
        if decimals is None:
            as_text[i] = lru_cache(64)(_or_null(csv_text if is_csv else json.dumps, null))
        elif is_optional:
            as_text[i] = _or_null(f"{{:.{decimals}f}}".format, null)
        names.append(name)
        found.append("%s" if i in as_text else f"%.{decimals}f")
    measured = len(layout.columns)
    empty = [*found[:3], null, "0", *[null] * measured, *found[5 + measured :]]
    if is_csv:
        file.write(f"{','.join(names)}\n".encode())
        return _TextTable(file, layout, ",".join(found), ",".join(empty), csv_path, as_text)

    def as_object(cells: list[str]) -> str:
        return "{" + ",".join(f'"{n}":{cell}' for n, cell in zip(names, cells, strict=True)) + "}"

    return _TextTable(file, layout, as_object(found), as_object(empty), _json_path, as_text)


class SteadyWriter:
    """Flushes often enough for someone who follows the file, but not for every row."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.flush, self._flush_at_s = file, file.flush, 0.0

    def write(self, rows: str) -> None:
        self._file.write(rows.encode())
        if (now_s := time.monotonic()) >= self._flush_at_s:
            self._flush_at_s = now_s + _FLUSH_EVERY_S
            self.flush()


class _TextTable:
    """One format string makes a whole row, several times faster than `csv` or `json` would."""

    def __init__(
        self,
        file: BinaryIO,
        layout: RowLayout,
        found: str,
        empty: str,
        quote_source: Callable[[str], str],
        as_text: dict[int, Callable[[Any], str]],
    ) -> None:
        self._writer, self._measure, self._as_text = SteadyWriter(file), layout.measure, as_text
        self._notes, self._unmeasured = layout.notes, [None for _ in layout.columns]
        self._found, self._empty = found + "\n", empty + "\n"
        self._quote_source = lru_cache(1)(quote_source)
        self._reference = Reference(layout.relative_to)

    def write(self, frame: Frame) -> None:
        start = self._quote_source(frame.source), frame.index, frame.time_s
        notes = self._notes(frame)
        rows = "".join(
            self._found % (*start, face.id, *self._cells(self._measure(face, pose) + notes))
            for face, pose in self._reference.poses(frame)
        )
        if not rows:
            cells = self._cells([*self._unmeasured, *notes])
            rows = self._empty % (*start, *cells[len(self._unmeasured) :])
        self._writer.write(rows)

    def close(self) -> None:
        self._writer.flush()

    def _cells(self, values: list[Value]) -> list[Value]:
        for i, as_text in self._as_text.items():
            values[i] = as_text(values[i])
        return values


def csv_path(path: str) -> str:
    """A CSV cell that names the same file, but is no formula to a spreadsheet."""
    return csv_text(as_unicode(path), "./")


def csv_text(text: str, disarm: str = "'") -> str:
    """A CSV cell. Text that a spreadsheet would take for a formula starts with `disarm`."""
    if re.match(r"[=+\-@\s]", text):
        text = disarm + text
    # A spreadsheet may also split at a semicolon or a tab.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def _json_path(path: str) -> str:
    return json.dumps(as_unicode(path))


def _or_null(as_text: Callable[[Any], str], null: str) -> Callable[[Any], str]:
    return lambda value: null if value is None or value != value else as_text(value)  # noqa: PLR0124
