"""From the paths that a user gives to the photos and videos in them.

Paths stay strings here: a `Path` takes several times the memory, and lists grow long.
"""

# ruff: noqa: PTH112, PTH116, PTH118, PTH208

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sellion.errors import InputError
from sellion.media.addresses import hide_secrets, is_live
from sellion.media.photo import NotAPhotoError, Photo, open_photo
from sellion.media.video import Video

# Listed so that a phone's photos are refused by name rather than passed over.
_HEIF_SUFFIXES = (".heic", ".heif", ".hif")
PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".tif", ".tiff"),
    *(".bmp", ".gif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm", *_HEIF_SUFFIXES),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".wmv", ".asf"),
    *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".flv", ".f4v", ".ogv", ".mxf", ".dv"),
    *(".y4m", ".h264", ".264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".rm", ".rmvb"),
)
_SUFFIXES = PHOTO_SUFFIXES + VIDEO_SUFFIXES


class MediaFile(NamedTuple):
    path: str
    """As the user would write it: what they gave, then the way down from there."""
    given: str
    """The file or folder that led here."""

    @property
    def was_named(self) -> bool:
        return self.path == self.given


def find_media(
    inputs: Iterable[str], skip: Callable[[str], object], on_error: Callable[[InputError], None]
) -> Iterator[MediaFile]:
    """Each input that is no folder, and the photos and videos in each that is, by name.

    Hidden names, and those for which `skip` is true, are passed over in folders.
    """
    for given in dict.fromkeys(inputs):
        if _is_address(given):  # before its password can reach a list of the inputs that failed
            on_error(_not_a_file(given))
            continue
        if not os.path.isdir(given):
            yield MediaFile(given, given)
            continue
        is_empty = True
        for path in _walk(given, skip, on_error, ()):
            is_empty = False
            yield MediaFile(path, given)
        if is_empty and os.access(given, os.R_OK):
            on_error(InputError(f"{given}: the folder holds no photos or videos"))


def open_media(path: str) -> Photo | Video:
    """Open a file by its content, unless its name says that it is a video."""
    try:
        status = os.stat(path)
    except OSError as error:
        if _is_address(path):
            raise _not_a_file(path) from None
        raise InputError(f"{path}: {error.strerror}") from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: not a regular file")
    if not status.st_size:
        raise InputError(f"{path}: the file is empty")
    name = path.lower()
    if name.endswith(VIDEO_SUFFIXES):
        return Video(path)
    try:
        photo = open_photo(path)
    except NotAPhotoError:
        if name.endswith(_HEIF_SUFFIXES):
            raise InputError(f"{path}: HEIC cannot be read; export the photo as JPEG") from None
        if name.endswith(PHOTO_SUFFIXES):
            raise
        return Video(path)
    if photo.is_animated_gif:
        photo.close()
        return Video(path)
    return photo


def _is_address(given: str) -> bool:
    return (is_live(given) or "://" in given) and not os.path.exists(given)  # noqa: PTH110


def _not_a_file(address: str) -> InputError:
    live = "camera:N, rtsp:// and rtsps://"
    return InputError(f"{hide_secrets(address)}: not a file; only track and watch read {live}")


def _walk(
    folder: str,
    skip: Callable[[str], object],
    on_error: Callable[[InputError], None],
    ancestors: tuple[Path, ...],
) -> Iterator[str]:
    """Follows links to folders, but not back to one that it is already in."""
    real = Path(folder).resolve()
    if real in ancestors:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        on_error(InputError(f"{folder}: {error.strerror}"))
        return
    for name in names:
        if name.startswith(".") or skip(name):
            continue
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            yield from _walk(path, skip, on_error, (*ancestors, real))
        elif name.lower().endswith(_SUFFIXES):
            yield path
