"""Robust perspective fit of model points to observed ones."""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.fitting.optimiser import (
    POSE_UNKNOWNS,
    Estimate,
    Prior,
    accumulate,
    jacobian,
    take_step,
    turned_points_mm,
)
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.geometry.distortion import pixels_to_plane

_CONVERGED_MM, _CONVERGED_COEFFICIENT = 0.3, 0.05
_CAUCHY_SIGMAS = 2.5


class Observed(NamedTuple):
    """(3, N) arrays whose rows are x, y and depth."""

    on_plane: Floats
    """Points on the plane z = 1. Depth has the same scale, and any origin."""
    sigma_mm: Floats
    """Their noise, measured at the head. Infinite for what was not observed."""


def to_image_plane(points_px: Floats, camera: Camera) -> Floats:
    """Take (3, N) pixel positions and depths to the plane z = 1."""
    on_plane = np.array(points_px, np.float64, order="C")
    pixels_to_plane(on_plane, camera.intrinsics)
    x, y, _ = (on_plane.sum(axis=1) / on_plane.shape[1]).tolist()
    on_plane[2] /= camera.px_per_mm((x, y, 1.0))
    return on_plane.astype(np.float32)


@kernel
def fit_points(
    estimate: Estimate,
    rest_mm: Floats,
    basis_mm: Floats,
    prior: Prior,
    observed: Observed,
    independence: float,
    steps: int,
) -> Floats:
    """Improve `estimate` in place; returns the (3, N) residuals in mm from before the last step.

    `independence` is the share of a measurement that each point counts for against the prior:
    below 1 where neighbouring points make the same error.
    """
    residuals_mm = observed.on_plane
    for _ in range(steps):
        system = np.zeros((POSE_UNKNOWNS + len(basis_mm) + 1, POSE_UNKNOWNS + len(basis_mm)))
        turned_mm = turned_points_mm(estimate, rest_mm, basis_mm)
        residuals_mm, per_mm, weights = _linearise(estimate, turned_mm, observed, independence)
        for axis in range(3):
            rows = jacobian(estimate, turned_mm, basis_mm, per_mm[axis])
            if axis == 2:
                _centre(rows, weights[axis])  # depth has no origin
            accumulate(system, rows, residuals_mm[axis], weights[axis])
        moved_mm = take_step(estimate, system, prior)
        # A mouth that has opened wide starts as outliers, and comes in over several steps.
        for change in system[-1, POSE_UNKNOWNS:]:
            moved_mm += abs(change) > _CONVERGED_COEFFICIENT
        if not moved_mm > _CONVERGED_MM:
            break
    return residuals_mm


@kernel
def _linearise(
    estimate: Estimate, turned_mm: Floats, observed: Observed, independence: float
) -> tuple[Floats, Floats, Floats]:
    """Residuals in mm at the head, their gradients in the camera frame, and Cauchy weights."""
    count = turned_mm.shape[1]
    residuals = np.empty((3, count), np.float32)
    per_mm = np.zeros((3, 3, count), np.float32)
    weights = np.empty((3, count), np.float32)
    tx, ty, tz = estimate.position_mm[0], estimate.position_mm[1], estimate.position_mm[2]
    distance = math.sqrt(tx * tx + ty * ty + tz * tz)
    depth_sum, depth_weight = 0.0, 1e-30
    for i in range(count):
        x, y, z = turned_mm[0, i], turned_mm[1, i], turned_mm[2, i]
        inverse_z = 1 / max(z + tz, 0.1 * tz)
        u, v = (x + tx) * inverse_z, (y + ty) * inverse_z
        residuals[0, i] = (observed.on_plane[0, i] - u) * tz
        residuals[1, i] = (observed.on_plane[1, i] - v) * tz
        per_mm[0, 0, i] = per_mm[1, 1, i] = tz * inverse_z
        per_mm[0, 2, i], per_mm[1, 2, i] = -u * tz * inverse_z, -v * tz * inverse_z
        # A network sees a crop, so its depth runs along the line of sight.
        residuals[2, i] = observed.on_plane[2, i] * tz - (x * tx + y * ty + z * tz) / distance
        per_mm[2, 0, i], per_mm[2, 1, i] = tx / distance, ty / distance
        per_mm[2, 2, i] = tz / distance
        precision = 1 / (observed.sigma_mm[2, i] * observed.sigma_mm[2, i])
        depth_sum += precision * residuals[2, i]
        depth_weight += precision
    for i in range(count):
        residuals[2, i] -= depth_sum / depth_weight
        sigmas_squared = 0.0
        for axis in range(3):
            weights[axis, i] = 1 / (observed.sigma_mm[axis, i] * observed.sigma_mm[axis, i])
            sigmas_squared += weights[axis, i] * residuals[axis, i] * residuals[axis, i]
        for axis in range(3):
            weights[axis, i] *= independence / (1 + sigmas_squared / (3 * _CAUCHY_SIGMAS**2))
    return residuals, per_mm, weights


@kernel
def _centre(rows: Floats, weights: Floats) -> None:
    for a in range(len(rows)):
        total, weight = np.float32(0), np.float32(1e-30)
        for i in range(len(weights)):
            total += weights[i] * rows[a, i]
            weight += weights[i]
        for i in range(len(weights)):
            rows[a, i] -= total / weight
