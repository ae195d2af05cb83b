"""Small videos made on the spot."""

from fractions import Fraction

import av
import numpy as np

from sellion import InputError
from sellion.media import open_media


def quarters(width=64, height=48):
    """Red, green over blue, white: every turn or mirror of it is different."""
    colours = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [220, 220, 220]]], np.uint8)
    return colours[np.arange(height) * 2 // height][:, np.arange(width) * 2 // width]


def noise(count=40, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, 48, 64, 3), np.uint8)


def write_clip(path, pictures, codec="libx264", times_ms=None, container_options=None, **settings):
    with av.open(f"file:{path}", "w", container_options=container_options) as container:
        stream = container.add_stream(codec, 25)
        stream.height, stream.width = pictures[0].shape[:2]
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        for i, rgb in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            if "colorspace" in settings:
                frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
            if times_ms:
                frame.pts, frame.time_base = times_ms[i], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_clip(path):
    """The RGB frames, their times, and the message of the error that followed them."""
    pictures, times_s = [], []
    try:
        with open_media(str(path)) as video:
            for picture, time_s in video.read():
                pictures.append(picture.to_rgb())
                times_s.append(time_s)
    except InputError as error:
        return pictures, times_s, str(error)
    return pictures, times_s, None


def looks_like(rgb, expected, levels=6):
    return (
        rgb.shape == expected.shape and np.median(abs(rgb - expected.astype(int)).max(2)) < levels
    )
