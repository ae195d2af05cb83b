"""Delimited text tables, as people type them and as spreadsheets save them."""

import csv
import io
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from sellion.errors import InputError

MAX_CHARACTERS = 64_000_000
_MAX_TITLE_LINES = 100
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_CODE_FENCE = re.compile(r"```\w*")
_LONG_WORD = re.compile(r"(\S{200})\S+")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def as_key(text: str) -> str:
    """Spell "Mean male (mm)" and its kin as "mean_male_mm"."""
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


@dataclass(frozen=True, slots=True)
class Row:
    """One row below the header. `cells` has the trimmed text of every column, by `as_key` name."""

    path: str
    line: int
    cells: Mapping[str, str]
    decimal_mark: str

    def number(self, column: str) -> float:
        """The finite number in a column."""
        text = self.cells[column].replace("\N{MINUS SIGN}", "-")
        if not text:
            raise self.error(f"{column} is empty")
        if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
            raise self.error(f"{column} is {text!r}, which is not a plain number")
        if _MAYBE_THOUSANDS.fullmatch(text) and self.decimal_mark not in text:
            raise self.error(
                f"{column} is {text!r}, which could mean thousands or decimals: "
                f"write decimals with {self.decimal_mark!r} and no thousands mark"
            )
        return value

    def error(self, cause: str) -> InputError:
        """An error that points at this row, for the caller to raise."""
        cause = _LONG_WORD.sub(r"\1...", cause)
        return InputError(f"{self.path}, line {self.line}: {cause}")


def read_table(path: str | os.PathLike[str], required: Sequence[str]) -> list[Row]:
    """Read a UTF-8 table whose header has the `required` columns, in any order among others.

    The header is the first line that names them all, which also settles the separator. Lines
    above it are a title. Empty rows, repeats of the header and Markdown's fences are skipped.
    """
    name = os.fspath(path)
    text = read_text(name)
    return list(_rows(name, lambda: io.StringIO(text), required, bool))


def stream_table(
    path: str, required: Sequence[str], keep: Callable[[str], object]
) -> Iterator[Row]:
    """`read_table` for a file of any length, with the columns whose spelling `keep` accepts."""

    def lines() -> Iterator[str]:
        with open_text(path) as file:
            yield from iter(lambda: file.readline(MAX_CHARACTERS), "")

    return _rows(path, lines, required, keep)


def _rows(
    name: str,
    lines: Callable[[], Iterable[str]],
    required: Sequence[str],
    keep: Callable[[str], object],
) -> Iterator[Row]:
    header_line, separator = _find_header(name, lines(), required)
    records = _records(name, lines(), header_line, separator)
    _, header = next(records)
    columns = [as_key(cell) if keep(cell) else "" for cell in header]
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise InputError(f"{name}, line {header_line}: two columns are called {twice[0]}")
    decimal_mark = _decimal_mark(_records(name, lines(), header_line + 1, separator))
    for line, cells in records:
        cells.extend([""] * (len(columns) - len(cells)))
        named = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
        row = Row(name, line, named, decimal_mark)
        if extra := [cell for cell in cells[len(columns) :] if cell]:
            raise row.error(
                f"{extra[0]!r} lies beyond the last column: quote values that hold {separator!r}"
            )
        if cells != header:
            yield row


@contextmanager
def open_text(path: str) -> Iterator[TextIO]:
    """A UTF-8 file, whose errors become `InputError`s."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text: save it as CSV UTF-8") from error


def read_text(path: str) -> str:
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: longer than {MAX_CHARACTERS:,} characters: split it")
    return text


def _find_header(path: str, lines: Iterable[str], required: Sequence[str]) -> tuple[int, str]:
    missing = list(required)
    for number, line in enumerate(islice(lines, _MAX_TITLE_LINES), 1):
        for separator in _SEPARATORS:
            columns = {as_key(cell) for cell in line.split(separator)}
            missing = min(missing, [name for name in required if name not in columns], key=len)
            if not missing:
                return number, separator
    raise InputError(
        f"{path}: no column called {', '.join(missing)}: the header must name "
        f"{', '.join(required)}, separated by commas, semicolons, tabs or bars"
    )


def _records(
    path: str, lines: Iterable[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """The line number and trimmed cells of each row that is not empty, from line `start` on."""
    lines = islice(lines, start - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = start
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells) and not (len(cells) == 1 and _CODE_FENCE.fullmatch(cells[0])):
                yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: check the quotes in this row: {error}") from error


def _decimal_mark(records: Iterable[tuple[int, list[str]]]) -> str:
    """A comma if some number can only be read that way: 0,5 can, 1,500 cannot."""
    with_comma = (cell for _, cells in records for cell in cells if "," in cell)
    plain = any(_NUMBER.fullmatch(c) and not _MAYBE_THOUSANDS.fullmatch(c) for c in with_comma)
    return "," if plain else "."
