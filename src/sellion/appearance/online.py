"""The online appearance model, and the search for the pose and actions that match it.

Each pixel of the rectified face has a running mean and variance, in units of the face's own
contrast so that a change of exposure is no change at all.
"""

import math
from typing import NamedTuple

import numpy as np

from sellion.appearance.sampler import FaceSampler, Samples, Skin, sample
from sellion.compiled import kernel
from sellion.fitting.head_fit import MAX_ACTION
from sellion.fitting.optimiser import (
    POSE_UNKNOWNS,
    Estimate,
    Prior,
    accumulate,
    jacobian,
    take_step,
)
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.geometry.distortion import pixels_to_plane, plane_to_pixels
from sellion.imaging import GreyPatch

_MAX_STEPS = 6
_RIGID_MM = 8.0
_CONVERGED_MM = 0.6
_ACTION_CHANGE_SIGMA = 0.05
_FIRST_VARIANCE = 0.02
_MIN_VARIANCE = 0.004
_OUTLIER_SIGMAS = 3.0
_SEARCH_ABOVE_MISMATCH = 0.12


class Alignment(NamedTuple):
    """A frame's rectified face at the pose that was found, against the model."""

    samples: Samples
    residuals: Floats
    """(N,) the model's mean less the face, after matching brightness and contrast."""
    mismatch: float
    """The mean squared residual: 0 for a perfect match, about 2 for unrelated pictures."""


class _Pixels(NamedTuple):
    """(N,) each."""

    mean: Floats
    variance: Floats
    known: Floats
    """How far the mean can be trusted."""
    rigidity: Floats
    """The actions only roughly model an expression, and the rest must not turn the head."""
    inliers: Floats
    """Keeps an occluder out of the brightness match and of what is learned."""


class OnlineAppearance:
    """How one tracked face has looked lately."""

    def __init__(self, sampler: FaceSampler, first: Samples) -> None:
        mean = standardised(*first)
        rigidity = 1 / (1 + (sampler.mobility_mm / np.float32(_RIGID_MM)) ** 2)
        variance, inliers = np.full_like(mean, _FIRST_VARIANCE), np.ones_like(mean)
        self._pixels = _Pixels(mean, variance, first.seen.copy(), rigidity, inliers)

    def align(self, patch: GreyPatch, camera: Camera, estimate: Estimate, skin: Skin) -> Alignment:
        """Move `estimate`, in place, until the rectified face best matches the model."""
        found = _align(patch, camera.intrinsics, estimate, skin, self._pixels)
        return Alignment(Samples(*found[:2]), *found[2:])

    def learn(self, alignment: Alignment, rate: float, *, verified: bool) -> None:
        """Blend in an aligned face. Outliers count only when the face has been `verified`."""
        _learn(self._pixels, alignment.residuals, alignment.samples.seen, verified, rate)

    def carry_over(self, before: Alignment, samples: Samples) -> Alignment:
        """Follow a correction of the pose, so that the next alignment does not undo it.

        The mean takes on the difference that the correction made to this frame's rectified face,
        and so keeps what it has averaged.
        """
        residuals, _, _ = _compare(*samples, self._pixels)
        kept = before.residuals * (samples.seen > 0)
        self._pixels.mean[:] += kept - residuals
        return Alignment(samples, kept, before.mismatch)


@kernel
def _align(
    patch: GreyPatch, intrinsics: Floats, estimate: Estimate, skin: Skin, pixels: _Pixels
) -> tuple[Floats, Floats, Floats, float]:
    prior = _near(estimate.coefficients)
    unknowns = POSE_UNKNOWNS + len(skin.action_mm)
    steps, may_shift = 0, True
    while True:
        levels, seen, per_mm, turned_mm, cells = sample(patch, intrinsics, estimate, skin)
        residuals, weights, mismatch = _compare(levels, seen, pixels)
        # Gradients see only a few millimetres; a quick head has gone further.
        if may_shift and mismatch > _SEARCH_ABOVE_MISMATCH:
            may_shift = False
            cols, rows = _best_shift(patch.levels, cells, seen, pixels)
            if cols or rows:
                _shift(estimate.position_mm, cols * patch.step_px, rows * patch.step_px, intrinsics)
                continue
        if steps == _MAX_STEPS:
            break
        steps, may_shift = steps + 1, False
        system = np.zeros((unknowns + 1, unknowns))
        derivatives = jacobian(estimate, turned_mm, skin.action_mm, per_mm)
        accumulate(system, derivatives, weights[1], weights[0])
        if not take_step(estimate, system, prior) > _CONVERGED_MM:
            # After so small a step the derivatives tell what the face would look like.
            for a in range(unknowns):
                amount = np.float32(system[unknowns, a])
                for i in range(len(levels)):
                    levels[i] += amount * derivatives[a, i]
            residuals, weights, mismatch = _compare(levels, seen, pixels)
            break
    return levels, seen, residuals, mismatch


@kernel
def _near(actions: Floats) -> Prior:
    count = len(actions)
    precision, upper = np.zeros((count, count)), np.empty(count)
    for a in range(count):
        precision[a, a], upper[a] = _ACTION_CHANGE_SIGMA**-2, MAX_ACTION
    return Prior(actions.copy(), precision, np.zeros(count), upper)


