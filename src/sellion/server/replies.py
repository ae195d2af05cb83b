"""A frame's result as JSON. A face's keys are the columns of the command's table."""

import base64
import io
import json
import math
from typing import Any

import numpy as np
from PIL import Image

from sellion.draw.heads import head_lines_px
from sellion.export import RowLayout, open_table
from sellion.export.reference import Reference
from sellion.export.rows import TIME_DECIMALS, Value
from sellion.geometry import HeadPose
from sellion.geometry.arrays import Floats, Pixels
from sellion.imaging import Picture
from sellion.server.choices import Choices
from sellion.tracking import Face, Frame

Reply = dict[str, Any]

_QUICKEST: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 1},
    "webp": {"quality": 85, "method": 0},
}


class CsvText:
    """The command's table, a frame at a time. The header comes with the first."""

    def __init__(self, layout: RowLayout) -> None:
        self._buffer = io.BytesIO()
        self._table = open_table(self._buffer, "csv", layout)

    def rows(self, frame: Frame) -> bytes:
        self._table.write(frame)
        text = self._buffer.getvalue()
        self._buffer.seek(0)
        self._buffer.truncate()
        return text


class Replier:
    """Describes the frames of one upload or stream, in order."""

    def __init__(self, choices: Choices, *, names: bool) -> None:
        self._choices = choices
        self._layout = RowLayout(
            angles=choices.angles,
            landmarks=choices.landmarks,
            names=names,
            relative_to=choices.relative_to,
        )
        self._reference = Reference(choices.relative_to)
        self._columns = self._layout.columns
        self._images_s = -math.inf
        self.csv = CsvText(self._layout)

    def reply(self, picture: Picture, frame: Frame) -> Reply:
        choices = self._choices
        has_images = abs(frame.time_s - self._images_s) >= choices.images_every_s
        if has_images:
            self._images_s = frame.time_s
        reply: Reply = {
            "frame": frame.index,
            "time_s": round(frame.time_s, TIME_DECIMALS),
            "width_px": picture.width_px,
            "height_px": picture.height_px,
            "faces": [
                self._face(face, pose, has_images) for face, pose in self._reference.poses(frame)
            ],
        }
        if choices.picture_px and has_images:
            reply["picture"] = self._data_url(_shrunk(picture, choices.picture_px))
        if choices.csv:
            reply["csv"] = self.csv.rows(frame).decode()
        return reply

    def _face(self, face: Face, pose: HeadPose, has_images: bool) -> Reply:
        reply: Reply = {"face_id": face.id}
        for column, value in zip(self._columns, self._layout.measure(face, pose), strict=True):
            reply[column.name] = _rounded(value, column.decimals)
        if self._choices.wireframe:
            lines = zip(("net_px", "features_px", "axes_px"), head_lines_px(face), strict=True)
            reply["wireframe"] = {name: _listed(ends.reshape(-1, 4), 1) for name, ends in lines}
        if self._choices.mesh:
            reply["vertices_mm"] = _listed(face.mesh().vertices_mm, 2)
        if self._choices.rectified and has_images:
            rectified = face.rectified()
            alpha = rectified.visible.astype(np.uint8) * 255
            reply["rectified"] = self._data_url(np.dstack([rectified.pixels, alpha]))
        return reply

    def _data_url(self, pixels: Pixels) -> str:
        kind, file = self._choices.image_format, io.BytesIO()
        Image.fromarray(pixels).save(file, kind, **_QUICKEST[kind])
        return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def as_json(reply: Reply) -> str:
    return json.dumps(reply, separators=(",", ":"))


def _rounded(value: Value, decimals: int | None) -> Value:
    if value is None or isinstance(value, str):
        return value
    return round(float(value), decimals or None) if math.isfinite(value) else None


def _listed(numbers: Floats, decimals: int) -> Any:
    """In doubles, where a rounded number prints short. JSON has no NaN."""
    return np.nan_to_num(numbers).astype(np.float64).round(decimals).tolist()


def _shrunk(picture: Picture, longest_px: int) -> Pixels:
    scale = min(longest_px / max(picture.width_px, picture.height_px), 1)
    width, height = (max(round(side * scale), 1) for side in (picture.width_px, picture.height_px))
    return picture.resize_rgb((width, height))
