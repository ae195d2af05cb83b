"""Gauss-Newton on a head's pose and its linear deformations: the one optimiser.

Landmarks and pixels differ only in what they measure. Either way a residual belongs to one point
of the surface, and its caller supplies how it changes as that point moves in the camera frame.

The unknowns are a small rotation about the sellion (radians, camera axes), a move (mm), and the
coefficients of a basis. Arrays keep the points in their last axis, so that the loops use SIMD.
"""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.geometry import HeadPose
from sellion.geometry.arrays import Floats

POSE_UNKNOWNS = 6


class Estimate(NamedTuple):
    """The unknowns, which the optimiser changes in place."""

    camera_from_head: Floats
    position_mm: Floats
    coefficients: Floats

    @classmethod
    def from_pose(cls, pose: HeadPose, coefficients: Floats) -> "Estimate":
        parts = pose.camera_from_head, pose.position_mm, coefficients
        return cls(*(np.array(part, np.float64, order="C") for part in parts))

    def as_pose(self) -> HeadPose:
        x, y, z = self.position_mm.tolist()
        return HeadPose(self.camera_from_head.copy(), (x, y, z))

    def copy(self) -> "Estimate":
        return Estimate(self[0].copy(), self[1].copy(), self[2].copy())


class Prior(NamedTuple):
    """A Gaussian belief about the coefficients, cut off at bounds."""

    mean: Floats
    precision: Floats
    lower: Floats
    upper: Floats


@kernel
def turned_points_mm(estimate: Estimate, rest_mm: Floats, basis_mm: Floats) -> Floats:
    """Deform (3, N) points by an (M, 3, N) basis and turn them into the camera's axes."""
    count = rest_mm.shape[1]
    points = rest_mm.copy()
    for m in range(len(basis_mm)):
        amount = np.float32(estimate.coefficients[m])
        if amount != 0:
            for axis in range(3):
                for i in range(count):
                    points[axis, i] += amount * basis_mm[m, axis, i]
    return _rotated(estimate.camera_from_head, points, False)


@kernel
def _rotated(rotation: Floats, vectors: Floats, inverse: bool) -> Floats:
    turned = np.empty(vectors.shape, np.float32)
    for axis in range(3):
        a = np.float32(rotation[0, axis] if inverse else rotation[axis, 0])
        b = np.float32(rotation[1, axis] if inverse else rotation[axis, 1])
        c = np.float32(rotation[2, axis] if inverse else rotation[axis, 2])
        for i in range(vectors.shape[1]):
            turned[axis, i] = a * vectors[0, i] + b * vectors[1, i] + c * vectors[2, i]
    return turned


@kernel
def jacobian(estimate: Estimate, turned_mm: Floats, basis_mm: Floats, per_mm: Floats) -> Floats:
    """(6 + M, N) derivatives of N measurements, each changing by `per_mm` as its point moves."""
    count = turned_mm.shape[1]
    rows = np.empty((POSE_UNKNOWNS + len(basis_mm), count), np.float32)
    for axis in range(3):
        j, k = (axis + 1) % 3, (axis + 2) % 3
        for i in range(count):
            rows[axis, i] = turned_mm[j, i] * per_mm[k, i] - turned_mm[k, i] * per_mm[j, i]
        for i in range(count):
            rows[3 + axis, i] = per_mm[axis, i]
    in_head = _rotated(estimate.camera_from_head, per_mm, True)
    for m in range(len(basis_mm)):
        for i in range(count):
            rows[POSE_UNKNOWNS + m, i] = (
                in_head[0, i] * basis_mm[m, 0, i]
                + in_head[1, i] * basis_mm[m, 1, i]
                + in_head[2, i] * basis_mm[m, 2, i]
            )
    return rows


@kernel
def accumulate(system: Floats, rows: Floats, residuals: Floats, weights: Floats) -> None:
    """Add measurements to the normal equations: a lower triangle, then the right-hand side.

    A residual is what was observed less what the estimate predicts.
    """
    unknowns, count = rows.shape
    weighted = np.empty(count, np.float32)
    for a in range(unknowns):
        total = np.float32(0)
        for i in range(count):
            weighted[i] = weights[i] * rows[a, i]
            total += weighted[i] * residuals[i]
        system[unknowns, a] += total
        # Four sums at a time share their loads. Those above the diagonal are never read.
        for first in range(0, a + 1, 4):
            b = min(first, unknowns - 4)
            s0 = s1 = s2 = s3 = np.float32(0)
            for i in range(count):
                s0, s1 = s0 + weighted[i] * rows[b, i], s1 + weighted[i] * rows[b + 1, i]
                s2, s3 = s2 + weighted[i] * rows[b + 2, i], s3 + weighted[i] * rows[b + 3, i]
            for k, total in enumerate((s0, s1, s2, s3)):
                if b + k >= first:
                    system[a, b + k] += total