@kernel
def _shift(position_mm: Floats, right_px: float, down_px: float, intrinsics: Floats) -> None:
    place = np.empty((2, 1))
    place[0, 0], place[1, 0] = position_mm[0] / position_mm[2], position_mm[1] / position_mm[2]
    plane_to_pixels(place, intrinsics)
    place[0, 0], place[1, 0] = place[0, 0] + right_px, place[1, 0] + down_px
    pixels_to_plane(place, intrinsics)
    position_mm[0], position_mm[1] = place[0, 0] * position_mm[2], place[1, 0] * position_mm[2]


@kernel
def standardised(levels: Floats, seen: Floats) -> Floats:
    """The levels with zero mean and unit contrast over what was seen, and zero elsewhere."""
    total, level_sum, squares = np.float32(1e-6), np.float32(0), np.float32(0)
    for i in range(len(levels)):
        total += seen[i]
        level_sum += seen[i] * levels[i]
        squares += seen[i] * levels[i] * levels[i]
    centre = level_sum / total
    gain = np.float32(1 / math.sqrt(abs(squares / total - centre * centre) + 1))
    standard = np.empty(len(levels), np.float32)
    for i in range(len(levels)):
        standard[i] = gain * (levels[i] - centre) if seen[i] > 0 else np.float32(0)
    return standard


@kernel
def _compare(levels: Floats, seen: Floats, pixels: _Pixels) -> tuple[Floats, Floats, float]:
    """Residuals; (2, N) robust weights and the residuals as grey levels; and the mismatch.

    It updates `pixels.inliers`.
    """
    mean, variance, known, rigidity, inliers = pixels
    count = len(levels)
    total = np.float32(1e-6)
    level_sum = level_squares = mean_sum = mean_squares = np.float32(0)
    for i in range(count):
        weight = seen[i] * known[i] * (inliers[i] + np.float32(0.02))
        total += weight
        level_sum += weight * levels[i]
        level_squares += weight * levels[i] * levels[i]
        mean_sum += weight * mean[i]
        mean_squares += weight * mean[i] * mean[i]
    level_centre, mean_centre = level_sum / total, mean_sum / total
    level_spread = level_squares / total - level_centre * level_centre + np.float32(1)
    gain = np.float32(
        math.sqrt(abs(mean_squares / total - mean_centre * mean_centre) / level_spread) + 1e-6
    )

    residuals, weights = np.empty(count, np.float32), np.empty((2, count), np.float32)
    squares, in_view = np.float32(0), np.float32(0)
    for i in range(count):
        residual = mean[i] - mean_centre - gain * (levels[i] - level_centre)
        residuals[i] = residual if seen[i] > 0 else np.float32(0)
        squares += seen[i] * known[i] * residual * residual
        in_view += seen[i] * known[i]
        excess = residual * residual / (np.float32(_OUTLIER_SIGMAS**2) * variance[i])
        inliers[i] = np.float32(1) / (np.float32(1) + excess)
        weights[0, i] = seen[i] * known[i] * inliers[i] * rigidity[i] * gain * gain / variance[i]
        weights[1, i] = residual / gain
    # A few pixels match anything.
    mismatch = float(squares / in_view) if in_view > 0.1 * count else 2.0
    return residuals, weights, mismatch


@kernel
def _learn(pixels: _Pixels, residuals: Floats, seen: Floats, verified: bool, rate: float) -> None:
    mean, variance, known, _, inliers = pixels
    for i in range(len(mean)):
        if seen[i] > 0:
            # Skin that has just come into view is taken as it is.
            fresh = max(seen[i] - known[i], 0.0) / seen[i]
            mean[i] -= max(rate if verified else rate * inliers[i], fresh) * residuals[i]
            square = min(residuals[i] * residuals[i], _OUTLIER_SIGMAS**2 * variance[i])
            variance[i] += rate / 2 * (1 - fresh) * (square + _MIN_VARIANCE - variance[i])
        known[i] = seen[i]


@kernel
def _best_shift(patch: Floats, cells: Floats, seen: Floats, pixels: _Pixels) -> tuple[int, int]:
    """The whole-cell shift at which a sparse sample of the face correlates best with the mean."""
    (height, width), mean = patch.shape, pixels.mean
    best, best_cols, best_rows = -2.0, 0, 0
    for rows in range(-8, 9, 2):
        for cols in range(-8, 9, 2):
            n, a, b, aa, ab, bb = 1e-6, 0.0, 0.0, 0.0, 0.0, 0.0
            for i in range(0, len(mean), 1 + len(mean) // 200):
                if seen[i] * pixels.known[i] > 0.5:
                    col = min(max(int(cells[0, i] + 0.5) + cols, 0), width - 1)
                    level = patch[min(max(int(cells[1, i] + 0.5) + rows, 0), height - 1), col]
                    n, a, b = n + 1, a + level, b + mean[i]
                    aa, ab, bb = aa + level * level, ab + level * mean[i], bb + mean[i] * mean[i]
            score = (ab - a * b / n) / math.sqrt((aa - a * a / n) * (bb - b * b / n) + 1e-3)
            score -= 0.002 * (abs(rows) + abs(cols))
            if score > best:
                best, best_cols, best_rows = score, cols, rows
    return best_cols, best_rows
