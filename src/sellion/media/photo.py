"""Photos in any of the colour modes that people have."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
from PIL import Image, UnidentifiedImageError

from sellion.errors import InputError
from sellion.geometry import Lens
from sellion.geometry.arrays import Pixels
from sellion.imaging import Picture
from sellion.media.exif_lens import lens_from_exif
from sellion.media.orientation import Orientation

# Pillow's other formats include some that start an outside program, such as EPS.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "WEBP", "TIFF", "AVIF", "JPEG2000")
_ORIENTATION_TAG, _SOFTWARE_TAG, _EXIF_IFD_TAG = 0x0112, 0x0131, 0x8769


class NotAPhotoError(InputError):
    """The file starts like none of the photo formats."""


class Photo:
    """An open photo whose pixels are still to be decoded."""

    def __init__(self, path: str, image: Image.Image) -> None:
        self.path = path
        self._image = image

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._image.close()

    @property
    def is_animated_gif(self) -> bool:
        with _named_errors(self.path):
            return self._image.format == "GIF" and getattr(self._image, "is_animated", False)

    @property
    def software(self) -> str:
        """The program that wrote the file, if it says. Ask after `read`: a PNG says it last."""
        return str(self._exif(_SOFTWARE_TAG) or "")

    @property
    def lens(self) -> Lens | None:
        """The focal length, if the EXIF data tells one that can be believed. Ask after `read`."""
        try:
            tags = self._image.getexif().get_ifd(_EXIF_IFD_TAG)
        except Exception:  # noqa: BLE001 - broken metadata does not spoil the pixels
            return None
        return lens_from_exif(tags, self._image.size) if tags else None

    def read(self) -> Picture:
        with _named_errors(self.path):
            pixels = _decode(self._image)
        # Read last: Pillow turns a TIFF itself while it decodes, and then drops the tag.
        orientation = Orientation.from_exif(self._exif(_ORIENTATION_TAG))
        return Picture.from_array(orientation.upright(pixels))

    def _exif(self, tag: int) -> object:
        try:
            return self._image.getexif().get(tag)
        except Exception:  # noqa: BLE001 - broken metadata does not spoil the pixels
            return None


def open_photo(path: str) -> Photo:
    with _named_errors(path):
        return Photo(path, Image.open(path, formats=_FORMATS))


@contextmanager
def _named_errors(path: str) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise NotAPhotoError(f"{path}: not a photo in a known format, or damaged") from None
    except Image.DecompressionBombError:
        limit_mp = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise InputError(f"{path}: larger than the limit of {limit_mp} megapixels") from None
    except Exception as error:  # Pillow's parsers raise many types on a damaged file.
        cause = getattr(error, "strerror", None) or f"cut off or damaged ({error})"
        raise InputError(f"{path}: {cause}") from error


def _decode(image: Image.Image) -> Pixels:
    if image.mode == "RGB" and image.format in ("JPEG", "MPO"):
        # Pillow holds RGB in four bytes a pixel. Lending it an array to decode into saves
        # the copies out of it, which take longer than decoding a large photo does.
        rgbx = np.empty((image.height, image.width, 4), np.uint8)
        image.im = Image.frombuffer("RGBX", image.size, rgbx, "raw", "RGBX", 0, 1).im
        image.load()
        return rgbx
    if image.mode.startswith(("I", "F")):
        return _to_8_bits(image)
    if image.has_transparency_data:
        # What lies under transparent pixels is not part of the picture.
        rgba = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", rgba.size, "white"), rgba)
    elif image.mode not in ("RGB", "L"):
        image = image.convert("RGB")
    return np.asarray(image)


def _to_8_bits(image: Image.Image) -> Pixels:
    """Scale deep grey by the bits in use: many cameras keep 10 or 12 in a 16-bit file."""
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    peak = float(levels.max())
    white = 1 if image.mode == "F" and peak < 2 else 2 ** max(int(peak).bit_length(), 8) - 1
    return np.asarray(np.clip(levels * (255 / white) + 0.5, 0, 255), np.uint8)
