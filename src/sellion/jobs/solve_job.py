"""`sellion solve`: files of landmarks to a table, verdicts and overlays."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sellion.draw.points import draw_solution
from sellion.errors import InputError
from sellion.export import RowLayout, Table, open_table, write_overlay_photo
from sellion.export.tables import csv_path
from sellion.geometry import Camera, Lens
from sellion.head import landmark_map
from sellion.jobs.destinations import is_folder, naming_errors, open_output
from sellion.jobs.guard import Guard
from sellion.jobs.head_models import as_model
from sellion.jobs.outputs import Outputs
from sellion.jobs.solving import Size, camera_for, photo_of, solve_marks
from sellion.jobs.watcher import Watcher
from sellion.media import MediaFile
from sellion.media.landmark_files import Marks, read_marks
from sellion.tracking import Solution

_MAX_OVERLAY_PIXELS = 256_000_000


@dataclass(frozen=True)
class SolveOptions:
    size: Size | None = None
    scheme: str | None = None
    camera: Camera | Lens | None = None
    head_model: str | None = None
    verdicts: str | None = None
    """A CSV file that gets every candidate, with whether it is genuine."""


class SolveJob:
    """Nothing is opened until it has a row to hold, so bad input leaves earlier output alone."""

    def __init__(
        self, inputs: Sequence[str], options: SolveOptions, outputs: Outputs, watcher: Watcher
    ) -> None:
        self._options, self._outputs, self._watcher = options, outputs, watcher
        self._model = as_model(options.head_model)
        self._files = [file for given in dict.fromkeys(inputs) for file in _files(given)]
        if outputs.reference == "neutral":
            raise InputError("solve has no tracks to start from; give --neutral YAW,PITCH,ROLL")
        if options.scheme is not None:
            landmark_map(options.scheme)
        if outputs.table and is_folder(outputs.table):
            raise InputError(f"{outputs.table}: solve writes one .csv, .jsonl or .parquet file")
        if options.verdicts is not None and not options.verdicts.lower().endswith(".csv"):
            raise InputError(f"{options.verdicts}: verdicts are written as a .csv file")
        self._guard = Guard(MediaFile(file, file) for file in self._files)
        for path in filter(None, (outputs.table, options.verdicts)):
            self._guard.reserve(Path(path))
        if outputs.overlay and not is_folder(outputs.overlay):
            if outputs.overlay.lower().endswith(".mp4"):
                raise InputError(f"{outputs.overlay}: solve draws a .jpg or .png file, or a folder")
            self._guard.reserve_overlay(Path(outputs.overlay))
        self._table: Table | None = None
        self._verdicts: BinaryIO | None = None
        self._drawn: Counter[str] = Counter()
        self.solved = self.found = self.failures = 0

    def run(self) -> None:
        with ExitStack() as stack:
            for marks, camera, share_done in self._queries():
                solution = solve_marks(marks, camera, self._model)
                self._write(solution, stack)
                self.solved += 1
                self.found += len(solution.faces)
                if self._outputs.overlay:
                    try:
                        self._draw(solution, marks, self._outputs.overlay)
                    except InputError as error:
                        self._fail(error)
                self._watcher.on_frame(marks.source, share_done)
                if self._watcher.wants_stop:
                    break

    def _queries(self) -> Iterator[tuple[Marks, Camera, float]]:
        options, overlay = self._options, self._outputs.overlay
        for done, file in enumerate(self._files):
            try:
                queries = list(read_marks(file, options.scheme))
            except InputError as error:
                self._fail(error)
                continue
            if overlay and not is_folder(overlay) and max(len(queries), len(self._files)) > 1:
                raise InputError(f"{overlay}: there are several images to draw, so name a folder")
            for i, marks in enumerate(queries, 1):
                try:
                    camera = camera_for(marks, options.size, options.camera)
                except InputError as error:
                    self._fail(error)
                    if not any(map(_has_photo, queries)):
                        break  # the rest of the file would only say the same
                    continue
                yield marks, camera, (done + i / len(queries)) / len(self._files)

    def _fail(self, error: InputError) -> None:
        self.failures += 1
        self._watcher.on_error(error)

    def _write(self, solution: Solution, stack: ExitStack) -> None:
        outputs, verdicts = self._outputs, self._options.verdicts
        if self._table is None:
            if verdicts:
                self._verdicts = open_output(verdicts, stack)
                self._verdicts.write(b"image,frame,landmark,x,y,genuine\n")
            file = open_output(outputs.table, stack)
            layout = RowLayout(
                outputs.angles,
                outputs.landmarks,
                solved=True,
                relative_to=outputs.reference,
                many_sources=True,
            )
            self._table = open_table(file, outputs.table_format, layout)
            stack.callback(self._table.close)
        self._table.write(solution)
        if verdicts and self._verdicts:
            with naming_errors(verdicts):
                self._verdicts.write("".join(_verdict_lines(solution)).encode())

    def _draw(self, solution: Solution, marks: Marks, overlay: str) -> None:
        size_px, picture = (solution.camera.width_px, solution.camera.height_px), None
        if photo := photo_of(marks):
            with photo:
                picture = photo.read()
            if (picture.width_px, picture.height_px) != size_px:
                raise InputError(f"{photo.path}: not drawn, as it is not {size_px[0]}x{size_px[1]}")
        if size_px[0] * size_px[1] > _MAX_OVERLAY_PIXELS:
            raise InputError(f"{overlay}: an overlay has at most {_MAX_OVERLAY_PIXELS:,} pixels")
        path = Path(overlay)
        if is_folder(overlay):
            # An image's name is the user's text, and must not lead out of the folder.
            stem = re.sub(r"[^\w.-]+", "_", marks.source).lstrip("._")[-150:]
            stem += f".{marks.frame:06d}" * (not marks.photos)
            self._drawn[stem.casefold()] += 1
            copy = self._drawn[stem.casefold()]
            path /= f"{stem}{f'~{copy}' * (copy > 1)}.overlay.jpg"
            self._guard.check(path)
        with naming_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_overlay_photo(draw_solution(solution, picture), path)


def _has_photo(marks: Marks) -> bool:
    return any(map(os.path.isfile, marks.photos))


def _files(given: str) -> list[str]:
    if not os.path.isdir(given):  # noqa: PTH112
        return [given]
    if files := sorted(str(path) for path in Path(given).rglob("[!.]*.[pP][tT][sS]")):
        return files
    raise InputError(f"{given}: the folder holds no .pts files")


def _verdict_lines(solution: Solution) -> Iterator[str]:
    start = f"{csv_path(solution.source)},{solution.index}"
    for i in np.flatnonzero(np.isfinite(solution.points_px).all(axis=1)):
        x, y = solution.points_px[i]
        yield f"{start},{solution.landmarks[i]},{x:.12g},{y:.12g},{int(solution.genuine[i])}\n"
