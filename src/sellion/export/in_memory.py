"""The command's table, as an Arrow table or a pandas DataFrame."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import TYPE_CHECKING

from sellion.errors import InputError, require_extra
from sellion.export.reference import RelativeTo
from sellion.export.rows import RowLayout
from sellion.geometry import AngleOrder
from sellion.tracking import Frame, Solution

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def to_arrow(
    frames: Iterable[Frame],
    *,
    angles: AngleOrder = "pitch-first",
    landmarks: str | None = None,
    relative_to: RelativeTo = "camera",
) -> "pa.Table":
    """The rows that the command would write. Only their numbers are kept, not the frames.

    `name` and `match_score` are there if any face was compared with a gallery.
    """
    require_extra("pyarrow", "parquet", "An Arrow table")
    import pyarrow as pa

    from sellion.export.arrow import ArrowRows

    rest = iter([frames] if isinstance(frames, Frame) else frames)
    first = list(islice(rest, 1))
    if first and not isinstance(first[0], Frame):
        raise InputError("a table is made of frames, as sellion.track and Tracker.update give them")
    is_solved = any(isinstance(frame, Solution) for frame in first)
    layout = RowLayout(angles, landmarks, names=True, solved=is_solved, relative_to=relative_to)
    groups: list[pa.Table] = []
    rows = ArrowRows(layout, groups.append)
    for frame in chain(first, rest):
        rows.write(frame)
    rows.close()
    table = pa.concat_tables(groups or [rows.schema.empty_table()])
    has_names = any(table[column].null_count < len(table) for column in ("name", "match_score"))
    return table if has_names else table.drop_columns(["name", "match_score"])


def to_pandas(
    frames: Iterable[Frame],
    *,
    angles: AngleOrder = "pitch-first",
    landmarks: str | None = None,
    relative_to: RelativeTo = "camera",
) -> "pd.DataFrame":
    """`to_arrow` as a DataFrame, with NaN for what was not measured."""
    for module in ("pandas", "pyarrow"):
        require_extra(module, "pandas", "A DataFrame")
    table = to_arrow(frames, angles=angles, landmarks=landmarks, relative_to=relative_to)
    return table.to_pandas()
