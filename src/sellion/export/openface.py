"""The CSV file of OpenFace 2's FeatureExtraction, with its pose and landmark columns."""

import math
from typing import BinaryIO

import numpy as np

from sellion.export.rows import RowLayout
from sellion.export.tables import SteadyWriter, csv_path, csv_text
from sellion.tracking import Face, Frame

_START = ("frame", "face_id", "timestamp", "confidence", "success")
_POSE = tuple(f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz")
_POINTS = tuple(f"{axis}_{i}" for axis in "xyXYZ" for i in range(68))
_FOUND = ",".join(["%d,%d,%.3f,%.2f,1", *["%.1f"] * 3, *["%.3f"] * 3, *["%.1f"] * len(_POINTS)])
# OpenFace leaves zeros or the last fit in such a row, and they end up in people's averages.
_LOST = ",".join(["%d,0,%.3f,0.00,0", *["NaN"] * len(_POSE + _POINTS)])


class OpenFaceTable:
    """A `name` and a `source` column follow OpenFace's own where they are needed."""

    def __init__(self, file: BinaryIO, layout: RowLayout) -> None:
        self._writer, self._layout = SteadyWriter(file), layout
        self._first: tuple[str, float] | None = None
        extras = ("name",) * layout.names + ("source",) * layout.many_sources
        file.write(f"{','.join(_START + _POSE + _POINTS + extras)}\n".encode())

    def write(self, frame: Frame) -> None:
        if self._first is None or self._first[0] != frame.source:
            # A table that starts later, as a watch-list's may, cannot know the first time.
            self._first = frame.source, frame.time_s if frame.index == 0 else 0.0
        number, time_s = frame.index + 1, frame.time_s - self._first[1]
        rows = [
            (_FOUND % (number, face.id, time_s, face.confidence, *_measure(face)), face.name)
            for face in frame.faces
        ] or [(_LOST % (number, time_s), None)]
        end = f",{csv_path(frame.source)}\n" if self._layout.many_sources else "\n"
        has_names = self._layout.names
        self._writer.write(
            "".join(row + f",{csv_text(name or '')}" * has_names + end for row, name in rows)
        )

    def close(self) -> None:
        self._writer.flush()


def _measure(face: Face) -> list[float]:
    """OpenFace's origin is the centre of the 68 points, and its Rx is positive nose down."""
    points_mm = face.landmarks_mm("ibug68")
    yaw, pitch, roll = map(math.radians, face.pose.as_angles("pitch-first"))
    points = face.camera.project_px(points_mm).T.ravel(), points_mm.T.ravel()
    values: list[float] = np.concatenate([points_mm.mean(0), (-pitch, yaw, roll), *points]).tolist()
    return values
