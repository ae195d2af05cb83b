"""Refining a hypothesis and testing its landmarks (section IV), on the one optimiser."""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.fitting.hypotheses.candidates import Candidates
from sellion.fitting.optimiser import (
    POSE_UNKNOWNS,
    Estimate,
    Prior,
    accumulate,
    jacobian,
    take_step,
    turned_points_mm,
)
from sellion.geometry.arrays import Floats, Ints

CHI_SQUARED_99 = 9.21  # of two dimensions: a ray does not fix the third
NOISE_MM, NOISE_PX = 2.5, 0.7
"""A detector's own error, or a person's who marks points."""
HIDDEN_BELOW = -0.25
"""The cosine between a landmark's normal and the way to the camera."""
SIGHT_SIGMAS = (0.8, 0.27)
"""Of the line of sight along the head's x and y: people turn more than they nod."""

_HIDDEN_NOISE_MM, _HIDDEN_SHARE = 4.0, 0.1
_PLAIN_SHARE = 0.85
_TAILS = 6.0  # the degrees of freedom of Student's t, which real errors follow better than a normal


class Head(NamedTuple):
    """One shape hypothesis at T landmarks."""

    rest_mm: Floats
    """(3, T)"""
    basis_mm: Floats
    """(M, 3, T): what the fit may change."""
    covariance_mm2: Floats
    """(T, 3, 3): what it may not."""
    normals: Floats
    """(3, T)"""


class Matches(NamedTuple):
    """For each landmark its likeliest candidate (eq. 8)."""

    chosen: Ints
    """(T,), -1 where there is none."""
    values: Floats
    """(6, T), in the rows named below."""
    per_mm: Floats
    """(2, 3, T) gradients of the two residuals."""

    @classmethod
    def empty(cls, types: int) -> "Matches":
        values, per_mm = np.zeros((6, types), np.float32), np.zeros((2, 3, types), np.float32)
        return cls(np.empty(types, np.int64), values, per_mm)


# Rows 0 and 1 are the residuals, whitened by the covariance.
WEIGHT, CHI_SQUARED, DENSITY, FACING = 2, 3, 4, 5


@kernel
def refine(
    estimate: Estimate, head: Head, prior: Prior, seen: Candidates, slacks_mm: Floats, out: Matches
) -> Floats:
    """Match and step once for each of `slacks_mm`, the error still expected of the estimate.

    Returns the last step's normal equations, without the prior on the coefficients.
    """
    unknowns = POSE_UNKNOWNS + len(head.basis_mm)
    system = np.zeros((unknowns + 1, unknowns))
    for slack_mm in slacks_mm:
        system = np.zeros((unknowns + 1, unknowns))
        turned_mm = turned_points_mm(estimate, head.rest_mm, head.basis_mm)
        match(estimate, turned_mm, head, seen, slack_mm, out)
        for axis in range(2):
            rows = jacobian(estimate, turned_mm, head.basis_mm, out.per_mm[axis])
            accumulate(system, rows, out.values[axis], out.values[WEIGHT])
        _prefer_facing(estimate, system)
        if math.isnan(take_step(estimate, system.copy(), prior)):
            break
    return system


