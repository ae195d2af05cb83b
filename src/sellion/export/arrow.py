"""Arrow tables and Parquet, a group of rows at a time. Importing this needs the `parquet` extra."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sellion.export.reference import Reference
from sellion.export.rows import TIME_DECIMALS, Column, RowLayout, Value, as_unicode
from sellion.tracking import Frame

# Larger groups take more memory to write; smaller ones more to index until the file is closed.
_ROWS_PER_GROUP = 4096


class ArrowRows:
    """Holds the values of the text formats, rounded alike, with nulls for their empty cells."""

    def __init__(self, layout: RowLayout, on_group: Callable[[pa.Table], None]) -> None:
        self._on_group, self._reference = on_group, Reference(layout.relative_to)
        self._measure, self._notes = layout.measure, layout.notes
        self._columns = layout.columns + layout.note_columns
        self._unmeasured: list[Value] = [None for _ in layout.columns]
        self.schema = pa.schema(
            [
                ("source", pa.string()),
                ("frame", pa.int64()),
                ("time_s", pa.float64()),
                ("face_id", pa.int64()),
                ("found", pa.int64()),
                *[(column.name, _arrow_type(column)) for column in self._columns],
            ]
        )
        self._starts: list[tuple[str, int, float, int | None, int]] = []
        self._values = np.empty((_ROWS_PER_GROUP, len(self._columns)))
        self._texts: dict[int, list[Value]] = {
            i: [] for i, column in enumerate(self._columns) if column.decimals is None
        }

    def write(self, frame: Frame) -> None:
        start = as_unicode(frame.source), frame.index, round(frame.time_s, TIME_DECIMALS)
        poses = dict(self._reference.poses(frame))
        for face in frame.faces or (None,):
            values = self._measure(face, poses[face]) if face else list(self._unmeasured)
            values += self._notes(frame)
            for i, texts in self._texts.items():
                texts.append(values[i])
                values[i] = None
            self._values[len(self._starts)] = values  # None becomes NaN
            self._starts.append((*start, None, 0) if face is None else (*start, face.id, 1))
            if len(self._starts) == len(self._values):
                self._write_group()

    def close(self) -> None:
        if self._starts:
            self._write_group()

    def _write_group(self) -> None:
        starts, self._starts = self._starts, []
        arrays = [list(cells) for cells in zip(*starts, strict=True)]
        for i, (column, values) in enumerate(zip(self._columns, self._values.T, strict=True)):
            if column.decimals is None:
                arrays.append(self._texts[i])
                self._texts[i] = []
            else:
                rounded = values[: len(starts)].round(column.decimals)
                arrays.append(pa.array(rounded, _arrow_type(column), np.isnan(rounded)))
        self._on_group(pa.table(arrays, self.schema))


class ParquetTable(ArrowRows):
    def __init__(self, file: BinaryIO, layout: RowLayout) -> None:
        super().__init__(layout, self._write)
        self._writer = pq.ParquetWriter(
            file, self.schema, compression="zstd", use_dictionary=["source", "expression", "name"]
        )

    def close(self) -> None:
        with self._writer:
            super().close()

    def _write(self, group: pa.Table) -> None:
        self._writer.write_table(group)


def _arrow_type(column: Column) -> pa.DataType:
    return {None: pa.string(), 0: pa.int64()}.get(column.decimals, pa.float64())
