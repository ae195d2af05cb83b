"""What a run is to write, checked before any work starts."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from sellion.errors import InputError, require_extra
from sellion.export import PLOT_SUFFIXES, RelativeTo
from sellion.geometry import AngleOrder, HeadPose
from sellion.head import landmark_map
from sellion.jobs.destinations import check_writable, is_device, is_folder

TableFormat = Literal["csv", "jsonl", "parquet", "openface"]
MaskKind = Literal["alpha", "file", "none"]
MeshFormat = Literal["obj", "glb"]
ReferenceKind = Literal["camera", "sight", "neutral"]
_CHOICES = {
    "format": (None, *get_args(TableFormat)),
    "angles": get_args(AngleOrder),
    "rectified_mask": get_args(MaskKind),
    "mesh_format": get_args(MeshFormat),
    "relative_to": get_args(ReferenceKind),
}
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
    rectified_mask: MaskKind = "alpha"
    mesh: str | None = None
    mesh_format: MeshFormat = "obj"
    mesh_posed: bool = True
    relative_to: ReferenceKind = "camera"
    neutral_deg: tuple[float, float, float] | None = None
    """Yaw, pitch and roll. Without them, the neutral pose is each track's first."""
    plot: str | None = None
    opentrack: str | None = None
    """The HOST:PORT to send one face's pose to."""
    many_sources: bool = False
    """Set by `for_inputs`."""

    def __post_init__(self) -> None:
        self._check_choices()
        self._check_table()
        self._check_angles()
        if self.plot:
            if not is_folder(self.plot):
                _check_suffix(self.plot, PLOT_SUFFIXES, "a plot")
            require_extra("matplotlib", "plot", "--plot")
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
        for path in (self.table, self.overlay, self.rectified, self.mesh, self.plot):
            if path is not None:
                check_writable(path)

    @property
    def table_format(self) -> TableFormat:
        return self.format or _TABLE_FORMATS.get(Path(self.table or "").suffix.lower(), "csv")

    @property
    def table_suffix(self) -> str:
        return ".csv" if self.table_format == "openface" else f".{self.table_format}"

    @property
    def reference(self) -> RelativeTo:
        if self.neutral_deg is None:
            return self.relative_to
        return HeadPose.from_angles(*self.neutral_deg, order=self.angles)

    def for_inputs(self, inputs: Sequence[str]) -> "Outputs":
        """OpenFace's table gains a `source` column where several inputs may share it."""
        is_shared = self.table_format == "openface" and not (self.table and is_folder(self.table))
        are_several = len(inputs) > 1 or any(map(os.path.isdir, inputs))
        return replace(self, many_sources=is_shared and are_several)

    def check_overlay_kind(self, is_video: bool) -> None:
        if self.overlay and is_video != self.overlay.lower().endswith(".mp4"):
            kinds = "a video is .mp4" if is_video else "a photo is .jpg or .png"
            raise InputError(f"{self.overlay}: the overlay of {kinds}")

    def _check_choices(self) -> None:
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option)) not in choices:
                listed = ", ".join(filter(None, choices))
                raise InputError(f"{option} is one of {listed}, not {value!r}")

    def _check_angles(self) -> None:
        if self.neutral_deg is not None:
            if self.relative_to != "neutral":
                raise InputError(f"--neutral does not go with --relative-to {self.relative_to}")
            if len(self.neutral_deg) != 3 or not math.isfinite(sum(self.neutral_deg)):
                raise InputError("--neutral is YAW,PITCH,ROLL: three finite numbers, in degrees")
        is_changed = (self.angles, self.relative_to) != ("pitch-first", "camera")
        if self.table_format == "openface" and (
            is_changed or self.landmarks not in (None, "ibug68")
        ):
            raise InputError(
                "--format openface has its own angles and landmarks; "
                "leave out --angles, --relative-to, --neutral and --landmarks"
            )

    def _check_table(self) -> None:
        if not self.table or is_folder(self.table):
            return
        suffix = Path(self.table).suffix.lower()
        if suffix in _TABLE_FORMATS and suffix != self.table_suffix:
            raise InputError(f"{self.table}: the name does not suit --format {self.format}")
        if not is_device(self.table):
            _check_suffix(self.table, tuple(_TABLE_FORMATS), "a table")


def _check_suffix(path: str, suffixes: tuple[str, ...], what: str) -> None:
    if not path.lower().endswith(suffixes):
        raise InputError(f"{path}: {what} is {', '.join(suffixes)} or a folder (end it with /)")
