"""What sellion finds in a frame."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from sellion.appearance import FaceGrid, RectifiedFace, rectify
from sellion.errors import InputError
from sellion.fitting.surface import Surface
from sellion.geometry import Box, Camera, HeadPose
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.head import HeadModel, landmark_map
from sellion.imaging import Picture
from sellion.labels import Expression, Label, smile_probability
from sellion.labels.traits import Reading


class Mesh(NamedTuple):
    vertices_mm: Floats
    triangles: Ints
    """Corners a, b, c; cross(b - a, c - a) points out of the head."""


@dataclass(frozen=True, eq=False)
class Face:
    """One head in one frame.

    The methods work when they are called, from the face's own copy of its part of the picture.
    """

    id: int
    """Stays with the face while it is tracked, and is never given to another."""
    confidence: float
    """From 0 to 1; it falls as the model explains the picture less well."""
    box: Box
    """Around the face from forehead to chin, cut off at the picture's edges."""
    pose: HeadPose
    actions: dict[str, float]
    """Each from 0, at rest, to 1, in full; NaN where it was not measured."""
    shape: Floats = field(repr=False)
    """In standard deviations along the head model's leading directions."""
    camera: Camera = field(repr=False)
    cutout: Picture | None = field(repr=False)
    """`picture`, or None for a face that was solved from landmarks."""
    head_model: HeadModel = field(repr=False)
    label: Label
    """Which kind of head shape this is. It grows surer along a track."""
    name: str | None = None
    """With a gallery, who this is; None for a stranger."""
    match_score: float | None = None
    reading: Reading | None = field(default=None, repr=False)
    """What the label was placed from, if the landmark network saw the face."""
    scale: float = field(default=1.0, repr=False)
    """The head's size over the average, which only a known pupil distance can tell."""

    def with_pupil_distance(self, distance_mm: float) -> "Face":
        """The head that looks the same in the picture and has its pupils this far apart."""
        right_mm, left_mm = self.landmarks_mm("five")[:2]
        ratio = distance_mm / math.dist(right_mm, left_mm)
        x, y, z = self.pose.position_mm
        pose = HeadPose(self.pose.camera_from_head, (ratio * x, ratio * y, ratio * z))
        return replace(self, pose=pose, scale=ratio * self.scale)

    @property
    def picture(self) -> Picture:
        """The face's own copy of its part of the frame, in the frame's coordinates."""
        if self.cutout is None:
            raise InputError("this face was solved from landmarks, and has no picture")
        return self.cutout

    @property
    def smile_probability(self) -> float:
        """NaN where the mouth was not measured."""
        return math.nan if math.isnan(self.actions["smile"]) else smile_probability(self._amounts)

    @property
    def expression(self) -> Expression | None:
        """Neutral or happy; None where the mouth was not measured."""
        chance = self.smile_probability
        return "happy" if chance > 0.5 else "neutral" if chance <= 0.5 else None

    def mesh(self, posed: bool = True) -> Mesh:
        """The whole head with its expression, in the camera frame or else in the head frame."""
        vertices_mm = self.scale * self.head_model.vertices_mm(self.shape, self._amounts)
        if posed:
            vertices_mm = self.pose.to_camera_mm(vertices_mm)
        return Mesh(vertices_mm, self.head_model.triangles)

    def landmarks_mm(self, scheme: str = "ibug68") -> Floats:
        """(N, 3) points of the fitted head in the camera frame, hidden ones included."""
        surface = _landmark_surface(self.head_model, scheme)
        return self.pose.to_camera_mm(self.scale * surface.points_mm(self.shape, self._amounts).T)

    def landmarks_px(self, scheme: str = "ibug68") -> Floats:
        """(N, 2) places of those points in the picture."""
        return self.camera.project_px(self.landmarks_mm(scheme))

    def rectified(
        self, size_px: int | tuple[int, int] = (160, 168), *, colour: bool = True
    ) -> RectifiedFace:
        """The face from the front and at rest, as a square or at a (width, height)."""
        width, height = size_px if isinstance(size_px, tuple | list) else (size_px, size_px)
        grid = FaceGrid.of(self.head_model, (int(width), int(height)))
        return rectify(self.picture, self.camera, self.pose, *self.mesh(posed=False), grid, colour)

    @property
    def _amounts(self) -> list[float]:
        return [0.0 if math.isnan(amount) else amount for amount in self.actions.values()]


@dataclass(frozen=True, eq=False)
class Frame:
    """The faces of one photo, or of one frame of a video."""

    index: int
    time_s: float
    faces: tuple[Face, ...]
    camera: Camera
    source: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution(Frame):
    """A frame whose one face, or none, was solved from candidate landmarks."""

    landmarks: tuple[str, ...] = field(repr=False)
    """Which landmark each candidate claims to be, in the order given."""
    points_px: Floats = field(repr=False)
    genuine: Bools = field(repr=False)
    """For each candidate, whether it is that landmark of the head. At most one of a kind is."""
    hypotheses_tried: int
    reason: str
    """Why there is no face; empty if there is one."""

    @property
    def face(self) -> Face | None:
        return self.faces[0] if self.faces else None


@lru_cache(16)
def _landmark_surface(model: HeadModel, scheme: str) -> Surface:
    return Surface.of(model, landmark_map(scheme))
