"""Operations on (..., V, 3) heads and on displacement fields over the head mesh."""

import numpy as np
from scipy.spatial import KDTree

from sellion.geometry.arrays import Floats
from sellion.head.landmarks import landmark_map


def from_sellion(array_mm: Floats) -> Floats:
    """Shift heads or displacements so that they are zero at the sellion."""
    anatomy = landmark_map("anatomical")
    return array_mm - anatomy.interpolate(array_mm)[..., [anatomy.index("sellion")], :]


def mirrored(array_mm: Floats, symmetric_mm: Floats) -> Floats:
    """Swap left and right. `symmetric_mm` is any symmetric head, to pair the vertices by."""
    flip = np.array([-1.0, 1.0, 1.0])
    _, opposite = KDTree(symmetric_mm).query(symmetric_mm * flip)
    mirrored_mm: Floats = array_mm[..., opposite, :] * flip
    return mirrored_mm


def without_rigid_motion(fields_mm: Floats, mean_mm: Floats, weights: Floats) -> Floats:
    """Take from (B, V, 3) displacements whatever a small turn or shift of the head explains.

    Left in, a fit could trade pose for shape.
    """
    axes = np.eye(3)[:, None, :]
    rigid = np.concatenate([np.cross(axes, mean_mm), axes + np.zeros_like(mean_mm)])
    weighted = (rigid * weights[:, None]).reshape(6, -1)
    amounts = np.linalg.solve(
        weighted @ rigid.reshape(6, -1).T, weighted @ fields_mm.reshape(len(fields_mm), -1).T
    )
    rigid_mm: Floats = np.tensordot(amounts.T, rigid, 1)
    return fields_mm - rigid_mm
