"""A head's place in front of a camera, and the angles that describe it.

The conversions are written out because they run for every row, where SciPy's `Rotation`
would cost as much as tracking the frame. The tests hold them to SciPy's results.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats

AngleOrder = Literal["pitch-first", "yaw-first"]


class Angles(NamedTuple):
    """+yaw is nose to image left, +pitch is up, +roll is clockwise in the image."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float


@dataclass(frozen=True, eq=False)
class HeadPose:
    """A head in camera axes (x right, y down, z away), with its origin at the sellion."""

    camera_from_head: Floats
    """A 3x3 rotation matrix; the identity faces the camera along its optical axis."""
    position_mm: tuple[float, float, float]

    @classmethod
    def from_angles(
        cls,
        yaw_deg: float,
        pitch_deg: float,
        roll_deg: float,
        position_mm: tuple[float, float, float] = (0.0, 0.0, 0.0),
        order: AngleOrder = "pitch-first",
    ) -> "HeadPose":
        pitch, yaw, roll = _about(0, -pitch_deg), _about(1, yaw_deg), _about(2, roll_deg)
        return cls((pitch @ yaw if _is_pitch_first(order) else yaw @ pitch) @ roll, position_mm)

    def as_angles(self, order: AngleOrder = "pitch-first") -> Angles:
        """Euler angles in one of two orders.

        "pitch-first" is SciPy's `from_euler("XYZ", [-pitch, yaw, roll])`, as in AFLW2000.
        "yaw-first" is `from_euler("YXZ", [yaw, -pitch, roll])`: a nod stays a nod in profile.
        """
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = self.camera_from_head.tolist()
        # Roll is read after undoing the first angle, which keeps it right in gimbal lock.
        if _is_pitch_first(order):
            yaw, pitch = math.atan2(xz, math.hypot(yz, zz)), math.atan2(yz, zz)
            cos, sin = math.cos(pitch), math.sin(pitch)
            roll = math.atan2(cos * yx - sin * zx, cos * yy - sin * zy)
        else:
            yaw, pitch = math.atan2(xz, zz), math.atan2(yz, math.hypot(xz, zz))
            cos, sin = math.cos(yaw), math.sin(yaw)
            roll = math.atan2(sin * zy - cos * xy, cos * xx - sin * zx)
        return Angles(math.degrees(yaw), math.degrees(pitch), math.degrees(roll))

    @property
    def yaw_deg(self) -> float:
        return self.as_angles().yaw_deg

    @property
    def pitch_deg(self) -> float:
        return self.as_angles().pitch_deg

    @property
    def roll_deg(self) -> float:
        return self.as_angles().roll_deg

    @property
    def quaternion_xyzw(self) -> tuple[float, float, float, float]:
        """The rotation as a unit quaternion with w >= 0."""
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = self.camera_from_head.tolist()
        # Each row is the quaternion times one of its own components; take the best conditioned.
        rows = (
            (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
            (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
            (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
            (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
        )
        x, y, z, w = rows[max(range(4), key=lambda i: rows[i][i])]
        norm = math.copysign(math.hypot(x, y, z, w), w)
        return x / norm, y / norm, z / norm, w / norm

    def angle_to_deg(self, other: "HeadPose") -> float:
        """The geodesic angle between the two rotations."""
        chord = float(np.linalg.norm(self.camera_from_head - other.camera_from_head))
        return math.degrees(2 * math.asin(min(chord / math.sqrt(8), 1.0)))

    def relative_to(self, reference: "HeadPose | Literal['camera', 'sight']") -> "HeadPose":
        """This pose in other axes, composed as a rotation rather than by subtracting angles.

        "sight" gives what the camera would see if it turned to look straight at the head, so a
        head that faces the lens has no yaw or pitch. A `HeadPose`, such as the same head at rest,
        gives the movement from there, in that head's axes; how the camera is tilted drops out.
        """
        if isinstance(reference, HeadPose):
            axes, origin_mm = reference.camera_from_head, reference.position_mm
        elif reference == "sight":
            axes, origin_mm = _turn_towards(self.position_mm), (0.0, 0.0, 0.0)
        elif reference == "camera":
            return self
        else:
            raise InputError(f"a pose is relative to 'camera', 'sight' or a pose: {reference!r}")
        x, y, z = (np.subtract(self.position_mm, origin_mm) @ axes).tolist()
        return HeadPose(axes.T @ self.camera_from_head, (x, y, z))

    def to_camera_mm(self, head_mm: Floats) -> Floats:
        """Map (..., 3) points from the head frame to the camera frame."""
        camera_mm: Floats = head_mm @ self.camera_from_head.T + np.array(self.position_mm)
        return camera_mm


def _is_pitch_first(order: AngleOrder) -> bool:
    if order not in ("pitch-first", "yaw-first"):
        raise InputError(f"the angle order is 'pitch-first' or 'yaw-first', not {order!r}")
    return order == "pitch-first"


def _turn_towards(point_mm: tuple[float, float, float]) -> Floats:
    """The shortest turn of the optical axis onto a point in front of the camera."""
    if not point_mm[2] > 0:
        raise InputError(f"there is no line of sight to {point_mm}, which is not before the camera")
    x, y, z = (value / math.hypot(*point_mm) for value in point_mm)
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


def _about(axis: int, angle_deg: float) -> Floats:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[i, i], matrix[i, j], matrix[j, i], matrix[j, j] = cos, -sin, sin, cos
    return matrix
