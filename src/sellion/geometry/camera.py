"""The pinhole camera: x right, y down, z away; the top-left pixel's centre is (0, 0)."""

import math
from dataclasses import dataclass

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats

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

    def __post_init__(self) -> None:
        positive = (self.width_px, self.height_px, self.fx_px, self.fy_px)
        if not all(0 < v < math.inf for v in positive) or not math.isfinite(
            self.cx_px + self.cy_px
        ):
            raise InputError(f"{self}: sizes and focal lengths must be finite and above 0")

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
        cx_px, cy_px = (self.cx_px + 0.5) * sx - 0.5, (self.cy_px + 0.5) * sy - 0.5
        return Camera(width_px, height_px, self.fx_px * sx, self.fy_px * sy, cx_px, cy_px)

    def project_px(self, camera_mm: Floats) -> Floats:
        """Map (..., 3) points in the camera frame to (..., 2) pixel positions."""
        on_plane = camera_mm[..., :2] / camera_mm[..., 2:]
        return on_plane * np.array([self.fx_px, self.fy_px]) + np.array([self.cx_px, self.cy_px])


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

    def for_size(self, width_px: int, height_px: int) -> Camera:
        longer_px = max(width_px, height_px)
        if self.fov_deg is not None:
            focal_px = longer_px / 2 / math.tan(math.radians(self.fov_deg) / 2)
        else:
            focal_px = self.focal_px or DEFAULT_FOCAL_PER_LONGER_SIDE * longer_px
        return Camera.from_focal(width_px, height_px, focal_px)
