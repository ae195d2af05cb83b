"""Camera calibration files, as OpenCV and ROS write them."""

import math
import os
import re
from itertools import accumulate
from pathlib import Path

from sellion.errors import InputError
from sellion.geometry import Camera
from sellion.tables import read_text

_MOST_BYTES = 2_000_000  # OpenCV's samples also save every corner that they found
_MOST_SIDE_PX = 100_000
_MOST_DEPTH = 20
_MODELS = ("plumb_bob", "rational_polynomial", "equidistant")
# OpenCV fixes no names; these are its samples', ROS's, and those of ROS's CameraInfo message.
_NAMES = {
    "image_width": ("imagewidth", "width"),
    "image_height": ("imageheight", "height"),
    "camera_matrix": ("cameramatrix", "k", "mtx"),
    "distortion_coefficients": (
        *("distortioncoefficients", "distcoeffs", "distcoeff", "dist", "d"),
    ),
    "distortion_model": ("distortionmodel",),
    "fisheye_model": ("fisheyemodel",),
}
_FIELD_OF = {spelling: name for name, spellings in _NAMES.items() for spelling in spellings}


def read_camera(path: str | os.PathLike[str]) -> Camera:
    """The camera in an OpenCV or ROS calibration file, with its lens distortion."""
    name = os.fspath(path)
    if os.path.isfile(name) and Path(name).stat().st_size > _MOST_BYTES:  # noqa: PTH113
        raise InputError(f"{name}: a calibration file is at most {_MOST_BYTES // 10**6} MB")
    text = read_text(name)
    try:
        return _camera(_fields(text))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _fields(text: str) -> dict[str, list[str]]:
    """The values under each name that matters, as flat lists of text."""
    import yaml

    if text.lstrip().startswith("<"):
        raise InputError("XML is not read; have OpenCV write the calibration as .yml")
    # Up to version 4, OpenCV starts with "%YAML:1.0", which is not YAML.
    text = re.sub(r"\A(\s*)%YAML.*", r"\1", text).replace("\N{NO-BREAK SPACE}", " ").expandtabs(4)
    fields: dict[str, list[str]] = {}
    try:
        steps = (
            isinstance(event, yaml.CollectionStartEvent)
            - isinstance(event, yaml.CollectionEndEvent)
            for event in yaml.parse(text, yaml.BaseLoader)
        )
        is_deep = any(depth > _MOST_DEPTH for depth in accumulate(steps))
        # Nodes keep repeated keys and OpenCV's tags, and build no objects.
        documents = [] if is_deep else list(yaml.compose_all(text, yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: absurd numbers
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"not valid YAML{where}: stray text, uneven indents, or cut off") from None
    if is_deep:
        raise InputError("not a calibration file: it is nested too deeply")

    def flat(node: yaml.Node, name: str, levels: int = 2) -> list[str]:
        if isinstance(node, yaml.ScalarNode):
            return [node.value]
        if isinstance(node, yaml.MappingNode):
            parts = [value for key, value in node.value if key.value == "data"]
            if len(parts) == 1 and isinstance(parts[0], yaml.SequenceNode):
                return flat(parts[0], name, levels)
        elif levels and len(node.value) <= 14:
            return [cell for part in node.value for cell in flat(part, name, levels - 1)]
        raise InputError(f"{name} is not a short list of numbers, or a matrix with `data`")

    for document in documents:
        for key, node in document.value if isinstance(document, yaml.MappingNode) else ():
            spelling = key.value if isinstance(key.value, str) else ""
            if name := _FIELD_OF.get(re.sub(r"[\W_]", "", spelling).lower()):
                values = flat(node, name)
                if fields.setdefault(name, values) != values:
                    raise InputError(f"{name} is given twice, with different values")
    return fields


def _camera(fields: dict[str, list[str]]) -> Camera:
    matrix = _numbers(fields, "camera_matrix")
    if len(matrix) != 9:
        raise InputError(f"camera_matrix has {len(matrix)} numbers, not 9")
    fx, skew, cx, below_fx, fy, cy, *last_row = matrix
    if not any(matrix):
        raise InputError("camera_matrix is all zeros: the camera has not been calibrated")
    if [below_fx, *last_row] != [0, 0, 0, 1] or min(fx, fy) <= 0:
        raise InputError("camera_matrix is not [fx, 0, cx, 0, fy, cy, 0, 0, 1] with fx, fy above 0")
    if abs(skew) > 0.002 * fx:  # a tenth of a degree at the edge of a wide picture
        raise InputError(f"camera_matrix has a skew of {skew:g}; calibrate with none")
    width, height = _side_px(fields, "image_width"), _side_px(fields, "image_height")
    if not (0 <= cx <= width and 0 <= cy <= height):
        raise InputError(f"its centre ({cx:g}, {cy:g}) lies outside the {width}x{height} picture")
    if not all(0.05 < focal / max(width, height) < 200 for focal in (fx, fy)):
        raise InputError(f"{fx:g}, {fy:g} are no focal lengths in pixels for {width}x{height}")
    distortion, is_fisheye = _distortion(fields)
    return Camera(width, height, fx, fy, cx, cy, distortion=distortion, fisheye=is_fisheye)


def _distortion(fields: dict[str, list[str]]) -> tuple[tuple[float, ...], bool]:
    model = " ".join(fields.get("distortion_model", ())).strip().lower()
    if not model and "fisheye_model" in fields:
        is_off = " ".join(fields["fisheye_model"]).lower() in ("0", "false")
        model = "rational_polynomial" if is_off else "equidistant"
    if model and model not in _MODELS:
        raise InputError(f"the distortion model {model[:40]!r} is not one of {', '.join(_MODELS)}")
    values = _numbers(fields, "distortion_coefficients")
    if model == "equidistant":
        if len(values) < 4 or any(values[4:]):
            raise InputError(f"the equidistant model has 4 coefficients, not {len(values)}")
        return tuple(values[:4]), True
    if len(values) not in (0, 4, 5, 8, 12, 14):
        raise InputError(f"distortion_coefficients has {len(values)} numbers, not 4, 5 or 8")
    if any(values[8:]):
        raise InputError("the thin prism and tilted models (over 8 coefficients) are not supported")
    if len(values) == 4 and not model and any(values):
        raise InputError(
            "four distortion coefficients may be a fisheye's or k1, k2, p1, p2; add the line "
            "'distortion_model: equidistant' or 'distortion_model: plumb_bob'"
        )
    return tuple(values[:8]) if any(values) else (), False


def _numbers(fields: dict[str, list[str]], name: str) -> list[float]:
    if name not in fields:
        raise InputError(f"there is no {name}, which a calibration file needs")
    numbers = []
    for text in fields[name]:
        try:
            numbers.append(float(text.replace("\N{MINUS SIGN}", "-")))
        except ValueError:
            numbers.append(math.nan)
        if not math.isfinite(numbers[-1]):
            raise InputError(f"{name} holds {text[:40]!r}, which is not a finite number")
    return numbers


def _side_px(fields: dict[str, list[str]], name: str) -> int:
    numbers = _numbers(fields, name)
    if len(numbers) != 1 or not numbers[0].is_integer() or not 0 < numbers[0] <= _MOST_SIDE_PX:
        raise InputError(f"{name} is not a whole number of pixels from 1 to {_MOST_SIDE_PX:,}")
    return int(numbers[0])
