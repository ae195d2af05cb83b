"""One form for a face that either side found, so that the same code scores both."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import sellion
from sellion.geometry import Box
from sellion.geometry.arrays import Floats


class Sighting(NamedTuple):
    frame: int
    time_s: float
    face_id: int | None
    """The peer has no ids."""
    box: Box
    camera_from_head: Floats
    sight_from_head: Floats
    """The rotation against the line of sight, which is all that an orthographic fit can see."""
    depth: float
    """Proportional to the distance along the optical axis."""
    eyes_open: float
    """About 1 for open eyes and 0 for closed ones, averaged over the two."""


def of_face(face: "sellion.Face", frame: int = 0, time_s: float = 0.0) -> Sighting:
    pose = face.pose
    sight_from_camera, _ = Rotation.align_vectors([[0, 0, 1]], [pose.position_mm])
    return Sighting(
        frame,
        time_s,
        face.id,
        face.box,
        pose.camera_from_head,
        sight_from_camera.as_matrix() @ pose.camera_from_head,
        depth=pose.position_mm[2],
        eyes_open=1 - (face.actions["blink_left"] + face.actions["blink_right"]) / 2,
    )


def of_video(path: Path) -> list[Sighting]:
    """Our faces in a video, with default options."""
    frames = enumerate(sellion.track(path))
    return [of_face(face, index, frame.time_s) for index, frame in frames for face in frame.faces]


def by_frame(sightings: Iterable[Sighting]) -> dict[int, list[Sighting]]:
    frames: dict[int, list[Sighting]] = {}
    for sighting in sightings:
        frames.setdefault(sighting.frame, []).append(sighting)
    return frames


def pick(candidates: Iterable[Sighting], box: Box) -> Sighting | None:
    """The face that `box` marks: of those that hold its centre, the one that overlaps it most."""
    holding = (sighting for sighting in candidates if sighting.box.contains(*box.centre_px))
    return max(holding, key=lambda sighting: sighting.box.overlap(box), default=None)


def rotations(matrices: Iterable[Floats]) -> Rotation:
    return Rotation.from_matrix(np.array(list(matrices)))
