"""From a live source to tracked frames, for the command and for `sellion.track`."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace

from sellion.errors import InputError
from sellion.geometry import Camera
from sellion.imaging import Picture
from sellion.media import LiveSource
from sellion.media.addresses import is_live
from sellion.tracking import Frame, Tracker
from sellion.tracking.tracker import MAX_GAP_S


def live_input(inputs: Sequence[str]) -> str | None:
    """The input that is a camera or a stream, if there is one."""
    if not any(map(is_live, inputs)):
        return None
    if len(inputs) > 1:
        raise InputError("a live source has no end, so it must be the only input")
    return inputs[0]


def live_frames(
    source: LiveSource,
    tracker: Tracker,
    wants_stop: Callable[[], bool] = bool,
) -> Generator[tuple[Picture, Frame], None, None]:
    """A webcam is asked for the size at which it was calibrated."""
    camera = tracker.camera
    size_px = (camera.width_px, camera.height_px) if isinstance(camera, Camera) else None
    with closing(source.read(size_px, wants_stop)) as newest:
        for picture, number, time_s, connection, _ in newest:
            try:
                # However short a drop was, the tracker sees a gap, and so starts afresh.
                frame = tracker.update(picture, time_s + connection * 2 * MAX_GAP_S)
            except InputError as error:
                raise InputError(f"{source.name}: {error}") from error
            yield picture, replace(frame, index=number, time_s=time_s, source=source.name)
