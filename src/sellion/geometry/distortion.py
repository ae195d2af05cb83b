"""Between the plane z = 1 and pixels, through OpenCV's two lens models.

`intrinsics` is `Camera.intrinsics`. Points are (2, N) or more rows, changed in place.
"""

import math

from sellion.compiled import kernel
from sellion.geometry.arrays import Floats

PINHOLE, RATIONAL, FISHEYE = 0.0, 1.0, 2.0

_NEWTON_STEPS = 20


@kernel
def plane_to_pixels(points: Floats, intrinsics: Floats) -> None:
    if intrinsics[4] != PINHOLE:
        for i in range(points.shape[1]):
            points[0, i], points[1, i] = _bent(float(points[0, i]), float(points[1, i]), intrinsics)
    for axis in range(2):
        focal, centre = intrinsics[axis], intrinsics[2 + axis]
        for i in range(points.shape[1]):
            points[axis, i] = focal * points[axis, i] + centre


@kernel
def pixels_to_plane(points: Floats, intrinsics: Floats) -> None:
    for axis in range(2):
        focal, centre = intrinsics[axis], intrinsics[2 + axis]
        for i in range(points.shape[1]):
            points[axis, i] = (points[axis, i] - centre) / focal
    if intrinsics[4] == PINHOLE:
        return
    for i in range(points.shape[1]):
        x, y = goal_x, goal_y = float(points[0, i]), float(points[1, i])
        for _ in range(_NEWTON_STEPS):
            at_x, at_y = _bent(x, y, intrinsics)
            xx, xy, yx, yy = slopes(x, y, intrinsics)
            miss_x, miss_y, area = goal_x - at_x, goal_y - at_y, xx * yy - xy * yx
            # Past what was calibrated a polynomial folds back, and has no inverse.
            if abs(miss_x) + abs(miss_y) < 1e-10 or not area > 1e-4:
                break
            x, y = x + (yy * miss_x - xy * miss_y) / area, y + (xx * miss_y - yx * miss_x) / area
        points[0, i], points[1, i] = x, y


@kernel
def slopes(x: float, y: float, intrinsics: Floats) -> tuple[float, float, float, float]:
    """How the lens stretches the plane at a point: a 2x2 matrix by rows, 1 for a pinhole."""
    step = 1e-6
    at_x, at_y = _bent(x, y, intrinsics)
    xx, yx = _bent(x + step, y, intrinsics)
    xy, yy = _bent(x, y + step, intrinsics)
    return (xx - at_x) / step, (xy - at_x) / step, (yx - at_y) / step, (yy - at_y) / step


@kernel
def _bent(x: float, y: float, intrinsics: Floats) -> tuple[float, float]:
    k, r2 = intrinsics[5:], x * x + y * y
    if intrinsics[4] == FISHEYE:
        r = math.sqrt(r2) + 1e-30
        angle = math.atan(r)
        a2 = angle * angle
        scale = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / r
        return scale * x, scale * y
    scale = 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))
    scale /= 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))
    return (
        scale * x + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x),
        scale * y + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y),
    )
