"""From inputs to tracked frames: the part that the command and `sellion.track` share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sellion.errors import InputError
from sellion.export import SIGNATURE
from sellion.imaging import Picture
from sellion.jobs import names
from sellion.jobs.file_list import FileList
from sellion.media import MediaFile, Photo, Video, find_media, open_media
from sellion.tracking import Frame, Tracker

OnError = Callable[[InputError], None]


def raise_error(error: InputError) -> None:
    """The `OnError` of a caller who wants every file or none."""
    raise error


def list_inputs(inputs: Sequence[str], on_error: OnError) -> FileList:
    """The files to read, each once even where the inputs overlap."""
    files = find_media(inputs, names.is_output, on_error)
    return FileList(names.Mirror(inputs).each_once(files))


def tracked_frames(
    file: MediaFile, tracker: Tracker, on_error: OnError
) -> Iterator[tuple[Photo | Video, Picture, Frame]]:
    """The frames of one file. What is wrong with it goes to `on_error`, after the good ones."""
    try:
        with open_media(file.path) as media:
            pictures = media.read() if isinstance(media, Video) else [(media.read(), None)]
            if not file.was_named and media.software == SIGNATURE:
                return
            if isinstance(media, Video):
                tracker.reset()
            for picture, time_s in pictures:
                yield media, picture, _track(tracker, media, picture, time_s)
    except InputError as error:
        on_error(error)


def _track(tracker: Tracker, media: Photo | Video, picture: Picture, time_s: float | None) -> Frame:
    try:
        if isinstance(media, Photo):
            frame = tracker.analyze(picture, tracker.camera or media.lens)
        else:
            frame = tracker.update(picture, time_s)
    except InputError as error:  # such as a camera for another shape of picture
        raise InputError(f"{media.path}: {error}") from error
    return replace(frame, source=media.path)
