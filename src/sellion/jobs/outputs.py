"""What a run is to write, checked before any work starts."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from sellion.errors import InputError
from sellion.geometry import AngleOrder
from sellion.head import landmark_map

TableFormat = Literal["csv", "jsonl", "parquet"]
_TABLE_FORMATS: dict[str, TableFormat] = {".csv": "csv", ".jsonl": "jsonl", ".parquet": "parquet"}
_OVERLAY_SUFFIXES = (".mp4", ".jpg", ".jpeg", ".png")
_LONGEST_RECTIFIED_PX = 4096


@dataclass(frozen=True)
class Outputs:
    """The command's output options. Paths are strings, in which a final slash means a folder."""

    table: str | None = None
    """None is standard output."""
    format: TableFormat | None = None
    angles: AngleOrder = "pitch-first"
    landmarks: str | None = None
    overlay: str | None = None
    blur_unknown: bool = False
    rectified: str | None = None
    rectified_size_px: tuple[int, int] = (160, 168)
    rectified_grey: bool = False
    rectified_mask: Literal["alpha", "file", "none"] = "alpha"
    mesh: str | None = None
    mesh_format: Literal["obj", "glb"] = "obj"
    mesh_posed: bool = True

    def __post_init__(self) -> None:
        self._check_table()
        if self.landmarks is not None:
            landmark_map(self.landmarks)
        if self.overlay and not is_folder(self.overlay):
            _check_suffix(self.overlay, _OVERLAY_SUFFIXES, "an overlay")
        if self.blur_unknown and not self.overlay:
            raise InputError("--blur-unknown hides strangers in an overlay; add --overlay")
        for option, folder in (("--rectified", self.rectified), ("--mesh", self.mesh)):
            if folder and not is_folder(folder):
                raise InputError(f"{folder}: {option} takes a folder; end its name with a slash")
        if not all(8 <= side <= _LONGEST_RECTIFIED_PX for side in self.rectified_size_px):
            raise InputError(f"a rectified face's sides are 8 to {_LONGEST_RECTIFIED_PX} pixels")
        if self.table_format == "parquet":
            require_extra("pyarrow", "parquet", "Parquet")
        if self.mesh and self.mesh_format == "glb":
            require_extra("trimesh", "mesh", "glTF")
        for path in (self.table, self.overlay, self.rectified, self.mesh):
            if path is not None:
                check_writable(path)

    @property
    def table_format(self) -> TableFormat:
        return self.format or _TABLE_FORMATS.get(Path(self.table or "").suffix.lower(), "csv")

    @property
    def table_suffix(self) -> str:
        return f".{self.table_format}"

    def _check_table(self) -> None:
        if not self.table or is_folder(self.table):
            return
        suffix = Path(self.table).suffix.lower()
        if _TABLE_FORMATS.get(suffix, self.table_format) != self.table_format:
            raise InputError(f"{self.table}: the name does not suit --format {self.format}")
        if not is_device(self.table):
            _check_suffix(self.table, tuple(_TABLE_FORMATS), "a table")


def is_folder(path: str) -> bool:
    """A folder is one that exists, or a new name that has no suffix or ends with a slash."""
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises where it may not look
        return Path(path).is_dir()
    return path.endswith(("/", os.sep)) or not Path(path).suffix[1:2].isalpha()


def is_device(path: str) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or is_folder(path))  # noqa: PTH110, PTH113


def _check_suffix(path: str, suffixes: tuple[str, ...], what: str) -> None:
    if not path.lower().endswith(suffixes):
        raise InputError(f"{path}: {what} is {', '.join(suffixes)} or a folder (end it with /)")


def check_writable(path: str) -> None:
    if not path:
        raise InputError("an output's name is empty")
    target = Path(path).absolute()
    nearest = next(p for p in (target, *target.parents) if os.path.exists(p))  # noqa: PTH110
    if nearest != target and not nearest.is_dir():
        raise InputError(f"{path}: cannot be written, as {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot be written, as {nearest} is read-only")


def require_extra(module: str, extra: str, what: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{what} needs the {extra} extra: pip install {module}")
