"""The camera: x right, y down, z away; the top-left pixel's centre is (0, 0)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats
from sellion.geometry.distortion import (
    FISHEYE,
    PINHOLE,
    RATIONAL,
    pixels_to_plane,
    plane_to_pixels,
    slopes,
)

# OpenFace's default for a 4:3 frame: 500 px at 640x480, a 65 degree field of view.
DEFAULT_FOCAL_PER_LONGER_SIDE = 500 / 640


@dataclass(frozen=True)
class Camera:
    """Intrinsics for pictures of one size."""

    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float
    distortion: tuple[float, ...] = ()
    """OpenCV's k1, k2, p1, p2[, k3[, k4, k5, k6]]; for a fisheye, its k1 to k4."""
    fisheye: bool = False

    def __post_init__(self) -> None:
        positive = (self.width_px, self.height_px, self.fx_px, self.fy_px)
        if not all(0 < v < math.inf for v in positive) or not math.isfinite(
            self.cx_px + self.cy_px
        ):
            raise InputError(f"{self}: sizes and focal lengths must be finite and above 0")
        distortion = tuple(np.ravel(self.distortion).astype(float).tolist())
        counts = (4,) if self.fisheye else (0, 4, 5, 8)
        if len(distortion) not in counts or not math.isfinite(sum(distortion)):
            wanted = (
                "4 finite numbers for a fisheye" if self.fisheye else "4, 5 or 8 finite numbers"
            )
            raise InputError(f"lens distortion is {wanted}, not {distortion}")
        object.__setattr__(self, "distortion", distortion)

    @classmethod
    def from_focal(cls, width_px: int, height_px: int, focal_px: float) -> "Camera":
        """A camera with square pixels that looks through the middle of the picture."""
        return cls(width_px, height_px, focal_px, focal_px, (width_px - 1) / 2, (height_px - 1) / 2)

    def for_size(self, width_px: int, height_px: int) -> "Camera":
        """The same camera after its picture is scaled. A crop or a turn cannot be followed."""
        if (width_px, height_px) == (self.width_px, self.height_px):
            return self
        sx, sy = width_px / self.width_px, height_px / self.height_px
        if not math.isclose(sx, sy, rel_tol=0.01):
            raise InputError(
                f"the picture is {width_px}x{height_px}, but the camera is for "
                f"{self.width_px}x{self.height_px}, which has another shape"
            )
        return replace(
            self,
            width_px=width_px,
            height_px=height_px,
            fx_px=self.fx_px * sx,
            fy_px=self.fy_px * sy,
            cx_px=(self.cx_px + 0.5) * sx - 0.5,
            cy_px=(self.cy_px + 0.5) * sy - 0.5,
        )

    @cached_property
    def intrinsics(self) -> Floats:
        """For kernels: fx, fy, cx, cy, the kind of lens, and eight coefficients."""
        kind = FISHEYE if self.fisheye else RATIONAL if any(self.distortion) else PINHOLE
        lens = self.fx_px, self.fy_px, self.cx_px, self.cy_px, kind, *self.distortion
        return np.array(lens + (0,) * (8 - len(self.distortion)), np.float64)

    def project_px(self, camera_mm: Floats) -> Floats:
        """Map (..., 3) points in the camera frame to (..., 2) pixel positions."""
        rows_mm = camera_mm.reshape(-1, 3).T
        points = np.divide(rows_mm[:2], rows_mm[2], dtype=np.float64, order="C")
        plane_to_pixels(points, self.intrinsics)
        return np.reshape(points.T, (*camera_mm.shape[:-1], 2))

    def px_per_mm(self, position_mm: Sequence[float]) -> float:
        """How large a small thing at this place in the camera frame is pictured."""
        x, y, z = position_mm
        xx, xy, yx, yy = slopes(x / z, y / z, self.intrinsics)
        return float(self.fx_px * math.sqrt(abs(xx * yy - xy * yx)) / z)

    def to_plane(self, points_px: Floats) -> Floats:
        """Where the rays through (N, 2) pixel positions meet the plane z = 1."""
        points = np.array(points_px.T, np.float64, order="C")
        pixels_to_plane(points, self.intrinsics)
        return points.T


@dataclass(frozen=True)
class Lens:
    """What is known of a camera before its picture size is: a focal length, a view, or nothing.

    `fov_deg` is the field of view across the picture's longer side.
    """

    focal_px: float | None = None
    fov_deg: float | None = None

    def __post_init__(self) -> None:
        if self.focal_px is not None and self.fov_deg is not None:
            raise InputError("give a focal length or a field of view, not both")
        if self.focal_px is not None and not 0 < self.focal_px < math.inf:
            raise InputError(f"the focal length must be above 0 pixels, not {self.focal_px}")
        if self.fov_deg is not None and not 0 < self.fov_deg < 180:
            raise InputError(f"the field of view must be between 0 and 180, not {self.fov_deg}")

    @lru_cache(16)  # noqa: B019 - a lens is two numbers, and a stream asks on every frame
    def for_size(self, width_px: int, height_px: int) -> Camera:
        longer_px = max(width_px, height_px)
        if self.fov_deg is not None:
            focal_px = longer_px / 2 / math.tan(math.radians(self.fov_deg) / 2)
        else:
            focal_px = self.focal_px or DEFAULT_FOCAL_PER_LONGER_SIDE * longer_px
        return Camera.from_focal(width_px, height_px, focal_px)
