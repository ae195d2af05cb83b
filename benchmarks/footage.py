"""Clips and photo folders that the benchmarks make from real footage."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from importlib.metadata import distribution
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from benchmarks.context import Context
from sellion.geometry.arrays import Pixels

VGA_PX = (640, 480)


def packaged_file(package: str, name: str) -> Path:
    return Path(distribution(package).locate_file(name))


def read_photo(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def read_frames(path: Path) -> Iterator[Pixels]:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def there_and_back(frames: Sequence[Pixels]) -> Iterator[Pixels]:
    """The frames forward, backward and so on without end: a long clip with no cut."""
    return itertools.cycle([*frames, *frames[-2:0:-1]])


def cover(rgb: Pixels, size_px: tuple[int, int], top: float = 0.5) -> Pixels:
    """Scale to cover `size_px` and crop; `top` is the share of spare height cut from above."""
    scale = max(size_px[0] / rgb.shape[1], size_px[1] / rgb.shape[0])
    width, height = (round(side / scale) for side in size_px)
    x, y = (rgb.shape[1] - width) // 2, round((rgb.shape[0] - height) * top)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(rgb[y : y + height, x : x + width], size_px, interpolation=interpolation)


def make_clip(
    context: Context,
    name: str,
    depends_on: Iterable[object],
    frames: Callable[[], Iterable[Pixels]],
    frames_per_s: int,
    kilobits_per_s: int,
) -> Path:
    """An H.264 MP4 in the High profile, with B-frames, as phones and editors write it."""

    def encode(path: Path) -> None:
        context.log(f"making {name}")
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", frames_per_s, {"preset": "veryfast"})
            stream.bit_rate = kilobits_per_s * 1000
            for index, rgb in enumerate(frames()):
                if index == 0:
                    stream.height, stream.width, _ = rgb.shape
                frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
                frame.pts, frame.time_base = index, Fraction(1, frames_per_s)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())

    return context.cached(f"{name}.mp4", [*depends_on, frames_per_s, kilobits_per_s], encode)


def gather_photos(context: Context, name: str, photos: Sequence[Path]) -> Path:
    """A folder of just these photos, whose name order is the order given."""
    if not photos:
        raise FileNotFoundError(f"{context.data} holds no {name} photos")

    def copy(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for index, photo in enumerate(photos):
            (folder / f"{index:05}.jpg").write_bytes(photo.read_bytes())

    return context.cached(name, photos, copy)
