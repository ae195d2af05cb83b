"""The angles of each face over time, as a chart. Saving it needs the `plot` extra."""

import math
import os
import warnings
from collections.abc import Iterable
from pathlib import Path, PurePath

import numpy as np
from PIL import ExifTags, Image

from sellion.errors import InputError, require_extra
from sellion.export.overlay import SIGNATURE
from sellion.export.reference import Reference, RelativeTo
from sellion.export.rows import as_unicode
from sellion.geometry import AngleOrder, Angles
from sellion.geometry.arrays import Floats
from sellion.tracking import Frame

PLOT_SUFFIXES = (".png", ".svg", ".pdf")

_BINS = 2048  # when they are full, pairs merge: at least one is left for each column of pixels
_MOST_TRACKS, _MOST_IN_LEGEND = 200, 8
_LONGEST_STEP_S = 1.0  # a longer wait for the next frame is a gap in the line
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31")
_AXIS_LABELS = ("Yaw (°)\n+ to picture left", "Pitch (°)\n+ up", "Roll (°)\n+ clockwise")


class _Trace:
    """One track's least and greatest angles in each bin of frames, so that no peak is lost."""

    def __init__(self) -> None:
        self.frames, self.name = 0, ""
        self.bins: dict[int, list[float]] = {}  # first and last time, least and greatest angles
        self.breaks: set[int] = set()  # bins in or just before which the face was lost
        self._last = -1, 0.0

    def add(self, count: int, per_bin: int, time_s: float, angles: Angles) -> None:
        if count != self._last[0] + 1 or time_s - self._last[1] > _LONGEST_STEP_S:
            self.breaks.add(count // per_bin)
        self.frames, self._last = self.frames + 1, (count, time_s)
        self._merge(count // per_bin, [time_s, *angles, time_s, *angles])

    def halve(self) -> None:
        bins, self.bins = self.bins, {}
        for index, extremes in bins.items():
            self._merge(index // 2, extremes)
        self.breaks = {index // 2 for index in self.breaks}

    def points(self) -> Floats:
        """Rows of time, yaw, pitch and roll; a row of NaN is a gap."""
        rows = []
        for index, extremes in self.bins.items():
            rows += [[math.nan] * 4] * (index in self.breaks) + [extremes[:4], extremes[4:]]
        return np.array(rows)

    def _merge(self, index: int, new: list[float]) -> None:
        old = self.bins.get(index, new)
        self.bins[index] = [*map(min, old[:4], new[:4]), *map(max, old[4:], new[4:])]


class AnglePlot:
    """Takes the frames of one video, in memory that does not grow with its length."""

    def __init__(
        self, path: Path, angles: AngleOrder = "pitch-first", relative_to: RelativeTo = "camera"
    ) -> None:
        if path.suffix.lower() not in PLOT_SUFFIXES:
            raise InputError(f"{path}: a plot is {', '.join(PLOT_SUFFIXES)}")
        require_extra("matplotlib", "plot", "A plot")
        self._path, self._order, self._reference = path, angles, Reference(relative_to)
        self._relative_to = relative_to if isinstance(relative_to, str) else "neutral"
        self._traces: dict[int, _Trace] = {}
        self._count, self._per_bin, self._left_out = 0, 1, 0
        self._source, self._start_s, self._end_s, self._shift_s = "", 0.0, 0.0, 0.0

    def write(self, frame: Frame) -> None:
        if not self._count:
            self._source, self._start_s, self._end_s = frame.source, frame.time_s, frame.time_s
        elif frame.source != self._source:
            raise InputError(f"{self._path}: a plot is of one video, but {frame.source} follows")
        # Joined recordings start their clock again; go on from where the last one ended.
        self._shift_s = max(self._shift_s, self._end_s - frame.time_s)
        self._end_s = frame.time_s + self._shift_s
        if self._count == _BINS * self._per_bin:
            self._per_bin *= 2
            for trace in self._traces.values():
                trace.halve()
        for face, pose in self._reference.poses(frame):
            trace = self._traces.get(face.id) or self._new_trace(face.id, frame)
            trace.add(self._count, self._per_bin, self._end_s, pose.as_angles(self._order))
            trace.name = face.name or trace.name
        self._count += 1

    def close(self) -> None:
        """Draw the chart and write its file."""
        from matplotlib.figure import Figure

        figure = Figure((10, 6.5), dpi=110, layout="constrained")
        panels = figure.subplots(3, sharex=True)
        longest = sorted(self._traces, key=lambda i: -self._traces[i].frames)[:_MOST_IN_LEGEND]
        colours, lines, labels = dict(zip(sorted(longest), _COLOURS, strict=False)), [], []
        for face_id, trace in sorted(self._traces.items()):
            times_s, *angles_deg = trace.points().T
            colour = colours.get(face_id, "0.65")
            for panel, values in zip(panels, angles_deg, strict=True):
                (line,) = panel.plot(times_s, values, color=colour, linewidth=1.1)
                # A line of one frame has no length.
                panel.plot(times_s[1:2], values[1:2], ".", color=colour, markersize=2)
            if face_id in colours:
                lines.append(line)
                labels.append(f"face {face_id} {trace.name[:30]}".replace("$", r"\$"))
        for panel, label in zip(panels, _AXIS_LABELS, strict=True):
            low, high = panel.get_ylim()
            panel.set(ylabel=label, ylim=(min(low, -5), max(high, 5)))
            panel.grid(color="0.9")
            panel.spines[["top", "right"]].set_visible(False)
        panels[-1].set(xlabel="Time (s)", xlim=(self._start_s, self._end_s + 1e-3))
        panels[0].set_title(self._title(), loc="left", fontsize=11, parse_math=False)
        if lines:
            figure.legend(lines, labels, loc="outside lower center", ncols=4, frameon=False)
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = SIGNATURE
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            if self._path.suffix.lower() == ".png":
                figure.savefig(self._path, pil_kwargs={"exif": exif})
            else:
                figure.savefig(self._path)

    def _title(self) -> str:
        name = self._source if "://" in self._source else PurePath(self._source).name
        name = "".join(c for c in as_unicode(name)[:60] if c.isprintable())
        start = {"camera": "the camera", "sight": "the line of sight", "neutral": "a neutral pose"}
        title = f"Head angles from {start[self._relative_to]}, {self._order}"
        if not self._traces:
            title = "No face was found"
        elif self._left_out:
            title += f"; the {_MOST_TRACKS} longest tracks"
        return f"{name}: {title}" if name else title

    def _new_trace(self, face_id: int, frame: Frame) -> _Trace:
        ended = self._traces.keys() - {face.id for face in frame.faces}
        if len(self._traces) >= _MOST_TRACKS and ended:
            del self._traces[min(ended, key=lambda i: self._traces[i].frames)]
            self._left_out += 1
        trace = self._traces[face_id] = _Trace()
        return trace


def plot_angles(
    frames: Iterable[Frame],
    path: str | os.PathLike[str],
    *,
    angles: AngleOrder = "pitch-first",
    relative_to: RelativeTo = "camera",
) -> None:
    """Chart yaw, pitch and roll over the frames of one video, as a PNG, SVG or PDF file."""
    plot = AnglePlot(Path(path), angles, relative_to)
    for frame in frames:
        plot.write(frame)
    plot.close()
