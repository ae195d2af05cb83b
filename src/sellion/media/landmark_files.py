"""Files of landmarks: our own CSV, ibug's `.pts` and OpenFace's CSV."""

import os
import re
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats, Ints
from sellion.head import SCHEMES, landmark_map
from sellion.media.files import PHOTO_SUFFIXES
from sellion.tables import Row, as_key, open_text, read_text, stream_table

MAX_COORDINATE_PX = 1e6

_MISSING = {"", "na", "n_a", "nan", "null", "none"}
_OPENFACE_POINTS = [(f"x_{i}", f"y_{i}") for i in range(68)]
_SNIFFED_CHARACTERS = 100_000
_MOST_COUNT = 2**31 - 1  # of frames, faces or seconds


class Marks(NamedTuple):
    """The candidate landmarks of one head."""

    scheme: str
    types: Ints
    """(N,) rows of the scheme's map."""
    points_px: Floats
    """(N, 2), NaN where a landmark is missing."""
    source: str = ""
    photos: tuple[Path, ...] = ()
    """Where its photo may be."""
    frame: int = 0
    time_s: float = 0.0
    face_id: int = 0
    failure: str = ""
    """Set where the file itself says that it holds no face."""


def read_marks(path: str, scheme: str | None) -> Iterator[Marks]:
    """`.pts` is known by its suffix, and OpenFace's table by its columns."""
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
        raise InputError(f"{path}: not a regular file")
    if path.lower().endswith(".pts"):
        return iter([_read_pts(path, scheme)])
    with open_text(path) as file:
        start = file.read(_SNIFFED_CHARACTERS)
    if not all(re.search(rf"(?i)\b{column}\b", start) for column in ("x_0", "x_67", "y_67")):
        return _read_csv(path, scheme or "anatomical")
    if scheme not in (None, "ibug68"):
        raise InputError(f"{path}: OpenFace's landmarks are ibug68, not {scheme}")
    # Points in millimetres differ from those in pixels only by letter case, which Z_0 shares.
    axes = "xy" if re.search(r"\bZ_0", start) else "XY" if re.search(r"\bz_0", start) else "xyXY"
    return _read_openface(
        path, re.compile(rf"[{axes}]_\d+|(?i:frame|face|face.id|timestamp|success)")
    )


def landmark_type(name: object, scheme: str) -> int:
    """The row of a landmark that is given by its name, in any letter case, or by its number."""
    names = landmark_map(scheme).names
    text = str(name).strip()
    number = re.fullmatch(r"0*(\d{1,9})([.,]0*)?", text)
    key = number[1] if number else text if text.startswith("-") else as_key(text)
    if key in names:
        return names.index(key)
    if scheme != "anatomical":
        raise InputError(
            f"{scheme} numbers its landmarks 0 to {len(names) - 1}, and has no {text!r}"
        )
    if number:
        raise InputError(f"landmark {text} is a number: name its scheme ({', '.join(SCHEMES[1:])})")
    raise InputError(f"no landmark is called {text!r}; the names are {', '.join(names)}")


def scheme_of(count: int, scheme: str | None) -> str:
    """The scheme of a full list of `count` points."""
    sizes = {name: len(landmark_map(name).names) for name in ([scheme] if scheme else SCHEMES)}
    for name, size in sizes.items():
        if size == count:
            return name
    expected = ", ".join(f"{name} has {size}" for name, size in sizes.items())
    raise InputError(f"{count} points, but {expected}")


