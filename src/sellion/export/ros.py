"""Faces as the frames of ROS's REP-155, in plain numbers: nothing here needs ROS."""

from typing import NamedTuple

import numpy as np

from sellion.geometry import HeadPose
from sellion.tracking import Face

# Columns: out of the face, to the subject's left, to the scalp.
_HEAD_FROM_FACE = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])


class RosTransform(NamedTuple):
    """The fields of a `TransformStamped` whose parent is the camera's optical frame."""

    child_frame_id: str
    translation_m: tuple[float, float, float]
    rotation_xyzw: tuple[float, float, float, float]


def ros_transform(face: Face) -> RosTransform:
    """The frame `face_<id>`: at the sellion, with x out of the face and z towards the scalp."""
    x_mm, y_mm, z_mm = face.pose.position_mm
    turned = HeadPose(face.pose.camera_from_head @ _HEAD_FROM_FACE, face.pose.position_mm)
    translation_m = float(x_mm / 1000), float(y_mm / 1000), float(z_mm / 1000)
    return RosTransform(f"face_{face.id}", translation_m, turned.quaternion_xyzw)
