"""Camera, pose and angle conventions; docs/conventions.md has the picture."""

from sellion.geometry.box import Box
from sellion.geometry.camera import Camera, Lens
from sellion.geometry.pose import AngleOrder, Angles, HeadPose

__all__ = ["AngleOrder", "Angles", "Box", "Camera", "HeadPose", "Lens"]
