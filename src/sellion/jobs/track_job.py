"""The job behind `sellion track`: files in, files out."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from sellion import __version__
from sellion.errors import InputError
from sellion.geometry import Box, Lens
from sellion.identity.decisions import DEFAULT_FAR
from sellion.jobs.frames import list_inputs, tracked_frames
from sellion.jobs.gallery import Gallery
from sellion.jobs.guard import Guard, without_earlier_overlay
from sellion.jobs.outputs import Outputs
from sellion.jobs.summary import Summary
from sellion.jobs.watch import WatchSummary, WatchTracker
from sellion.jobs.writer import RunWriter
from sellion.media import MediaFile, Video
from sellion.tracking import Tracker


@dataclass(frozen=True)
class TrackOptions:
    """The arguments of `Tracker` that the command sets."""

    camera: Lens | None = None
    max_faces: int | None = None
    region: Box | None = None
    every_frame: bool = False
    models: Path | None = None
    head_model: str | None = None
    gallery: str | None = None
    far: float = DEFAULT_FAR


class Watcher(Protocol):
    """Whoever waits for a job."""

    def on_error(self, error: InputError) -> None:
        """An input could not be read in full; the job goes on."""

    def on_frame(self, source: str, share_done: float) -> None:
        """A frame is about to be written. Until the first, no output has been touched."""

    @property
    def wants_stop(self) -> bool:
        """Asked between frames."""


class TrackJob:
    """Whatever can be refused before the work starts raises `InputError` here.

    With a `hit_rate` the gallery is a watch-list, and only those who match it are written.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        options: TrackOptions,
        outputs: Outputs,
        watcher: Watcher,
        hit_rate: float | None = None,
    ) -> None:
        self.summary = Summary() if hit_rate is None else WatchSummary()
        self._watcher = watcher
        self._files = without_earlier_overlay(list_inputs(inputs, self._on_error), outputs.overlay)
        record: dict[str, object] = {
            "version": __version__,
            "inputs": list(inputs),
            "options": asdict(options) | asdict(outputs) | {"format": outputs.table_format},
        }
        gallery = None if options.gallery is None else Gallery(options.gallery, create=False)
        if gallery is not None and outputs.table:
            Guard([MediaFile(gallery.path, gallery.path)]).check(Path(outputs.table))
        arguments: dict[str, Any] = vars(options) | {"gallery": gallery}
        if hit_rate is None:
            self._tracker = Tracker(**arguments)
        else:
            self._tracker = WatchTracker(hit_rate=hit_rate, **arguments)
            record["hit_rate"] = hit_rate
        self._writer = RunWriter(
            outputs,
            inputs,
            self._files,
            record,
            has_names=gallery is not None,
            only_named=hit_rate is not None,
            models=options.models,
        )

    def run(self) -> None:
        """Track every input. However this ends, what has been written is closed and valid."""
        with self._writer:
            for done, file in enumerate(self._files):
                self._track_file(file, done)
                if self._watcher.wants_stop:
                    return

    def _track_file(self, file: MediaFile, files_done: int) -> None:
        watcher, writer = self._watcher, self._writer
        for media, picture, frame in tracked_frames(file, self._tracker, self._on_error):
            if frame.index == 0:
                is_video = isinstance(media, Video)
                expected = (isinstance(media, Video) and media.expected_frames) or math.inf
                count = self.summary.add_video_frame if is_video else self.summary.add_photo
            share = (files_done + min(frame.index / expected, 1)) / len(self._files)
            watcher.on_frame(file.path, share)
            if frame.index == 0:
                writer.start_input(file, is_video)
            writer.write(picture, frame)
            count(frame)
            if watcher.wants_stop:
                return

    def _on_error(self, error: InputError) -> None:
        self.summary.failures += 1
        self._watcher.on_error(error)
