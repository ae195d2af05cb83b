"""Decoded video frames as pictures, in place wherever their layout allows."""

import math
from fractions import Fraction

import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from sellion.geometry.arrays import Pixels
from sellion.imaging import Picture
from sellion.imaging.picture import YuvMatrix
from sellion.media.orientation import Orientation

_PLANAR_8_BIT = {f"yuv{j}{n}p" for j in ("", "j") for n in (420, 422, 440, 444)}
# FFmpeg's AVColorSpace numbers. Like FFmpeg, read all others as BT.601.
_MATRICES: dict[int, YuvMatrix] = {1: "bt709", 9: "bt2020", 10: "bt2020"}


class PictureMaker:
    """Makes the frames of one video upright, with square pixels and, if it can, one size."""

    def __init__(self, first: VideoFrame, pixel_aspect: Fraction | None) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        self._orientation = (
            Orientation()
            if matrix is None
            else Orientation.from_display_matrix(np.frombuffer(matrix, np.int32).tolist())
        )
        # Under 1% is an encoder's rounding, and beyond 4 to 1 the tag is wrong.
        aspect = float(pixel_aspect or 1)
        self._stretch = aspect if 0.01 < abs(math.log(aspect)) <= math.log(4) else 1.0
        self._stored_px = first.width, first.height
        self._shown_px = self._stretched_px(*self._stored_px)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: VideoFrame) -> Picture:
        stored_px = frame.width, frame.height
        width, height = size_px = self._size_px(stored_px)
        layout = frame.format.name
        if not layout.startswith(("yuv", "nv")):
            rgb = self._reformatter.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
            return Picture.from_array(self._orientation.upright(np.asarray(rgb, np.uint8)))
        if size_px != stored_px or layout not in _PLANAR_8_BIT or frame.planes[0].line_size < 0:
            other = "yuv444p" if layout == "yuv420p" and size_px == stored_px else "yuv420p"
            frame = self._reformatter.reformat(frame, width, height, other, threads=1)
        return Picture.from_yuv(
            *[self._orientation.upright(_view(plane)) for plane in frame.planes],
            full_range=frame.color_range == ColorRange.JPEG,
            matrix=_MATRICES.get(frame.colorspace, "bt601"),
        )

    def _size_px(self, stored_px: tuple[int, int]) -> tuple[int, int]:
        """A call that changes resolution keeps its coordinates; another shape cannot."""
        (width, height), (first_width, first_height) = stored_px, self._stored_px
        if math.isclose(width * first_height, height * first_width, rel_tol=0.01):
            return self._shown_px
        return self._stretched_px(width, height)

    def _stretched_px(self, width: int, height: int) -> tuple[int, int]:
        return max(round(width * self._stretch), 1), height


def _view(plane: VideoPlane) -> Pixels:
    shape = plane.height, plane.width
    return np.ndarray(shape, np.uint8, memoryview(plane), strides=(plane.line_size, 1))