@kernel
def take_step(estimate: Estimate, system: Floats, prior: Prior) -> float:
    """Solve the normal equations under the prior and move the estimate.

    The step is left in the system's last row.
    Returns roughly how far the face's surface moved, in mm; NaN, with no move, if it cannot solve.
    """
    unknowns = system.shape[1]
    values = estimate.coefficients
    for a in range(unknowns - POSE_UNKNOWNS):
        row = POSE_UNKNOWNS + a
        for b in range(unknowns - POSE_UNKNOWNS):
            system[unknowns, row] += prior.precision[a, b] * (prior.mean[b] - values[b])
            system[row, POSE_UNKNOWNS + b] += prior.precision[a, b]
    # A coefficient that would cross its bound is pinned there, and the rest are solved again.
    step = _solve(system)
    for _ in range(3):
        pinned = False
        for a in range(unknowns - POSE_UNKNOWNS):
            row = POSE_UNKNOWNS + a
            allowed = min(max(step[row], prior.lower[a] - values[a]), prior.upper[a] - values[a])
            if abs(allowed - step[row]) > 1e-3:
                stiffness = 1e6 * system[row, row]
                system[row, row] += stiffness
                system[unknowns, row] += stiffness * allowed
                pinned = True
        if not pinned:
            break
        step = _solve(system)
    angle = math.sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2])
    moved_mm = 40 * angle + math.sqrt(step[3] * step[3] + step[4] * step[4])
    if not moved_mm + abs(step[5]) < math.inf:
        return math.nan
    move(estimate, step)
    for a in range(unknowns):
        system[unknowns, a] = step[a]
    for a in range(unknowns - POSE_UNKNOWNS):
        values[a] = min(max(values[a] + step[POSE_UNKNOWNS + a], prior.lower[a]), prior.upper[a])
    return float(moved_mm + 40 * abs(step[5]) / estimate.position_mm[2])


@kernel
def _solve(system: Floats) -> Floats:
    """Cholesky. Factorising the right-hand side as a last row does the forward substitution."""
    unknowns = system.shape[1]
    factor = system.copy()
    for a in range(unknowns + 1):
        for b in range(min(a + 1, unknowns)):
            total = factor[a, b]
            for k in range(np.uint64(b)):  # unsigned, or each index is checked for a wrap-around
                total -= factor[a, k] * factor[b, k]
            factor[a, b] = math.sqrt(total) if a == b else total / factor[b, b]
    step = np.empty(unknowns)
    for a in range(unknowns - 1, -1, -1):
        total = factor[unknowns, a]
        for k in range(a + 1, unknowns):
            total -= factor[k, a] * step[k]
        step[a] = total / factor[a, a]
    return step


@kernel
def move(estimate: Estimate, twist: Floats) -> None:
    """Turn by the rotation vector `twist[:3]` (Rodrigues' formula), and shift by `twist[3:6]`."""
    angle = math.sqrt(twist[0] * twist[0] + twist[1] * twist[1] + twist[2] * twist[2]) + 1e-30
    x, y, z = twist[0] / angle, twist[1] / angle, twist[2] / angle
    cos, sin = math.cos(angle), math.sin(angle)
    rotation = estimate.camera_from_head
    for col in range(3):
        a, b, c = rotation[0, col], rotation[1, col], rotation[2, col]
        along = (1 - cos) * (x * a + y * b + z * c)
        rotation[0, col] = cos * a + sin * (y * c - z * b) + along * x
        rotation[1, col] = cos * b + sin * (z * a - x * c) + along * y
        rotation[2, col] = cos * c + sin * (x * b - y * a) + along * z
        estimate.position_mm[col] += twist[3 + col]


@kernel
def twist_between(start: Estimate, end: Estimate) -> Floats:
    """The twist with which `move` takes one pose to another, less than half a turn away."""
    twist = np.zeros(POSE_UNKNOWNS)
    before, after = start.camera_from_head, end.camera_from_head
    cos = -0.5
    for axis in range(3):
        j, k = (axis + 1) % 3, (axis + 2) % 3
        for col in range(3):
            twist[axis] += (after[k, col] * before[j, col] - after[j, col] * before[k, col]) / 2
            cos += after[axis, col] * before[axis, col] / 2
        twist[3 + axis] = end.position_mm[axis] - start.position_mm[axis]
    sin = math.sqrt(twist[0] * twist[0] + twist[1] * twist[1] + twist[2] * twist[2]) + 1e-30
    for axis in range(3):
        twist[axis] *= math.atan2(sin, cos) / sin
    return twist
