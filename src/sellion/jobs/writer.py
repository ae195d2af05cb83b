"""Sends each frame of a run to its outputs.

Nothing is opened until it has a frame to hold, so an input that cannot be read leaves the
earlier output alone.
"""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from sellion.draw import draw_frame
from sellion.errors import InputError
from sellion.export import (
    OverlayVideo,
    RowLayout,
    Table,
    open_table,
    write_mesh,
    write_overlay_photo,
    write_rectified,
)
from sellion.geometry import Box
from sellion.imaging import Picture
from sellion.jobs import names
from sellion.jobs.guard import Guard
from sellion.jobs.outputs import Outputs, is_folder
from sellion.jobs.strangers import StrangerFinder
from sellion.media import MediaFile, Video, open_media
from sellion.tracking import Frame

STANDARD_OUTPUT = "standard output"


class RunWriter:
    """A failed write raises `OSError` with the output's name as its `filename`."""

    def __init__(
        self,
        outputs: Outputs,
        inputs: Sequence[str],
        files: Sequence[MediaFile],
        record: Mapping[str, object],
        *,
        has_names: bool = False,
        only_named: bool = False,
        models: Path | None = None,
    ) -> None:
        self._outputs, self._record, self._only_named = outputs, record, only_named
        self._layout = RowLayout(outputs.angles, outputs.landmarks, has_names)
        self._strangers = StrangerFinder(models) if outputs.blur_unknown else None
        self._mirror, self._guard = names.Mirror(inputs), Guard(files)
        self._table_name = outputs.table or STANDARD_OUTPUT
        self._table_folder = _folder_or_none(outputs.table)
        self._overlay_folder = _folder_or_none(outputs.overlay)
        if outputs.table:
            self._guard.reserve(Path(outputs.table, names.RECORD if self._table_folder else ""))
        if outputs.overlay and not self._overlay_folder:
            _check_single_overlay(outputs.overlay, files)
            self._guard.reserve_overlay(Path(outputs.overlay))
        self._for_run, self._for_input = ExitStack(), ExitStack()
        self._table: Table | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._for_run:
            self._for_input.close()

    def start_input(self, file: MediaFile, is_video: bool) -> None:
        self._for_input.close()
        outputs, self._is_video = self._outputs, is_video
        self._place = self._mirror.place(file)
        if self._table_folder:
            if self._table is None:
                record = json.dumps(self._record, indent=2, default=str)
                self._make_way(self._table_folder / names.RECORD).write_text(record + "\n")
            path = Path(f"{self._table_folder / self._place}.{outputs.table_format}")
            self._table = self._open_table(path, self._for_input)
        elif self._table is None:
            path_or_none = Path(outputs.table) if outputs.table else None
            self._table = self._open_table(path_or_none, self._for_run)
        if outputs.overlay:
            self._start_overlay(outputs.overlay)
        if outputs.rectified:
            self._remove_earlier_faces(outputs.rectified, ".png", ".mask.png")
        if outputs.mesh:
            self._remove_earlier_faces(outputs.mesh, f".{outputs.mesh_format}")

    def write(self, picture: Picture, frame: Frame) -> None:
        assert self._table is not None
        hidden = self._strangers.find(picture, frame) if self._strangers else None
        frame = _named(frame) if self._only_named else frame
        try:  # not `naming_errors`, whose microsecond counts here
            if frame.faces or not self._only_named:
                self._table.write(frame)
        except OSError as error:
            error.filename = self._table_name
            raise
        if self._outputs.overlay:
            self._write_overlay(picture, frame, hidden)
        if self._outputs.rectified:
            self._write_rectified(self._outputs.rectified, frame)
        if self._outputs.mesh:
            self._write_meshes(self._outputs.mesh, frame)

    def _open_table(self, path: Path | None, stack: ExitStack) -> Table:
        if path is not None:
            self._table_name = str(path)
        stack.enter_context(naming_errors(self._table_name))
        file = stack.enter_context(self._make_way(path).open("wb")) if path else sys.stdout.buffer
        table = open_table(file, self._outputs.table_format, self._layout)
        stack.callback(table.close)
        return table

    def _start_overlay(self, overlay: str) -> None:
        self._overlay_path = Path(overlay)
        if self._overlay_folder:
            self._overlay_path = names.overlay(self._overlay_folder / self._place, self._is_video)
        self._make_way(self._overlay_path)
        if self._is_video:
            self._for_input.enter_context(naming_errors(self._overlay_path))
            self._overlay_video = OverlayVideo(self._overlay_path)
            self._for_input.callback(self._overlay_video.close)

    def _write_overlay(self, picture: Picture, frame: Frame, hidden: list[Box] | None) -> None:
        rgb = draw_frame(picture, frame if hidden is None else _named(frame), hidden or ())
        with naming_errors(self._overlay_path):
            if self._is_video:
                self._overlay_video.write(rgb, frame.time_s)
            else:
                write_overlay_photo(rgb, self._overlay_path)

    def _write_rectified(self, folder: str, frame: Frame) -> None:
        outputs, mask = self._outputs, self._outputs.rectified_mask
        for face in frame.faces:
            rectified = face.rectified(outputs.rectified_size_px, colour=not outputs.rectified_grey)
            path = self._face_path(folder, face.id, frame, ".png")
            beside = (
                self._face_path(folder, face.id, frame, ".mask.png") if mask == "file" else None
            )
            with naming_errors(path):
                write_rectified(rectified, path, alpha=mask == "alpha", mask_path=beside)

    def _write_meshes(self, folder: str, frame: Frame) -> None:
        for face in frame.faces:
            path = self._face_path(folder, face.id, frame, f".{self._outputs.mesh_format}")
            with naming_errors(path):
                write_mesh(face.mesh(posed=self._outputs.mesh_posed), path)

    def _face_path(self, folder: str, face_id: int, frame: Frame, suffix: str) -> Path:
        index = frame.index if self._is_video else None
        return self._make_way(names.face(Path(folder, self._place), face_id, index, suffix))

    def _remove_earlier_faces(self, folder: str, *suffixes: str) -> None:
        """An earlier run may have found more faces, which would pass for this run's."""
        for suffix in suffixes:
            for path in names.earlier_faces(Path(folder, self._place), self._is_video, suffix):
                self._make_way(path).unlink()

    def _make_way(self, path: Path) -> Path:
        self._guard.check(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _named(frame: Frame) -> Frame:
    return replace(frame, faces=tuple(face for face in frame.faces if face.name is not None))


def _folder_or_none(path: str | None) -> Path | None:
    return Path(path) if path and is_folder(path) else None


def _check_single_overlay(overlay: str, files: Sequence[MediaFile]) -> None:
    if len(files) > 1:
        raise InputError(f"{overlay}: one overlay cannot hold {len(files)} inputs; give a folder")
    for file in files:
        try:
            with open_media(file.path) as media:
                is_video = isinstance(media, Video)
        except InputError:
            return  # the run will name the cause
        if is_video != overlay.lower().endswith(".mp4"):
            kinds = "a video is .mp4" if is_video else "a photo is .jpg or .png"
            raise InputError(f"{overlay}: the overlay of {kinds}")


@contextmanager
def naming_errors(path: str | Path) -> Iterator[None]:
    """A full disk is reported without the file's name; add it."""
    try:
        yield
    except OSError as error:
        if type(error).__module__ == "builtins" and error.filename:
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
