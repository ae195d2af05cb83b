"""When, where and how finely to search for faces.

The far detector finds nearly all faces of 30 px in its input, and about half of those of 20. A
search at twice the size costs four times as much, so it is kept for where small faces are likely.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sellion.geometry import Box

_LEAST_SIDE_PX = 192
_MOST_PHOTO_PX = 1024 * 576
# Where a face is this small in the network's input, smaller ones may have been missed.
_SMALL_IN_PHOTO_PX, _SMALL_IN_VIDEO_PX = 48, 30
_INTERVAL_S, _EAGER_INTERVAL_S, _FINE_INTERVAL_S = 0.501, 0.15, 3.9
_QUARTER = 0.56  # of each side; the overlap holds any face that the whole search could miss


class Search(NamedTuple):
    part: Box
    side_px: int
    """The part's longer side, in the far detector's pixels."""
    near: bool = True
    """Whether to run the near detector too, for faces too large for the far one."""


def photo_search(whole: Box) -> Search:
    scale = min(1 / 2.6, math.sqrt(_MOST_PHOTO_PX / whole.area_px))
    return Search(whole, min(max(round(scale * _longer_px(whole)), _LEAST_SIDE_PX), 2048))


def finer_photo_searches(first: Search, found: list[Box]) -> list[Search]:
    is_worthwhile = not found or _has_small_face(found, first, _SMALL_IN_PHOTO_PX)
    return _quarters(first) if is_worthwhile else []


class VideoSearches:
    """The fine search goes a quarter at a time, so that no frame of a live stream waits long."""

    def __init__(self) -> None:
        self._whole_s = self._fine_s = -math.inf
        self._quarters: list[Search] = []

    def hurry(self) -> None:
        self._whole_s = -math.inf

    def due(
        self, whole: Box, time_s: float, frame_s: float, is_eager: bool, known: Iterable[Box]
    ) -> list[Search]:
        """`frame_s` is the time between frames, and `known` are the faces seen lately."""
        interval_s = _EAGER_INTERVAL_S if is_eager else _INTERVAL_S
        searches = []
        if time_s + frame_s - self._whole_s > interval_s:
            # Beside a face that is held, there is no room for one too large for the far detector.
            side_px = 256 if _longer_px(whole) > 1024 else _LEAST_SIDE_PX
            search = Search(whole, side_px, near=is_eager)
            searches, self._whole_s = [search], time_s
            is_likely = _has_small_face(known, search, _SMALL_IN_VIDEO_PX)
            is_due = time_s - self._fine_s >= (0.9 * _INTERVAL_S if is_likely else _FINE_INTERVAL_S)
            if is_due:
                is_new_shot, self._fine_s = self._fine_s == -math.inf, time_s
                searches += self._quarters
                self._quarters = _quarters(search)
                if is_new_shot:
                    searches, self._quarters = searches + self._quarters, []
        elif self._quarters:
            searches.append(self._quarters.pop())
        return searches


def _quarters(search: Search) -> list[Search]:
    """The fine search. Its parts need the same network as the whole, and so no more memory."""
    if _longer_px(search.part) < 1.35 * search.side_px:
        return []
    x, y, w, h = search.part
    rest = 1 - _QUARTER
    corners = [(x + right * rest * w, y + down * rest * h) for right in (0, 1) for down in (0, 1)]
    return [
        Search(Box(*corner, _QUARTER * w, _QUARTER * h), search.side_px, near=False)
        for corner in corners
    ]


def _has_small_face(faces: Iterable[Box], search: Search, small_px: int) -> bool:
    return any(face.h * search.side_px < small_px * _longer_px(search.part) for face in faces)


def _longer_px(box: Box) -> float:
    return max(box.w, box.h)
