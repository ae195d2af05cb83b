"""The job behind `sellion track`: files in, files out."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from sellion.errors import InputError
from sellion.jobs.destinations import is_folder
from sellion.jobs.file_list import FileList
from sellion.jobs.frames import OnError, list_inputs, tracked_frames
from sellion.jobs.guard import without_earlier_overlay
from sellion.jobs.ledger import Ledger, state_of
from sellion.jobs.names import Mirror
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
from sellion.jobs.writer import RunWriter
from sellion.media import PHOTO_SUFFIXES, MediaFile, Video
from sellion.tracking import Tracker


def track_input(
    file: MediaFile,
    tracker: Tracker,
    writer: RunWriter,
    summary: Summary,
    on_error: OnError,
    watcher: Watcher | None = None,
    shares: tuple[float, float] = (0, 1),
) -> bool | None:
    """Track one input into its outputs: all the work, on one core, on many and on Ray alike.

    Returns whether it is a video, or None if it gave no frame. `shares` is how much of the
    job is done before and after it.
    """
    is_video = None
    for media, picture, frame in tracked_frames(file, tracker, on_error):
        if is_first := is_video is None:
            is_video = isinstance(media, Video)
            expected = (isinstance(media, Video) and media.expected_frames) or math.inf
            count = summary.add_video_frame if is_video else summary.add_photo
        if watcher:
            done = min(frame.index / expected, 1)
            watcher.on_frame(file.path, shares[0] + done * (shares[1] - shares[0]))
        if is_first:
            writer.start_input(file, bool(is_video))
        writer.write(picture, frame)
        count(frame)
        if watcher and watcher.wants_stop:
            break
    writer.end_input()
    return is_video


class TrackJob:
    """Whatever can be refused before the work starts raises `InputError` here.

    With a `hit_rate` the gallery is a watch-list, and only those who match it are written.
    """

    kept_if_stopped = "the output holds every frame so far"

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
        self._files = without_earlier_overlay(self._files, outputs.plot)
        if outputs.reference == "neutral":
            _refuse_photos(self._files)
        self._mirror = Mirror(inputs)
        self._gallery = gallery = guarded_gallery(options, outputs)
        self._tracker = make_tracker(options, gallery, hit_rate)
        only_named = hit_rate is not None
        self._writer = make_writer(options, outputs, self._mirror.place, self._files, only_named)
        self._record = make_record(inputs, options, outputs, hit_rate)
        self._ledger = None
        if outputs.table and is_folder(outputs.table):
            self._ledger = Ledger(Path(outputs.table), self._record, self._writer.make_way)

    def run(self) -> None:
        """Track every input. However this ends, what has been written is closed and valid."""
        writer, summary, watcher, ledger = self._writer, self.summary, self._watcher, self._ledger
        with writer, ledger or nullcontext():
            for done, file in enumerate(self._files):
                shares = done / len(self._files), (done + 1) / len(self._files)
                failures, state = summary.failures, state_of(file.path) if ledger else None
                kind = track_input(
                    file, self._tracker, writer, summary, self._on_error, watcher, shares
                )
                is_whole = summary.failures == failures
                if ledger and not is_whole:
                    ledger.add_failure(file)
                if ledger and kind is not None:
                    ledger.begin()
                    if is_whole and not watcher.wants_stop:
                        ledger.add(file, state, writer.own_table(file))
                if watcher.wants_stop:
                    return

    def _on_error(self, error: InputError) -> None:
        self.summary.failures += 1
        self._watcher.on_error(error)


def _refuse_photos(files: FileList) -> None:
    """A photo would be its own neutral pose, and all its angles 0."""
    for file in files:
        if file.path.lower().endswith(PHOTO_SUFFIXES) and not file.path.lower().endswith(".gif"):
            raise InputError(
                f"{file.path}: a photo has no track to take a neutral pose from; "
                "give it as --neutral YAW,PITCH,ROLL"
            )
