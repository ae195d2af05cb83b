"""The focal length that a photo's EXIF data tells, where it can be believed."""

import math
from collections.abc import Mapping
from numbers import Real

from PIL.ExifTags import Base

from sellion.geometry import Lens

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_SENSOR_SHAPES = (4 / 3, 3 / 2, 16 / 9)
_EQUIVALENT_RANGE_MM = (12, 1200)  # anything wider is a fisheye
_SENSOR_DIAGONAL_RANGE_MM = (25, 56)  # from APS-C to medium format
_MM_PER_UNIT = {2: 25.4, 3: 10.0}


def lens_from_exif(tags: Mapping[int, object], size_px: tuple[int, int]) -> Lens | None:
    """None if the photo shows signs of a crop or a digital zoom, or the values are absurd.

    A crop keeps the focal length in pixels and a resize keeps the view; the tags tell neither.
    So a photo counts as resized only while it has a sensor's shape, and the one that they state.
    """

    def number(tag: int) -> float:
        value = tags.get(tag)
        # Cameras write 0/0 for a value that they do not know.
        if not isinstance(value, Real) or not getattr(value, "denominator", 1):
            return 0.0
        return float(value) if 0 < float(value) < math.inf else 0.0

    taken_px = number(Base.ExifImageWidth), number(Base.ExifImageHeight)
    if not any(_has_shape(size_px, shape) for shape in _SENSOR_SHAPES):
        return None
    if all(taken_px) and not _has_shape(size_px, max(taken_px) / min(taken_px)):
        return None
    if number(Base.DigitalZoomRatio) > 1.01:  # some makers count it in the equivalent, some do not
        return None
    equivalent_mm = number(Base.FocalLengthIn35mmFilm)
    if not equivalent_mm and all(taken_px) and (density := number(Base.FocalPlaneXResolution)):
        unit_mm = _MM_PER_UNIT.get(int(number(Base.FocalPlaneResolutionUnit) or 2), 0)
        # A program that resizes often leaves the density as it was, which shrinks this.
        sensor_mm = math.hypot(*taken_px) / density * unit_mm
        if _SENSOR_DIAGONAL_RANGE_MM[0] <= sensor_mm <= _SENSOR_DIAGONAL_RANGE_MM[1]:
            equivalent_mm = number(Base.FocalLength) * _FULL_FRAME_DIAGONAL_MM / sensor_mm
    if not _EQUIVALENT_RANGE_MM[0] <= equivalent_mm <= _EQUIVALENT_RANGE_MM[1]:
        return None
    return Lens(focal_px=equivalent_mm * math.hypot(*size_px) / _FULL_FRAME_DIAGONAL_MM)


def _has_shape(size_px: tuple[int, int], shape: float) -> bool:
    return math.isclose(max(size_px) / min(size_px), shape, rel_tol=0.015)
