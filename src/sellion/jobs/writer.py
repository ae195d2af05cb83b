"""Sends each frame of a run to its outputs.

Nothing is opened until it has a frame to hold, so an input that cannot be read leaves the
earlier output alone.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Self

from sellion.draw import draw_frame
from sellion.errors import InputError
from sellion.export import (
    AnglePlot,
    OpenTrack,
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
from sellion.jobs.destinations import STANDARD_OUTPUT, is_folder, naming_errors
from sellion.jobs.file_list import FileList
from sellion.jobs.guard import Guard
from sellion.jobs.outputs import Outputs
from sellion.jobs.strangers import StrangerFinder
from sellion.media import MediaFile, Video, open_media
from sellion.tracking import Frame


class RunWriter:
    """A failed write raises `OSError` with the output's name as its `filename`.

    `place` gives an input's place under an output folder.
    """

    def __init__(
        self,
        outputs: Outputs,
        place: Callable[[MediaFile], PurePath],
        files: FileList,
        *,
        has_names: bool = False,
        only_named: bool = False,
        models: Path | None = None,
    ) -> None:
        self._outputs, self._only_named = outputs, only_named
        self._layout = RowLayout(
            outputs.angles,
            outputs.landmarks,
            has_names,
            relative_to=outputs.reference,
            many_sources=outputs.many_sources,
        )
        self._strangers = StrangerFinder(models) if outputs.blur_unknown else None
        self._place_of, self._guard = place, Guard(files)
        self._table_name = outputs.table or STANDARD_OUTPUT
        self._table_folder = _folder_or_none(outputs.table)
        self._overlay_folder = _folder_or_none(outputs.overlay)
        if outputs.table:
            self._guard.reserve(Path(outputs.table, names.RECORD if self._table_folder else ""))
        if outputs.overlay and not self._overlay_folder:
            if (is_video := _is_one_video(files, outputs.overlay, "overlay")) is not None:
                outputs.check_overlay_kind(is_video)
            self._guard.reserve_overlay(Path(outputs.overlay))
        if outputs.plot and not is_folder(outputs.plot):
            if _is_one_video(files, outputs.plot, "plot") is False:
                raise InputError(f"{outputs.plot}: a plot is of a video, and the input is a photo")
            self._guard.reserve_overlay(Path(outputs.plot))
        self._for_run, self._for_input = ExitStack(), ExitStack()
        self._table: Table | None = None
        self._plot: AnglePlot | None = None
        self._opentrack = None
        if outputs.opentrack is not None:
            sender = OpenTrack(outputs.opentrack, outputs.reference)
            self._opentrack = self._for_run.enter_context(sender)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._for_run:
            self._for_input.close()

    def start_input(self, file: MediaFile, is_video: bool) -> None:
        outputs, self._is_video = self._outputs, is_video
        self._place = self._place_of(file)
        if path := self.own_table(file):
            self._table = self._open_table(path, self._for_input)
        elif self._table is None:
            path_or_none = Path(outputs.table) if outputs.table else None
            self._table = self._open_table(path_or_none, self._for_run)
        if outputs.overlay:
            self._start_overlay(outputs.overlay)
        self._plot = self._start_plot(outputs.plot) if outputs.plot and is_video else None
        self.remove_earlier_faces(file, is_video)

    def end_input(self) -> None:
        self._for_input.close()

    def own_table(self, file: MediaFile) -> Path | None:
        """None where all inputs share a table."""
        folder = self._table_folder
        return folder and Path(f"{folder / self._place_of(file)}{self._outputs.table_suffix}")

    def write(self, picture: Picture, frame: Frame) -> None:
        assert self._table is not None
        if self._opentrack:
            self._opentrack.write(frame)
        hidden = self._strangers.find(picture, frame) if self._strangers else None
        frame = _named(frame) if self._only_named else frame
        try:  # not `naming_errors`, whose microsecond counts here
            if frame.faces or not self._only_named:
                self._table.write(frame)
        except OSError as error:
            error.filename = self._table_name
            raise
        if self._plot:
            self._plot.write(frame)
        if self._outputs.overlay:
            self._write_overlay(picture, frame, hidden)
        if self._outputs.rectified:
            self._write_rectified(self._outputs.rectified, frame)
        if self._outputs.mesh:
            self._write_meshes(self._outputs.mesh, frame)

    def flush(self) -> None:
        """Let whoever follows the table see its last rows now."""
        with naming_errors(self._table_name):
            self._table_file.flush()

    def _open_table(self, path: Path | None, stack: ExitStack) -> Table:
        if path is not None:
            self._table_name = str(path)
        stack.enter_context(naming_errors(self._table_name))
        file = stack.enter_context(self.make_way(path).open("wb")) if path else sys.stdout.buffer
        self._table_file = file
        table = open_table(file, self._outputs.table_format, self._layout)
        stack.callback(table.close)
        return table

    def _start_overlay(self, overlay: str) -> None:
        self._overlay_path = Path(overlay)
        if self._overlay_folder:
            self._overlay_path = names.overlay(self._overlay_folder / self._place, self._is_video)
        self.make_way(self._overlay_path)
        if self._is_video:
            self._for_input.enter_context(naming_errors(self._overlay_path))
            self._overlay_video = OverlayVideo(self._overlay_path)
            self._for_input.callback(self._overlay_video.close)

    def _start_plot(self, given: str) -> AnglePlot:
        path = names.plot(Path(given, self._place)) if is_folder(given) else Path(given)
        plot = AnglePlot(self.make_way(path), self._outputs.angles, self._outputs.reference)
        self._for_input.enter_context(naming_errors(path))
        self._for_input.callback(plot.close)
        return plot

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
        return self.make_way(names.face(Path(folder, self._place), face_id, index, suffix))

    def remove_earlier_faces(self, file: MediaFile, is_video: bool) -> None:
        """An earlier run may have found more faces, which would pass for this run's."""
        outputs = self._outputs
        for folder, suffix in (
            (outputs.rectified, ".png"),
            (outputs.rectified, ".mask.png"),
            (outputs.mesh, f".{outputs.mesh_format}"),
        ):
            if folder:
                stem = Path(folder, self._place_of(file))
                for path in names.earlier_faces(stem, is_video, suffix):
                    self.make_way(path).unlink()

    def make_way(self, path: Path) -> Path:
        """Refuse a path that must not be overwritten, and make its folder."""
        self._guard.check(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _named(frame: Frame) -> Frame:
    return replace(frame, faces=tuple(face for face in frame.faces if face.name is not None))


def _folder_or_none(path: str | None) -> Path | None:
    return Path(path) if path and is_folder(path) else None


def _is_one_video(files: FileList, output: str, what: str) -> bool | None:
    """For an output that holds one input. None if that cannot be read; the run will say why."""
    if len(files) > 1:
        raise InputError(f"{output}: one {what} cannot hold {len(files)} inputs; give a folder")
    for file in files:
        with suppress(InputError), open_media(file.path) as media:
            return isinstance(media, Video)
    return None