def _read_csv(path: str, scheme: str) -> Iterator[Marks]:
    types: dict[str, int] = {}
    by_image: dict[str, array[float]] = {}
    for row in stream_table(path, ("image", "landmark", "x", "y"), bool):
        image, name = row.cells["image"].replace("\N{NO-BREAK SPACE}", " "), row.cells["landmark"]
        if not image:
            raise row.error("image is empty")
        marks = by_image.setdefault(image, array("d"))
        if not (name or row.cells["x"] or row.cells["y"]):
            continue  # an image in which nothing was marked
        if name not in types:
            try:
                types[name] = landmark_type(name, scheme)
            except InputError as error:
                raise row.error(str(error)) from None
        marks.extend((types[name], *_point(row, "x", "y")))
    if not by_image:
        raise InputError(f"{path}: holds no landmarks")
    for image, marks in by_image.items():
        table = np.reshape(marks, (-1, 3))
        photos = Path(path).parent / image, Path(image)
        yield Marks(scheme, table[:, 0].astype(np.int64), table[:, 1:], image, photos)


def _read_openface(path: str, used: re.Pattern[str]) -> Iterator[Marks]:
    rows = stream_table(path, ("x_0", "y_67"), used.fullmatch)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path}: holds no landmarks")
    if lacking := [name for pair in _OPENFACE_POINTS for name in pair if name not in first.cells]:
        raise InputError(f"{path}: no column called {lacking[0]} in pixels (-2Dfp adds it)")
    photos = () if "frame" in first.cells else _photos_beside(path)
    types = np.arange(68)
    # OpenFace counts from 1, but a table that another program saved again may start at 0.
    start = 0 if round(_number(first, "frame", 1)) == 0 else 1
    for row in chain([first], rows):
        frame, time_s = round(_number(row, "frame", 1)) - start, _number(row, "timestamp", 0)
        if frame < 0:
            raise row.error(f"frame is {frame + start}, but this table counts from {start}")
        face_id = round(_number(row, "face_id", _number(row, "face", 0)))
        marks = Marks(
            "ibug68", np.arange(0), np.zeros((0, 2)), path, photos, frame, time_s, face_id
        )
        if _number(row, "success", 1):
            points_px = np.array([_point(row, x, y) for x, y in _OPENFACE_POINTS])
            yield marks._replace(types=types, points_px=points_px)
        else:
            yield marks._replace(failure="OpenFace found no face")


def _read_pts(path: str, scheme: str | None) -> Marks:
    text = read_text(path)
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        raise InputError(f"{path}: a .pts file has its points between {{ and }}")
    points_px = []
    for number, line in enumerate(
        text[start + 1 : end].split("\n"), text.count("\n", 0, start) + 1
    ):
        if cells := line.split():
            row = Row(path, number, dict(zip("xy", cells, strict=False)), ".")
            if len(cells) != 2:
                raise row.error("a point is x and y, with a space between them")
            points_px.append(_point(row, "x", "y"))
    stated = re.search(r"n_points\s*:\s*(\d{1,9})", text[:start], re.IGNORECASE)
    if stated and int(stated[1]) != len(points_px):
        raise InputError(f"{path}: n_points is {stated[1]}, but {len(points_px)} points follow")
    try:
        scheme = scheme_of(len(points_px), scheme)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    # The format counts pixels from 1.
    return Marks(
        scheme, np.arange(len(points_px)), np.array(points_px) - 1, path, _photos_beside(path)
    )


def _photos_beside(path: str) -> tuple[Path, ...]:
    suffixes = (spelling for suffix in PHOTO_SUFFIXES for spelling in (suffix, suffix.upper()))
    return tuple(Path(path).with_suffix(suffix) for suffix in suffixes)


def _point(row: Row, x: str, y: str) -> tuple[float, float]:
    if not row.cells[x][-1:].isdigit() and {as_key(row.cells[c]) for c in (x, y)} <= _MISSING:
        return np.nan, np.nan
    point = row.number(x), row.number(y)
    if max(map(abs, point)) > MAX_COORDINATE_PX:
        raise row.error(f"{point} is in no picture: the limit is {MAX_COORDINATE_PX:,.0f} pixels")
    return point


def _number(row: Row, column: str, default: float) -> float:
    value = row.number(column) if column in row.cells else default
    if abs(value) > _MOST_COUNT:
        raise row.error(f"{column} is {value:g}, past the limit of {_MOST_COUNT:,}")
    return value
