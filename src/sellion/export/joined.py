"""One table from several that have the same columns."""

import shutil
from pathlib import Path
from typing import Any, BinaryIO

_ROWS_PER_GROUP = 4096


class JoinedTable:
    """Adds finished tables to an open file, which ends up with the rows they would have had."""

    def __init__(self, file: BinaryIO, table_format: str) -> None:
        self._file, self._format = file, table_format
        self._has_header = False
        self._parquet: Any = None
        self._held: list[Any] = []
        self._held_rows = 0

    def add(self, path: Path) -> None:
        with path.open("rb") as part:
            if self._format == "parquet":
                self._add_parquet(part)
                return
            if self._has_header:
                part.readline()
            self._has_header = self._format != "jsonl"
            shutil.copyfileobj(part, self._file)
        self._file.flush()

    def close(self) -> None:
        """Complete the table. The file stays open, for whoever opened it to close."""
        if self._parquet is not None:
            with self._parquet:
                self._write_group()

    def _add_parquet(self, part: BinaryIO) -> None:
        import pyarrow.parquet as pq

        reader = pq.ParquetFile(part)
        if self._parquet is None:
            self._parquet = pq.ParquetWriter(self._file, reader.schema_arrow, compression="zstd")
        for group in range(reader.num_row_groups):
            self._held.append(reader.read_row_group(group, use_threads=False))
            self._held_rows += self._held[-1].num_rows
            if self._held_rows >= _ROWS_PER_GROUP:
                self._write_group()

    def _write_group(self) -> None:
        import pyarrow as pa

        held, self._held, self._held_rows = self._held, [], 0
        if held:
            self._parquet.write_table(pa.concat_tables(held))
