"""At what size the far detector sees a picture: its longer side, in the network's pixels.

The network finds nearly all faces of 30 px in its input, and about half of those of 20. A search
at twice the size costs four times as much, so it is kept for where small faces are likely.
"""

import math
from collections.abc import Iterable

from sellion.geometry import Box
from sellion.imaging import Picture

_LEAST_SIDE_PX = 192
_MOST_PHOTO_PX = 1024 * 576
_SMALL_FACE_PX = 48  # where a face is this small in the input, smaller ones may have been missed


def photo_side_px(picture: Picture) -> int:
    scale = min(1 / 2.6, math.sqrt(_MOST_PHOTO_PX / picture.box.area_px))
    return min(max(round(scale * _longer_px(picture)), _LEAST_SIDE_PX), 2048)


def video_side_px(picture: Picture) -> int:
    return min(max(round(_longer_px(picture) / 4), _LEAST_SIDE_PX), 320)


def finer_side_px(picture: Picture, side_px: int) -> int:
    return max(min(2 * side_px, _longer_px(picture)), side_px)


def has_small_face(faces: Iterable[Box], picture: Picture, side_px: int) -> bool:
    return any(face.h * side_px < _SMALL_FACE_PX * _longer_px(picture) for face in faces)


def _longer_px(picture: Picture) -> int:
    return max(picture.width_px, picture.height_px)
