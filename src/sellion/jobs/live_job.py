"""The job behind `sellion track` and `sellion watch` on a camera or a stream."""

import logging
import math
from contextlib import closing
from pathlib import Path

from sellion.errors import InputError
from sellion.jobs import names
from sellion.jobs.destinations import is_folder
from sellion.jobs.file_list import FileList
from sellion.jobs.live_frames import live_frames
from sellion.jobs.outputs import Outputs
from sellion.jobs.summary import Summary
from sellion.jobs.track_setup import (
    TrackOptions,
    guarded_gallery,
    make_record,
    make_tracker,
    make_writer,
)
from sellion.jobs.watch import WatchSummary
from sellion.jobs.watcher import Watcher
from sellion.media import LiveSource, MediaFile

_log = logging.getLogger("sellion")


class LiveJob:
    """Like `TrackJob`, for one input that has no end. Only the source's safe name is written."""

    kept_if_stopped = "the output holds every frame so far"

    def __init__(
        self,
        source: LiveSource,
        options: TrackOptions,
        outputs: Outputs,
        watcher: Watcher,
        hit_rate: float | None = None,
    ) -> None:
        self.summary = Summary() if hit_rate is None else WatchSummary()
        self._source, self._watcher, self._table = source, watcher, outputs.table
        if outputs.overlay and not is_folder(outputs.overlay):
            outputs.check_overlay_kind(is_video=True)
        self._tracker = make_tracker(options, guarded_gallery(options, outputs), hit_rate)
        self._record = make_record([source.name], options, outputs, hit_rate)
        place, only_named = names.live_place(source.name), hit_rate is not None
        self._writer = make_writer(options, outputs, lambda _: place, FileList(), only_named)

    def run(self) -> None:
        source, watcher, writer = self._source, self._watcher, self._writer
        frames = live_frames(source, self._tracker, lambda: watcher.wants_stop)
        with writer, closing(frames):
            try:
                for picture, frame in frames:
                    share = frame.time_s / source.duration_s if source.duration_s else math.nan
                    watcher.on_frame(source.name, share)
                    if frame.index == 0:
                        self._start(picture.width_px, picture.height_px)
                    writer.write(picture, frame)
                    writer.flush()
                    self.summary.add_video_frame(frame)
            except InputError as error:
                self.summary.failures += 1
                watcher.on_error(error)

    def _start(self, width_px: int, height_px: int) -> None:
        name = self._source.name
        _log.info("%s: connected, %dx%d; Ctrl-C stops", name, width_px, height_px)
        self._writer.start_input(MediaFile(name, name), is_video=True)
        if self._table and is_folder(self._table):
            self._record.write(self._writer.make_way(Path(self._table, names.RECORD)))
