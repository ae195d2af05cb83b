"""The rows of all batches as one file, or on standard output."""

import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from sellion.export.joined import JoinedTable
from sellion.jobs import names
from sellion.jobs.destinations import STANDARD_OUTPUT, is_device, naming_errors
from sellion.jobs.ledger import Record
from sellion.jobs.many.batches import Batch
from sellion.jobs.outputs import Outputs

_OURS = re.compile(rf"[0-9a-f]{{16}}\.(part|failed)|joined|{re.escape(names.RECORD)}")


def is_stream(table: str | None) -> bool:
    """Whether rows go to standard output, a pipe or a device."""
    return table is None or is_device(table)


class SharedTable:
    """One table for all inputs. Each batch's rows wait in `folder`, and are added in order.

    A part is named by its key, so it is finished exactly if it is there. A file is built beside
    the parts, and takes its name last.
    """

    def __init__(self, outputs: Outputs, folder: Path, record: Record) -> None:
        self._outputs, self._folder, self._record = outputs, folder, record
        self._name = outputs.table or STANDARD_OUTPUT
        self._is_stream = is_stream(outputs.table)
        self._stdout = None if outputs.table else sys.stdout.buffer  # before a pool redirects it
        self._open = ExitStack()
        self._table: JoinedTable | None = None

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._record.write(self._folder / names.RECORD)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._open.close()
        finally:
            self._remove(lambda name: name == "joined")
            if not any(self._folder.glob("*.part")):
                self.forget_parts()

    def part(self, batch: Batch, has_failures: bool = False) -> Path:
        key = self._record.key([(item.file.path, item.state) for item in batch.items])
        return self._folder / f"{key.hex()}.{'failed' if has_failures else 'part'}"

    def add(self, part: Path) -> None:
        with naming_errors(self._name):
            if self._table is None:
                self._table = self._start()
            self._table.add(part)
        if self._is_stream:
            part.unlink()

    def finish(self) -> None:
        """Replace the earlier file, unless there is no row to put in its place."""
        self._open.close()
        if self._table is not None and not self._is_stream:
            final, joined = Path(self._name).resolve(), self._folder / "joined"
            if final.exists():
                shutil.copymode(final, joined)
            joined.replace(final)

    def forget_parts(self) -> None:
        self._remove(_OURS.fullmatch)
        with suppress(OSError):
            self._folder.rmdir()

    def _start(self) -> JoinedTable:
        self._open.enter_context(naming_errors(self._name))
        path = Path(self._name) if self._is_stream else self._folder / "joined"
        file = self._stdout or self._open.enter_context(path.open("wb"))
        table = JoinedTable(file, self._outputs.table_format)
        self._open.callback(table.close)
        return table

    def _remove(self, is_wanted: Callable[[str], object]) -> None:
        with suppress(FileNotFoundError):
            for name in filter(is_wanted, os.listdir(self._folder)):  # noqa: PTH208
                (self._folder / name).unlink()
