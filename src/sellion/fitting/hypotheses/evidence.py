"""How much likelier the candidates are with a head among them than as clutter alone.

The paper accepts a fixed share of genuine landmarks (eq. 12), which dense clutter reaches by
chance and a third of wrong points never does. Odds bound false acceptance at any density: on
clutter alone their mean is 1, so they pass k at most once in k queries, and in fact far less.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from sellion.compiled import kernel
from sellion.fitting.hypotheses.candidates import Candidates, area_near
from sellion.fitting.hypotheses.refine import (
    CHI_SQUARED,
    CHI_SQUARED_99,
    DENSITY,
    FACING,
    HIDDEN_BELOW,
    SIGHT_SIGMAS,
    Matches,
    genuine_share,
)
from sellion.fitting.optimiser import POSE_UNKNOWNS, Estimate, Prior
from sellion.geometry.arrays import Floats

_NEAR_MM = 120.0
_LOG_SIZES = 3.0  # heads differ in size about twentyfold
_ROLL_SIGMA_RAD, _ANY_ROLL_SHARE = 0.45, 0.2


class Evidence(NamedTuple):
    log_odds: float
    genuine: int
    """Landmarks that pass the χ² test."""
    share: float
    """Of those that have candidates and are not hidden."""


def weigh(estimate: Estimate, system: Floats, seen: Candidates, matches: Matches) -> Evidence:
    """Laplace's approximation around a refined pose, whose normal equations are `system`."""
    factor, failed = dpotrf(system[:POSE_UNKNOWNS], lower=True)
    log_odds, genuine, missed = _log_odds(estimate, seen, matches)
    if failed or not math.isfinite(log_odds):
        return Evidence(-math.inf, 0, 0.0)
    # The pose was chosen to fit, and pays for that: only a small part of all poses fits as well.
    log_odds += POSE_UNKNOWNS / 2 * math.log(math.tau) - math.log(
        math.prod(factor.diagonal().tolist())
    )
    return Evidence(log_odds, genuine, genuine / max(genuine + missed, 1))


def posterior(system: Floats, prior: Prior) -> Floats:
    """The covariance of the coefficients, whatever the pose is."""
    precision = system[:-1].copy()
    precision[POSE_UNKNOWNS:, POSE_UNKNOWNS:] += prior.precision
    factor, _ = dpotrf(precision, lower=True)
    # The last block of the factor is that of the precision with the pose marginalised out.
    lower, _ = dpotri(factor[POSE_UNKNOWNS:, POSE_UNKNOWNS:], lower=True)
    covariance: Floats = lower + lower.T
    covariance.flat[:: len(lower) + 1] = lower.diagonal()
    return covariance


@kernel
def _log_odds(estimate: Estimate, seen: Candidates, matches: Matches) -> tuple[float, int, int]:
    """The likelihood ratio times the prior density of the pose; landmarks passed and missed."""
    rotation, (x_mm, y_mm, z_mm) = estimate.camera_from_head, estimate.position_mm
    x, y = x_mm / z_mm, y_mm / z_mm
    middle_x, middle_y = x + 40 * rotation[0, 1] / z_mm, y + 40 * rotation[1, 1] / z_mm
    area = area_near(seen, matches.chosen, middle_x, middle_y, _NEAR_MM / z_mm)
    total, genuine, missed = 0.0, 0, 0
    for t in range(len(matches.chosen)):
        if matches.chosen[t] >= 0:
            share = genuine_share(matches.values[FACING, t], seen.is_blanket)
            odds = 1 - share + share * matches.values[DENSITY, t] * area
            passes = matches.values[CHI_SQUARED, t] < CHI_SQUARED_99
            is_hidden = matches.values[FACING, t] < HIDDEN_BELOW
            total += math.log(max(odds, 1.0) if is_hidden else odds)
            genuine += passes
            missed += not passes and not is_hidden
        elif seen.starts[t + 1] > seen.starts[t]:
            return -np.inf, 0, 0  # the landmark is behind the camera
    length = math.sqrt(x * x + y * y + 1)
    for axis in range(2):
        sight = (rotation[0, axis] * x + rotation[1, axis] * y + rotation[2, axis]) / length
        total -= (sight / SIGHT_SIGMAS[axis]) ** 2 / 2 + math.log(2.5 * SIGHT_SIGMAS[axis])
    roll = math.atan2(-rotation[0, 1], rotation[1, 1]) / _ROLL_SIGMA_RAD
    upright = math.exp(-roll * roll / 2) / (2.5 * _ROLL_SIGMA_RAD)
    total += math.log((1 - _ANY_ROLL_SHARE) * upright + _ANY_ROLL_SHARE / math.tau)
    return total - math.log(area * z_mm**3 * _LOG_SIZES), genuine, missed
