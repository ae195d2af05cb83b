"""AFLW2000-3D (Koestinger et al. 2011, Zhu et al. 2016): its files, and scoring poses on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.spatial.transform import Rotation

from sellion.errors import InputError
from sellion.geometry import Box, Lens
from sellion.geometry.arrays import Bools, Floats
from sellion.jobs.frames import OnError, raise_error

LENS = Lens(focal_px=1500)
"""The labels come from a fit without perspective, which a long lens comes close to."""
SIZE_PX = 450, 450
LARGEST_ANGLE_DEG = 99


class Label(NamedTuple):
    photo: Path
    xyz_deg: Floats
    """Intrinsic Euler angles: minus pitch, yaw, roll."""
    points_px: Floats
    """(21, 2) as people marked them, NaN where hidden."""

    @property
    def marked(self) -> Box:
        return Box.around(self.points_px[~np.isnan(self.points_px[:, 0])])


class Score(NamedTuple):
    signed_deg: Floats
    """For each photo the errors of `Label.xyz_deg`; NaN where the face was not found."""
    geodesic_deg: Floats
    offset: Rotation

    @property
    def errors_deg(self) -> Floats:
        return np.abs(self.signed_deg)

    @property
    def found(self) -> Bools:
        return ~np.isnan(self.geodesic_deg)

    def error_deg(self, among: Bools) -> float:
        return float(self.errors_deg[among & self.found].mean())

    def within(self, limit_deg: float) -> float:
        """The share of all photos, found or not."""
        return float((self.geodesic_deg <= limit_deg).mean())


def read_label(path: Path) -> Label:
    try:
        fields = loadmat(path, variable_names=["Pose_Para", "pt2d"])
        points_px = fields["pt2d"].T[:21].astype(float).reshape(21, 2)  # a few files have 23
        xyz_deg = np.degrees(fields["Pose_Para"][0, :3]) * [-1, 1, 1]
    except (OSError, ValueError, KeyError, IndexError, TypeError, MatReadError) as error:
        raise InputError(f"{path}: not an AFLW2000 file with Pose_Para and pt2d") from error
    points_px[points_px[:, 0] <= 0] = np.nan
    return Label(path.with_suffix(".jpg"), xyz_deg, points_px)


def read_labels(
    folder: Path, max_yaw_deg: float = LARGEST_ANGLE_DEG, on_error: OnError = raise_error
) -> list[Label]:
    """The usual protocol: faces with no angle beyond 99°."""
    limits_deg = LARGEST_ANGLE_DEG, max_yaw_deg, LARGEST_ANGLE_DEG
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    labels = []
    for path in sorted(folder.glob("[!.]*.mat")):
        try:
            labels.append(read_label(path))
        except InputError as error:
            on_error(error)
    if kept := [label for label in labels if (abs(label.xyz_deg) <= limits_deg).all()]:
        return kept
    raise InputError(f"{folder}: holds no AFLW2000 .mat file with a yaw within {max_yaw_deg:g}°")


def head_frame_offset(measured: Rotation, truth: Rotation) -> Rotation:
    """The constant rotation between two head frames: `measured * offset` is nearest `truth`."""
    return (measured.inv() * truth).mean()


def score(
    labels: Sequence[Label], rotations: Sequence[Floats | None], offset: Rotation | None = None
) -> Score:
    """Errors once a constant rotation is removed: `offset`, or else the one that fits best."""
    found = np.array([rotation is not None for rotation in rotations])
    signed_deg, geodesic_deg = np.full((len(labels), 3), np.nan), np.full(len(labels), np.nan)
    if not found.any():
        return Score(signed_deg, geodesic_deg, Rotation.identity())
    true_deg = np.array([label.xyz_deg for label in labels])[found]
    measured = Rotation.from_matrix([rotation for rotation in rotations if rotation is not None])
    truth = Rotation.from_euler("XYZ", true_deg, degrees=True)
    offset = head_frame_offset(measured, truth) if offset is None else offset
    measured = measured * offset
    signed_deg[found] = (measured.as_euler("XYZ", degrees=True) - true_deg + 180) % 360 - 180
    geodesic_deg[found] = np.degrees((measured.inv() * truth).magnitude())
    return Score(signed_deg, geodesic_deg, offset)
