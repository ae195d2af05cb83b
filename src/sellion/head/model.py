"""The linear head model g = mean + S shape + A actions (Raducanu and Dornaika, eq. 1)."""

import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sellion.errors import InputError
from sellion.geometry.arrays import Floats, Ints

DATA_DIR = Path(__file__).parent / "data"
MODEL_PATH = DATA_DIR / "head_model.npz"
TEMPLATE_PATH = DATA_DIR / "template.npz"  # MakeHuman's adults, before any survey
FORMAT_VERSION = 1
_PART = "part_"
_MOST_UNPACKED_BYTES = 64_000_000  # the largest that `sellion build` makes has about 5 million

ACTION_NAMES = (
    "jaw_drop",
    "smile",
    "lip_stretch",
    "lip_pucker",
    "lip_corner_drop",
    "upper_lip_raise",
    "lower_lip_drop",
    "inner_brow_raise",
    "outer_brow_raise",
    "brow_lower",
    "blink_left",
    "blink_right",
)


@dataclass(frozen=True, eq=False)
class HeadModel:
    """Heads in the head frame: origin at the sellion, x to the subject's left, y down, z inward.

    Attributes:
        mean_mm: (V, 3) vertices of the mean head at rest.
        triangles: (T, 3) corners a, b, c; cross(b - a, c - a) points out of the head.
        shape_mm: (K, V, 3) principal directions, each one standard deviation long, those that
            change the face most coming first.
        action_mm: (A, V, 3) displacements at full action.
        action_names: one name for each action. Left and right are the subject's.
        parts: what was built from this model and shares its file: the shape map, the index.
    """

    mean_mm: Floats
    triangles: Ints
    shape_mm: Floats
    action_mm: Floats
    action_names: tuple[str, ...] = ACTION_NAMES
    parts: Mapping[str, NDArray[Any]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for name in ("mean_mm", "triangles", "shape_mm", "action_mm"):
            dtype = np.int32 if name == "triangles" else np.float32
            array = np.array(getattr(self, name), dtype=dtype, order="C")
            if not np.isfinite(array).all():
                raise InputError(f"{name} holds a value that is not finite")
            array.flags.writeable = False  # the default model is shared by every caller
            object.__setattr__(self, name, array)
        mesh = self.mean_mm.shape
        if mesh[1:] != (3,) or self.shape_mm.shape[1:] != mesh:
            raise InputError("mean_mm must be (V, 3) and shape_mm (K, V, 3)")
        if self.action_mm.shape != (len(self.action_names), *mesh):
            raise InputError("action_mm must hold one (V, 3) displacement for each action name")
        corners = self.triangles
        if corners.shape[1:] != (3,) or ((corners < 0) | (corners >= mesh[0])).any():
            raise InputError("triangles must be (T, 3) numbers of vertices of the mesh")

    def vertices_mm(
        self, shape: ArrayLike | None = None, actions: ArrayLike | None = None
    ) -> Floats:
        """One head as (V, 3), or many as (..., V, 3) when the arguments have leading axes.

        `shape` is in standard deviations along the leading directions, as many as it is long.
        `actions` has a value for every action, 0 at rest and 1 in full.
        """
        vertices_mm = self.mean_mm.copy()
        if shape is not None:
            shape = np.atleast_1d(np.asarray(shape, np.float32))
            count = shape.shape[-1]
            if count > len(self.shape_mm):
                raise InputError(f"{count} shape values for {len(self.shape_mm)} directions")
            vertices_mm = vertices_mm + np.tensordot(shape, self.shape_mm[:count], 1)
        if actions is not None:
            actions = np.atleast_1d(np.asarray(actions, np.float32))
            if actions.shape[-1] != len(self.action_mm):
                raise InputError(f"{actions.shape[-1]} values for {len(self.action_mm)} actions")
            vertices_mm = vertices_mm + np.tensordot(actions, self.action_mm, 1)
        return vertices_mm

    @staticmethod
    @cache
    def default() -> "HeadModel":
        """The shipped model, synthesised from the shipped survey."""
        return HeadModel.load(MODEL_PATH)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "HeadModel":
        """Read a file that `save` wrote. Nothing in it is executed."""
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                members = zipfile.ZipFile(file).infolist()
                if sum(member.file_size for member in members) > _MOST_UNPACKED_BYTES:
                    raise InputError(
                        f"a head model unpacks to at most {_MOST_UNPACKED_BYTES // 10**6} MB"
                    )
                version = int(arrays["format_version"])
                if version != FORMAT_VERSION:
                    raise InputError(
                        f"head model format {version}, but this sellion reads {FORMAT_VERSION}"
                    )
                model = cls(
                    arrays["mean_mm"],
                    arrays["triangles"],
                    arrays["shape_mm"],
                    arrays["action_mm"],
                    tuple(str(name) for name in arrays["action_names"]),
                    {key.removeprefix(_PART): arrays[key] for key in arrays if _PART in key},
                )
            if Path(path) not in (MODEL_PATH, TEMPLATE_PATH):
                _check_like_default(model)
            return model
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except Exception as error:  # zipfile and NumPy raise many types on a damaged file
            raise InputError(f"{path}: not a sellion head model, or a damaged one") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an npz archive. Displacements are kept to a few hundredths of a millimetre."""
        unfinished = Path(f"{os.fspath(path)}.{os.getpid()}.tmp")  # a failure spares the last one
        try:
            with unfinished.open("wb") as file:  # given a name, NumPy would append ".npz" to it
                np.savez_compressed(
                    file,
                    format_version=FORMAT_VERSION,
                    mean_mm=self.mean_mm,
                    triangles=self.triangles,
                    shape_mm=_packed(self.shape_mm),
                    action_mm=_packed(self.action_mm),
                    action_names=np.array(self.action_names),
                    **{_PART + name: array for name, array in self.parts.items()},  # type: ignore[arg-type]
                )
            unfinished.replace(path)
        except OSError as error:
            with suppress(OSError):
                unfinished.unlink()
            raise InputError(f"{path}: {error.strerror or error}") from error


def _check_like_default(model: HeadModel) -> None:
    """Landmark maps and calibrations name vertices and actions by number."""
    usual = HeadModel.default()
    is_same_size = model.mean_mm.shape == usual.mean_mm.shape
    if not (is_same_size and np.array_equal(model.triangles, usual.triangles)):
        raise InputError("its mesh is not sellion's")
    if model.action_names != usual.action_names or not len(model.shape_mm):
        raise InputError("it needs sellion's actions, in order, and directions of shape")
    if not 1 / 3 < np.abs(model.mean_mm).max() / np.abs(usual.mean_mm).max() < 3:
        raise InputError("its mean is not the size of a head in millimetres")


def _packed(displacement_mm: Floats) -> Floats:
    """Rounded to 1/128 mm, since digits below that only keep the file from compressing."""
    return (np.round(displacement_mm * 128) / 128).astype(np.float16)
