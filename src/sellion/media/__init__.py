"""Photos, videos and live cameras, read as upright pictures with square pixels."""

from sellion.media.calibration import read_camera
from sellion.media.files import PHOTO_SUFFIXES, VIDEO_SUFFIXES, MediaFile, find_media, open_media
from sellion.media.live import LiveSource
from sellion.media.photo import Photo, open_photo
from sellion.media.video import Video

__all__ = [
    "PHOTO_SUFFIXES",
    "VIDEO_SUFFIXES",
    "LiveSource",
    "MediaFile",
    "Photo",
    "Video",
    "find_media",
    "open_media",
    "open_photo",
    "read_camera",
]
