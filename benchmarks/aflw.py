"""Pose from single photos, against the labels of AFLW2000."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

import sellion
from benchmarks import peer, sightings
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.footage import gather_photos
from benchmarks.sightings import Sighting
from sellion.geometry import Box, Lens
from sellion.geometry.arrays import Bools, Floats

LENS = Lens(focal_px=1500)
LARGEST_ANGLE_DEG = 99
YAW_BANDS_DEG = {(0, 30): at_most(2.3), (30, 60): None, (60, 99): None}
# Enough that a bystander never takes the labelled face's place.
PEER_MAX_FACES = 8


class Label(NamedTuple):
    photo: Path
    xyz_deg: Floats
    """Intrinsic Euler angles: minus pitch, yaw, roll."""
    marked: Box


class Score(NamedTuple):
    errors_deg: Floats
    """For each photo the absolute pitch, yaw and roll errors; NaN where the face was not found."""
    offset: Rotation

    @property
    def found(self) -> Bools:
        return ~np.isnan(self.errors_deg[:, 0])

    def error_deg(self, among: Bools) -> float:
        return float(self.errors_deg[among & self.found].mean())


def read_label(path: Path) -> Label:
    fields = loadmat(path, variable_names=["Pose_Para", "pt2d"])
    marked_px = fields["pt2d"][:, fields["pt2d"][0] > 0].astype(float)
    marked = Box(*marked_px.min(axis=1), *np.ptp(marked_px, axis=1))
    xyz_deg = np.degrees(fields["Pose_Para"][0, :3]) * [-1, 1, 1]
    return Label(path.with_suffix(".jpg"), xyz_deg, marked)


def score(labels: Sequence[Label], faces: Sequence[Sequence[Sighting]]) -> Score:
    picked = [sightings.pick(seen, label.marked) for seen, label in zip(faces, labels, strict=True)]
    found = np.array([face is not None for face in picked])
    true_deg = np.array([label.xyz_deg for label in labels])[found]
    measured = sightings.rotations(face.camera_from_head for face in picked if face)
    truth = Rotation.from_euler("XYZ", true_deg, degrees=True)
    offset = sightings.head_frame_offset(measured, truth)
    differences_deg = (measured * offset).as_euler("XYZ", degrees=True) - true_deg
    errors_deg = np.full((len(labels), 3), np.nan)
    errors_deg[found] = np.abs((differences_deg + 180) % 360 - 180)
    return Score(errors_deg, offset)


def run(context: Context) -> list[Figure]:
    paths = sorted(context.data.glob("aflw2000/*.mat"))[:: 10 if context.quick else 1]
    labels = [x for x in map(read_label, paths) if np.abs(x.xyz_deg).max() <= LARGEST_ANGLE_DEG]
    folder = gather_photos(context, "aflw2000", [label.photo for label in labels])
    peer_faces = sightings.by_frame(peer.sightings(context, folder, max_faces=PEER_MAX_FACES))
    our_faces = [sellion.analyze(label.photo, camera=LENS) for label in labels]
    ours = score(labels, [[sightings.of_face(face) for face in faces] for faces in our_faces])
    theirs = score(labels, [peer_faces.get(index, []) for index in range(len(labels))])

    for name, side in (("sellion", ours), ("peer", theirs)):
        context.log(
            f"{name:8} pitch, yaw, roll errors {np.nanmean(side.errors_deg, axis=0).round(2)}; "
            f"constant rotation about x, y, z {side.offset.as_rotvec(degrees=True).round(2)}"
        )

    def found(name, among, target=None):
        shares = (100 * side.found[among].mean() for side in (ours, theirs))
        return Figure(f"AFLW2000{name}: found, of {among.sum()}", *shares, "%", target)

    def error(name, among, target=None):
        errors_deg = (side.error_deg(among) for side in (ours, theirs))
        return Figure(f"AFLW2000{name}: mean absolute error", *errors_deg, "°", target)

    everyone = np.ones(len(labels), bool)
    figures = [found("", everyone, at_least(95)), error("", everyone, at_most(4.0))]
    figures.append(error(", faces that both find", ours.found & theirs.found))
    yaws_deg = np.array([abs(label.xyz_deg[1]) for label in labels])
    for (low, high), target in YAW_BANDS_DEG.items():
        name, band = f", yaw {low}° to {high}°", (low <= yaws_deg) & (yaws_deg < high)
        figures += [found(name, band), error(name, band, target)]
    offsets_deg = (np.degrees(side.offset.magnitude()) for side in (ours, theirs))
    return [*figures, Figure("AFLW2000: the constant rotation", *offsets_deg, "°", at_most(5))]
