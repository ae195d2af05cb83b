"""Drawn pictures as a photo, or as a video that a browser plays."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import ExifTags, Image

from sellion.geometry.arrays import Pixels

SIGNATURE = "sellion overlay"
"""Kept in an overlay's metadata, so that it is not taken for someone's own photo or video."""

_TICK_S = Fraction(1, 90_000)
_SMPTE_170M, _LIMITED_RANGE, _BT_709 = 6, 1, 1  # FFmpeg's numbers


def write_overlay_photo(rgb: Pixels, path: Path) -> None:
    """Write a JPEG or a PNG, as the suffix says."""
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SIGNATURE
    Image.fromarray(rgb).save(path, exif=exif, quality=92, subsampling=0, compress_level=1)


class OverlayVideo:
    """H.264 in MP4 at the first picture's size, made even, with each frame at its own time."""

    def __init__(self, path: Path) -> None:
        self._container = av.open(
            f"file:{path.absolute()}", "w", "mp4", container_options={"movflags": "faststart"}
        )
        self._container.metadata["comment"] = SIGNATURE
        options = {"preset": "superfast", "crf": "21", "bf": "0"}
        self._stream = self._container.add_stream("libx264", options=options, time_base=_TICK_S)
        assert isinstance(self._stream, av.VideoStream)
        self._encoder = self._stream.codec_context
        self._size_px: tuple[int, int] | None = None
        self._zero_s, self._ticks, self._step = 0.0, -1, round(1 / 25 / _TICK_S)
        self._can_drain = False

    def write(self, rgb: Pixels, time_s: float) -> None:
        if self._size_px is None:
            self._size_px, self._zero_s = self._start(rgb.shape[1], rgb.shape[0]), time_s
        yuv = cv2.cvtColor(_fit(rgb, *self._size_px), cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(np.asarray(yuv, np.uint8), "yuv420p")
        ticks = round((time_s - self._zero_s) * _TICK_S.denominator)
        if ticks < self._ticks - self._step:  # joined recordings: the clock starts again
            ticks = self._ticks + self._step
            self._zero_s = time_s - ticks / _TICK_S.denominator
        elif ticks > self._ticks >= 0:
            self._step = ticks - self._ticks
        frame.pts = self._ticks = max(ticks, self._ticks + 1)
        frame.time_base = _TICK_S
        self._can_drain = False  # muxing again after a failed write crashes FFmpeg
        self._encode(frame)
        self._can_drain = True

    def close(self) -> None:
        with self._container:
            if self._can_drain:
                self._encode(None)

    def _start(self, width_px: int, height_px: int) -> tuple[int, int]:
        encoder = self._encoder
        encoder.width, encoder.height = width_px + width_px % 2, height_px + height_px % 2
        encoder.pix_fmt, encoder.time_base = "yuv420p", _TICK_S
        encoder.thread_type, encoder.thread_count = "FRAME", cv2.getNumThreads()
        # OpenCV converts by BT.601; untagged, a player would guess from the size.
        encoder.colorspace, encoder.color_range = _SMPTE_170M, _LIMITED_RANGE
        encoder.color_primaries = encoder.color_trc = _BT_709
        return encoder.width, encoder.height

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._encoder.encode(frame):
            packet.stream = self._stream
            packet.duration = self._step  # MP4 uses it for the last frame alone
            self._container.mux(packet)


def _fit(rgb: Pixels, width_px: int, height_px: int) -> Pixels:
    """Repeat an odd size's last row or column; scale any other size into black bars."""
    spare_x, spare_y = width_px - rgb.shape[1], height_px - rgb.shape[0]
    if spare_x == spare_y == 0:
        return rgb
    if {spare_x, spare_y} <= {0, 1}:
        return np.asarray(cv2.copyMakeBorder(rgb, 0, spare_y, 0, spare_x, cv2.BORDER_REPLICATE))
    scale = min(width_px / rgb.shape[1], height_px / rgb.shape[0])
    left, top = (width_px - scale * rgb.shape[1]) / 2, (height_px - scale * rgb.shape[0]) / 2
    affine = np.array([[scale, 0, left], [0, scale, top]])
    return np.asarray(cv2.warpAffine(rgb, affine, (width_px, height_px)))
