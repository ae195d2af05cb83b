"""Tables, written as the frames come."""

import json
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import BinaryIO, Protocol

from sellion.export.rows import TIME_DECIMALS, RowLayout, as_unicode
from sellion.tracking import Frame

_FLUSH_EVERY_S = 0.1


class Table(Protocol):
    def write(self, frame: Frame) -> None:
        """Add a row for each face, or one row that says there is none."""

    def close(self) -> None:
        """Complete the table. The file stays open, for whoever opened it to close."""


def open_table(file: BinaryIO, table_format: str, layout: RowLayout) -> Table:
    """`table_format` is csv, jsonl or parquet."""
    if table_format == "parquet":
        from sellion.export.parquet import ParquetTable

        return ParquetTable(file, layout)
    names = ["source", "frame", "time_s", "face_id", "found"]
    found = ["%s", "%d", f"%.{TIME_DECIMALS}f", "%d", "1"]
    for name, decimals in layout.columns:
        names.append(name)
        found.append(f"%.{decimals}f")
    null = "" if table_format == "csv" else "null"
    empty = [*found[:3], null, "0"] + [null] * (len(found) - 5)
    if table_format == "csv":
        file.write(f"{','.join(names)}\n".encode())
        return _TextTable(file, layout, ",".join(found), ",".join(empty), _csv_cell)

    def as_object(cells: list[str]) -> str:
        return "{" + ",".join(f'"{n}":{cell}' for n, cell in zip(names, cells, strict=True)) + "}"

    return _TextTable(file, layout, as_object(found), as_object(empty), _json_string)


class _TextTable:
    """One format string makes a whole row, several times faster than `csv` or `json` would."""

    def __init__(
        self,
        file: BinaryIO,
        layout: RowLayout,
        found: str,
        empty: str,
        quote: Callable[[str], str],
    ) -> None:
        self._file, self._measure = file, layout.measure
        self._found, self._empty = found + "\n", empty + "\n"
        self._quote = lru_cache(1)(quote)
        self._flush_at_s = 0.0

    def write(self, frame: Frame) -> None:
        start = self._quote(frame.source), frame.index, frame.time_s
        rows = [self._found % (*start, face.id, *self._measure(face)) for face in frame.faces]
        self._file.write(("".join(rows) or self._empty % start).encode())
        if (now_s := time.monotonic()) >= self._flush_at_s:
            self._flush_at_s = now_s + _FLUSH_EVERY_S
            self._file.flush()

    def close(self) -> None:
        self._file.flush()


def _csv_cell(source: str) -> str:
    cell = as_unicode(source)
    if re.match(r"[=+\-@\s]", cell):
        cell = f"./{cell}"  # the same file, but no formula to a spreadsheet
    # A spreadsheet may also split at a semicolon or a tab.
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', cell) else cell


def _json_string(source: str) -> str:
    return json.dumps(as_unicode(source))
