"""Finding faces of any size with the two BlazeFace detectors."""

import math
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.geometry import Box
from sellion.geometry.arrays import Floats
from sellion.imaging import Picture
from sellion.networks.runtime import Network, read_network

# Well under the networks' usual 0.5 and 0.6, because the landmark network checks each face.
MIN_SCORE = 0.35
_MIN_LOGIT = math.log(MIN_SCORE / (1 - MIN_SCORE))
_SAME_FACE_OVERLAP = 0.3

# The full-range network finds faces of 20 to 90 pixels of its input, whose sides are multiples
# of 32. The short-range one finds those from a sixth of the picture to all of it.
_LARGEST_FULL_RANGE_FACE_PX = 90
_SIDE_MULTIPLE_PX = 32
_SMALL_INPUT_PX = 320 * 256
_SHORT_RANGE_SIDE_PX = 128
_SHORT_RANGE_SMALLEST_SHARE = 1 / 6


class Detection(NamedTuple):
    score: float
    box: Box
    keypoints_px: Floats
    """(6, 2): the subject's right eye, left eye, nose tip, mouth, right and left tragion."""


class FaceDetector:
    """Searches a picture at as few scales as cover every face size."""

    def __init__(self, models: Path | None = None) -> None:
        short_range = read_network("face_detection_short_range", models)
        full_range = read_network("face_detection_full_range_sparse", models)
        square = (_SHORT_RANGE_SIDE_PX, _SHORT_RANGE_SIDE_PX)
        self._short_range = cache(lambda: Network(short_range, square, (-1, 1)))
        sized = partial(Network, full_range, input_range=(-1, 1))
        # A network's buffers grow with its input, so few of the large ones are kept.
        self._small, self._large = lru_cache(10)(sized), lru_cache(2)(sized)

    def detect_far(self, picture: Picture, side_px: int) -> list[Detection]:
        """Faces too small for `detect_near`, down to 20 px with the longer side at `side_px`."""
        found = self._detect_full_range(picture, side_px)
        while _LARGEST_FULL_RANGE_FACE_PX / side_px < _SHORT_RANGE_SMALLEST_SHARE:
            side_px //= 4
            found += self._detect_full_range(picture, side_px)
        return _without_repeats(found)

    def detect_near(self, picture: Picture) -> list[Detection]:
        """Faces that take up a sixth of the picture or more, and most down to an eighth."""
        side_px = _SHORT_RANGE_SIDE_PX
        anchors_px = _anchors_px((side_px, side_px), ((8, 2), (16, 6)))
        return _detect(self._short_range(), anchors_px, picture, (side_px, side_px))

    def _detect_full_range(self, picture: Picture, side_px: int) -> list[Detection]:
        cells = max(round(side_px / _SIDE_MULTIPLE_PX), 3)
        per_px = cells / max(picture.width_px, picture.height_px)
        width, height = (
            _SIDE_MULTIPLE_PX * max(math.ceil(length_px * per_px - 0.05), 2)
            for length_px in (picture.width_px, picture.height_px)
        )
        anchors_px = _anchors_px((width, height), ((4, 1),))
        sized = self._small if width * height <= _SMALL_INPUT_PX else self._large
        return _detect(sized((width, height)), anchors_px, picture, (width, height))


@lru_cache(16)
def _anchors_px(size_px: tuple[int, int], layers: tuple[tuple[int, int], ...]) -> Floats:
    """Anchor centres for layers of (stride, anchors in a cell), in the networks' order."""
    centres = []
    for stride, repeats in layers:
        rows, cols = np.mgrid[: size_px[1] // stride, : size_px[0] // stride]
        cells = np.column_stack([cols.ravel(), rows.ravel()])
        centres.append(np.repeat((cells + 0.5) * stride, repeats, axis=0))
    return np.concatenate(centres)


def _detect(
    network: Network, anchors_px: Floats, picture: Picture, size_px: tuple[int, int]
) -> list[Detection]:
    scale = min(size_px[0] / picture.width_px, size_px[1] / picture.height_px)
    width, height = (max(round(v * scale), 1) for v in (picture.width_px, picture.height_px))
    left, top = (size_px[0] - width) // 2, (size_px[1] - height) // 2
    padded = np.zeros((size_px[1], size_px[0], 3), np.uint8)
    padded[top : top + height, left : left + width] = picture.resize_rgb((width, height))
    regressed, logits = network(padded)
    sx, sy = picture.width_px / width, picture.height_px / height
    x_px, y_px = picture.origin_px[0] - left * sx - 0.5, picture.origin_px[1] - top * sy - 0.5
    found = []
    for row in _merged(regressed.reshape(-1, 16), logits.reshape(-1), anchors_px):
        score, x, y, w, h = row[:5].tolist()
        box = Box(x_px + sx * (x - w / 2), y_px + sy * (y - h / 2), sx * w, sy * h)
        found.append(Detection(score, box, row[5:].reshape(6, 2) * (sx, sy) + (x_px, y_px)))
    return found


@kernel
def _merged(regressed: Floats, logits: Floats, anchors_px: Floats) -> Floats:
    """Average the anchors that saw the same face, weighted by score.

    A row holds the best score, then pairs: the box's centre, its size, and six key points.
    """
    hits, count = np.empty(len(logits), np.int64), 0
    for i in range(len(logits)):
        if logits[i] > _MIN_LOGIT and min(regressed[i, 2], regressed[i, 3]) > 0:
            hits[count], count = i, count + 1
    faces, found = np.zeros((count, 17)), 0
    while count:
        best, total, others = hits[0], 0.0, 0
        for i in hits[:count]:
            best = i if logits[i] > logits[best] else best
        for i in hits[:count]:
            shared = 1.0
            for axis in range(2):
                a, b = regressed[i, 2 + axis], regressed[best, 2 + axis]
                apart = regressed[i, axis] - regressed[best, axis]
                apart = abs(apart + anchors_px[i, axis] - anchors_px[best, axis])
                shared *= max(min((a + b) / 2 - apart, a, b), 0)
            both = regressed[i, 2] * regressed[i, 3] + regressed[best, 2] * regressed[best, 3]
            if i != best and not shared > _SAME_FACE_OVERLAP * (both - shared):
                hits[others], others = i, others + 1
                continue
            score = 1 / (1 + math.exp(-logits[i]))
            total, faces[found, 0] = total + score, max(faces[found, 0], score)
            for k in range(16):
                anchor_px = 0 if k // 2 == 1 else anchors_px[i, k % 2]
                faces[found, 1 + k] += score * (regressed[i, k] + anchor_px)
        for k in range(16):
            faces[found, 1 + k] /= total
        count, found = others, found + 1
    return faces[:found]


def _without_repeats(found: list[Detection]) -> list[Detection]:
    """Keep the surest view of a face that was seen at several scales."""
    kept: list[Detection] = []
    for detection in sorted(found, key=lambda d: -d.score):
        if all(detection.box.overlap(other.box) <= _SAME_FACE_OVERLAP for other in kept):
            kept.append(detection)
    return kept
