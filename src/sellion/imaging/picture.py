"""A picture in the layout it came in. Only the parts that are read get converted."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from sellion.errors import InputError
from sellion.geometry import Box
from sellion.geometry.arrays import Floats, Pixels
from sellion.imaging.grey import GreyPatch, as_bytes, shrink_and_smooth, sparse_thumbnail

YuvMatrix = Literal["bt601", "bt709", "bt2020"]

# The red and blue shares of luma, from the ITU recommendations of the same names.
_LUMA_SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
_GREY_FROM_RGB = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class Picture:
    """A view of RGB, BGR, grey or planar YUV pixels; it owns no copy unless made by `crop`."""

    _planes: tuple[Pixels, ...]
    _rgb_from_channels: Floats | int | None  # a 3x4 affine map, OpenCV's code, or None for RGB
    _grey_from_first_plane: Floats
    _subsampling: tuple[int, int] = (1, 1)
    origin_px: tuple[int, int] = (0, 0)
    """Where a crop lay in the whole picture, whose coordinates all methods keep using."""

    @classmethod
    def from_array(cls, array: NDArray[Any], bgr: bool = False) -> "Picture":
        """Wrap 8-bit grey (H, W) or colour (H, W, 3) pixels; a fourth channel is ignored."""
        array = np.asarray(array)
        if array.dtype != np.uint8:
            raise InputError(f"a picture must be an array of uint8, not {array.dtype}")
        channels = array.shape[2] if array.ndim == 3 else 1
        if array.ndim not in (2, 3) or channels not in (1, 3, 4) or not array.size:
            raise InputError(f"a picture's shape must be (H, W) or (H, W, 3), not {array.shape}")
        return cls((np.ascontiguousarray(array),), *_packed_colours(channels, bgr))

    @classmethod
    def from_yuv(
        cls, y: Pixels, u: Pixels, v: Pixels, *, full_range: bool, matrix: YuvMatrix
    ) -> "Picture":
        """Wrap a decoder's 8-bit planes, with any chroma subsampling and row padding."""
        subsampling = math.ceil(y.shape[1] / u.shape[1]), math.ceil(y.shape[0] / u.shape[0])
        y = y if y.strides[1] == 1 and y.strides[0] > 0 else y.copy()
        return cls((y, u, v), *_yuv_colours(full_range, matrix), subsampling)

    @property
    def width_px(self) -> int:
        return int(self._planes[0].shape[1])

    @property
    def height_px(self) -> int:
        return int(self._planes[0].shape[0])

    @property
    def box(self) -> Box:
        return Box(*self.origin_px, self.width_px, self.height_px)

    def crop(self, box: Box) -> "Picture":
        """A copy of the part in `box`, or of the nearest pixel if none is."""
        sx, sy = self._subsampling
        left, right = _span(box.x - self.origin_px[0], box.w, self.width_px, sx)
        top, bottom = _span(box.y - self.origin_px[1], box.h, self.height_px, sy)
        first, *chroma = self._planes
        planes = [first[top:bottom, left:right].copy()]
        planes += [
            p[top // sy : -(-bottom // sy), left // sx : -(-right // sx)].copy() for p in chroma
        ]
        origin_px = self.origin_px[0] + left, self.origin_px[1] + top
        colours = self._rgb_from_channels, self._grey_from_first_plane
        return Picture(tuple(planes), *colours, self._subsampling, origin_px)

    def to_rgb(self) -> Pixels:
        """All the pixels, as a new (H, W, 3) array."""
        first, *chroma = self._planes
        sx, sy = self._subsampling
        full = [
            cv2.resize(p, None, fx=sx, fy=sy)[: self.height_px, : self.width_px] for p in chroma
        ]
        return first.copy() if self._rgb_from_channels is None else self._to_rgb([first, *full])

    def resize_rgb(self, size_px: tuple[int, int]) -> Pixels:
        """The whole picture at another (width, height), from up to 16 pixels for each new one."""
        planes = []
        for plane in self._planes:
            shrinks_much = plane.shape[1] > 2 * size_px[0]
            doubled = cv2.resize(plane, (2 * size_px[0], 2 * size_px[1])) if shrinks_much else plane
            planes.append(cv2.resize(doubled, size_px))
        return self._to_rgb(planes)

    def warp_rgb(self, picture_from_crop: Floats, size_px: tuple[int, int]) -> Pixels:
        """Sample a (width, height) crop through a 2x3 affine map, repeating the edge pixels."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = []
        (a, b, x), (c, d, y) = picture_from_crop.tolist()
        for plane, (sx, sy), (dx, dy) in self._plane_frames():
            affine = np.array([[sx * a, sx * b, sx * x + dx], [sy * c, sy * d, sy * y + dy]])
            warped.append(cv2.warpAffine(plane, affine, size_px, None, flags, cv2.BORDER_REPLICATE))
        return self._to_rgb(warped)

    def sample_rgb(self, points_px: Floats, spacing_px: float) -> Pixels:
        """Bilinear samples at an (H, W, 2) grid of positions about `spacing_px` apart."""
        sampled = []
        for plane, scale, shift in self._plane_frames():
            # Detail finer than the samples would alias.
            side = 2 * int(spacing_px * scale[0] / 2 + 0.25) + 1
            smooth = cv2.blur(plane, (side, side)) if side > 1 else plane
            x, y = (points_px[..., i] * scale[i] + shift[i] for i in range(2))
            sampled.append(cv2.remap(smooth, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))
        return self._to_rgb(sampled)

    def grey_patch(self, box: Box, step_px: int) -> GreyPatch:
        """The part in `box`, smoothed and shrunk; one black cell if it is out of view.

        Cells lie on one grid for the whole picture, so moving the box does not change them.
        """
        left, right = _span(box.x - self.origin_px[0], box.w, self.width_px, step_px)
        top, bottom = _span(box.y - self.origin_px[1], box.h, self.height_px, step_px)
        row_bytes, weights = self._row_bytes, self._grey_from_first_plane
        part = self._bytes[top * row_bytes + left * len(weights) :]
        cells = (bottom - top) // step_px, (right - left) // step_px
        levels = shrink_and_smooth(part, row_bytes, *cells, weights, step_px)
        inset_px = 1.5 * step_px - 0.5
        x_px, y_px = self.origin_px[0] + left + inset_px, self.origin_px[1] + top + inset_px
        return GreyPatch(levels, x_px, y_px, float(step_px))

    def grey_thumbnail(self, size_px: tuple[int, int]) -> Floats:
        """A tiny grey copy made from 8 samples a pixel, so its cost ignores the picture's size."""
        plane_px, weights = (self.width_px, self.height_px), self._grey_from_first_plane
        return sparse_thumbnail(self._bytes, self._row_bytes, plane_px, weights, size_px)

    @cached_property
    def _bytes(self) -> Pixels:
        return as_bytes(self._planes[0])

    @property
    def _row_bytes(self) -> int:
        return self._planes[0].strides[0]

    def _plane_frames(self) -> list[tuple[Pixels, tuple[float, float], tuple[float, float]]]:
        """Each plane, with the scale and shift from picture positions to its own."""
        (left, top), (sx, sy) = self.origin_px, self._subsampling
        scale, shift = (1 / sx, 1 / sy), ((0.5 - left) / sx - 0.5, (0.5 - top) / sy - 0.5)
        first, *chroma = self._planes
        return [(first, (1, 1), (-left, -top))] + [(plane, scale, shift) for plane in chroma]

    def _to_rgb(self, planes: list[Any]) -> Pixels:
        pixels = cv2.merge(planes) if len(planes) > 1 else planes[0]
        if isinstance(self._rgb_from_channels, int):
            pixels = cv2.cvtColor(pixels, self._rgb_from_channels)
        elif self._rgb_from_channels is not None:
            pixels = cv2.transform(pixels, self._rgb_from_channels)
        return np.asarray(pixels, np.uint8)


def _span(start: float, length: float, limit: int, multiple: int) -> tuple[int, int]:
    """Whole pixels that cover a span within 0..limit, starting on a multiple, never empty."""
    first = min(max(math.floor(start), 0), limit - 1) // multiple * multiple
    return first, min(max(math.ceil(start + length) + 1, first + 1), limit)


@cache
def _packed_colours(channels: int, bgr: bool) -> tuple[int | None, Floats]:
    if channels == 1:
        return cv2.COLOR_GRAY2RGB, np.ones(1, np.float32)
    grey = np.zeros(channels, np.float32)
    grey[:3] = _GREY_FROM_RGB[::-1] if bgr else _GREY_FROM_RGB
    if channels == 4:
        return cv2.COLOR_BGRA2RGB if bgr else cv2.COLOR_RGBA2RGB, grey
    return cv2.COLOR_BGR2RGB if bgr else None, grey


@cache
def _yuv_colours(full_range: bool, matrix: YuvMatrix) -> tuple[Floats, Floats]:
    red, blue = _LUMA_SHARES[matrix]
    green = 1 - red - blue
    from_u, from_v = 2 * (1 - blue), 2 * (1 - red)
    linear = np.array(
        [[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]]
    )
    if not full_range:
        linear *= [255 / 219, 255 / 224, 255 / 224]
    offset = -linear @ [0 if full_range else 16, 128, 128]
    return np.column_stack([linear, offset]).astype(np.float32), linear[0, :1].astype(np.float32)