@kernel
def match(
    estimate: Estimate,
    turned_mm: Floats,
    head: Head,
    seen: Candidates,
    slack_mm: float,
    out: Matches,
) -> None:
    """Measure each candidate's ray against its landmark's ellipsoid (eq. 9 to 11)."""
    rotation, position_mm = estimate.camera_from_head, estimate.position_mm
    for t in range(len(out.chosen)):
        out.chosen[t], count = -1, seen.starts[t + 1] - seen.starts[t]
        out.values[WEIGHT, t], out.values[CHI_SQUARED, t] = 0, np.inf
        z_mm = turned_mm[2, t] + position_mm[2]
        if count == 0 or not z_mm > 1:
            continue
        u, v = (turned_mm[0, t] + position_mm[0]) / z_mm, (turned_mm[1, t] + position_mm[1]) / z_mm
        facing = xx = xy = yy = 0.0
        for a in range(3):
            facing -= head.normals[a, t] * (
                u * rotation[0, a] + v * rotation[1, a] + rotation[2, a]
            )
            across, down = rotation[0, a] - u * rotation[2, a], rotation[1, a] - v * rotation[2, a]
            for b in range(3):
                part_mm2 = head.covariance_mm2[t, a, b]
                xx += across * part_mm2 * (rotation[0, b] - u * rotation[2, b])
                xy += across * part_mm2 * (rotation[1, b] - v * rotation[2, b])
                yy += down * part_mm2 * (rotation[1, b] - v * rotation[2, b])
        noise_mm2 = NOISE_MM**2 + (NOISE_PX * seen.pixel * z_mm) ** 2 + slack_mm**2
        noise_mm2 += _HIDDEN_NOISE_MM**2 if facing < HIDDEN_BELOW else 0.0
        # The inverse of the projected covariance's Cholesky factor is [[p, 0], [q, r]].
        p = 1 / math.sqrt(xx + noise_mm2)
        r = 1 / math.sqrt(yy + noise_mm2 - (xy * p) ** 2)
        q = -xy * p * p * r
        for k in range(seen.starts[t], seen.starts[t + 1]):
            dx_mm, dy_mm = (seen.on_plane[0, k] - u) * z_mm, (seen.on_plane[1, k] - v) * z_mm
            first, second = p * dx_mm, q * dx_mm + r * dy_mm
            if first * first + second * second < out.values[CHI_SQUARED, t]:
                out.values[CHI_SQUARED, t] = first * first + second * second
                out.chosen[t], out.values[0, t], out.values[1, t] = k, first, second
        out.per_mm[0, 0, t], out.per_mm[0, 2, t] = p, -u * p
        out.per_mm[1, 0, t], out.per_mm[1, 1, t], out.per_mm[1, 2, t] = q, r, -u * q - v * r
        tail = 1 / (1 + out.values[CHI_SQUARED, t] / _TAILS)
        density = p * r * z_mm * z_mm / (2 * math.pi) * tail ** (_TAILS / 2 + 1) / count
        share = genuine_share(facing, seen.is_blanket)
        odds = share / (1 - share) * density * seen.area
        out.values[WEIGHT, t] = (_TAILS + 2) / _TAILS * tail * odds / (1 + odds)
        out.values[DENSITY, t], out.values[FACING, t] = density, facing


@kernel
def genuine_share(facing: float, is_blanket: bool) -> float:
    """How often a landmark has its true place among its candidates: seldom once it turns away."""
    plain_above = 0.75 if is_blanket else 0.0
    in_view = min(max((facing - HIDDEN_BELOW) / (plain_above - HIDDEN_BELOW), 0.0), 1.0)
    return _HIDDEN_SHARE + (_PLAIN_SHARE - _HIDDEN_SHARE) * in_view


@kernel
def _prefer_facing(estimate: Estimate, system: Floats) -> None:
    """Of two poses that few points fit equally, the one that is turned away less is likelier."""
    rotation, sight = estimate.camera_from_head, estimate.position_mm
    length = math.sqrt(sight[0] * sight[0] + sight[1] * sight[1] + sight[2] * sight[2])
    for axis in range(2):
        scale = 1 / (length * SIGHT_SIGMAS[axis])
        x, y, z = rotation[0, axis] * scale, rotation[1, axis] * scale, rotation[2, axis] * scale
        sigmas = x * sight[0] + y * sight[1] + z * sight[2]
        per_rad = (
            y * sight[2] - z * sight[1],
            z * sight[0] - x * sight[2],
            x * sight[1] - y * sight[0],
        )
        for a in range(3):
            system[system.shape[1], a] -= sigmas * per_rad[a]
            for b in range(a + 1):
                system[a, b] += per_rad[a] * per_rad[b]


@kernel
def nearest_cell(estimate: Estimate, offsets_mm: Floats, matches: Matches) -> int:
    """Which of the cells' (3, T, C) offsets from the matched head leaves the least residual."""
    costs = np.zeros(offsets_mm.shape[2], np.float32)
    rotation, per_mm = estimate.camera_from_head, matches.per_mm
    for t in range(len(matches.chosen)):
        weight = matches.values[WEIGHT, t]
        for axis in range(2 if weight > 0 else 0):
            x = y = z = np.float32(0)
            for a in range(3):
                x += np.float32(per_mm[axis, a, t] * rotation[a, 0])
                y += np.float32(per_mm[axis, a, t] * rotation[a, 1])
                z += np.float32(per_mm[axis, a, t] * rotation[a, 2])
            for c in range(len(costs)):
                moved = x * offsets_mm[0, t, c] + y * offsets_mm[1, t, c] + z * offsets_mm[2, t, c]
                costs[c] += weight * (matches.values[axis, t] - moved) ** 2
    best = 0
    for c in range(len(costs)):
        if costs[c] < costs[best]:
            best = c
    return best
