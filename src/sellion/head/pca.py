"""Principal directions of a population of heads (Proença et al., section III-B)."""

import numpy as np

from sellion.geometry.arrays import Floats, Ints
from sellion.head.fields import from_sellion, without_rigid_motion
from sellion.head.landmarks import landmark_map

KEPT_VARIANCE = 0.999
_OFF_FACE_WEIGHT = 0.02


def face_weights(mean_mm: Floats, triangles: Ints) -> Floats:
    """How much each vertex counts, summing to 1: the face far more than skull, ears and neck."""
    a, b, c = mean_mm[triangles].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    # The root is halfway between counting skin and counting vertices, which crowd at the eyes,
    # nose and lips just as landmarks do.
    sizes = np.sqrt(np.bincount(triangles.ravel(), np.repeat(areas, 3), len(mean_mm)))
    anatomy = landmark_map("anatomical")
    points_mm = anatomy.interpolate(mean_mm)
    chin_mm = points_mm[anatomy.index("menton"), 1]
    ear_mm = points_mm[anatomy.index("tragion_left"), 2]
    on_face = np.interp(mean_mm[:, 2] / ear_mm, [0.7, 1.0], [1, 0]) * np.interp(
        mean_mm[:, 1] / chin_mm, [-0.6, -0.35, 1.0, 1.1], [0, 1, 1, 0]
    )
    weights: Floats = sizes * np.maximum(on_face, _OFF_FACE_WEIGHT)
    return weights / float(weights.sum())


def principal_directions(
    amounts: Floats, fields_mm: Floats, mean_mm: Floats, triangles: Ints, limit: int
) -> Floats:
    """PCA of the N heads `amounts @ fields_mm`, with distance weighted toward the face.

    The heads span only the B fields, so the work is on B x B matrices and no mesh is built.
    Returns at most `limit` directions, each one standard deviation long and zero at the sellion.
    """
    weights = face_weights(mean_mm, triangles)
    fields_mm = without_rigid_motion(fields_mm, mean_mm, weights)
    _, spread, axes = np.linalg.svd(amounts - amounts.mean(axis=0), full_matrices=False)
    white_mm = np.tensordot(spread[:, None] * axes / np.sqrt(len(amounts) - 1), fields_mm, 1)
    flat = (white_mm * np.sqrt(weights)[:, None]).reshape(len(white_mm), -1)
    variances, vectors = np.linalg.eigh(flat @ flat.T)
    shares = np.cumsum(variances[::-1]) / variances.sum()
    count = min(limit, int(np.searchsorted(shares, KEPT_VARIANCE)) + 1)
    directions_mm = from_sellion(np.tensordot(vectors.T[::-1][:count], white_mm, 1))
    # An eigenvector's sign differs between LAPACK builds; make each point away from the sellion.
    outward = np.einsum("kvc,vc,v->k", directions_mm, mean_mm + np.array([1.0, 0, 0]), weights)
    signed_mm: Floats = directions_mm * np.where(outward < 0, -1, 1)[:, None, None]
    return signed_mm
