"""The online appearance model, and the search for the pose and actions that match it.

Each pixel of the rectified face has a running mean and variance, in units of the face's own
contrast so that a change of exposure is no change at all.
"""

import math
from typing import NamedTuple

import numpy as np

from sellion.appearance.sampler import FaceSampler, Samples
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


class OnlineAppearance:
    """How one tracked face has looked lately."""

    def __init__(self, sampler: FaceSampler, rest_mm: Floats, first: Samples) -> None:
        self.sampler, self.rest_mm = sampler, rest_mm
        self.mean = standardised(first.levels, first.seen)
        self._variance = np.full_like(self.mean, _FIRST_VARIANCE)
        self._known = first.seen.copy()  # how far each pixel's mean can be trusted
        self._inliers = np.ones_like(self.mean)
        # The actions only roughly model an expression, and the rest must not turn the head.
        self._rigidity = 1 / (1 + (sampler.mobility_mm / np.float32(_RIGID_MM)) ** 2)
        actions = len(sampler.surface.action_mm)
        precision = np.eye(actions) / _ACTION_CHANGE_SIGMA**2
        self._prior = Prior(
            np.zeros(actions), precision, np.zeros(actions), np.full(actions, MAX_ACTION)
        )

    def align(self, patch: GreyPatch, camera: Camera, estimate: Estimate) -> Alignment:
        """Move `estimate`, in place, until the rectified face best matches the model."""
        basis_mm = self.sampler.surface.action_mm
        unknowns = POSE_UNKNOWNS + len(basis_mm)
        self._prior.mean[:] = estimate.coefficients
        samples = self.sampler.sample(patch, camera, estimate, self.rest_mm)
        residuals, weights, gain, mismatch = self._compare(samples)
        if mismatch > _SEARCH_ABOVE_MISMATCH:
            # Gradients see only a few millimetres; a quick head has gone further.
            known = samples.seen * self._known
            cols, rows = _best_shift(patch.levels, samples.cells, known, self.mean)
            if cols or rows:
                at_px = camera.project_px(estimate.position_mm[None])
                on_plane = camera.to_plane(at_px + np.multiply(patch.step_px, (cols, rows)))
                estimate.position_mm[:2] = on_plane[0] * estimate.position_mm[2]
                samples = self.sampler.sample(patch, camera, estimate, self.rest_mm)
                residuals, weights, gain, mismatch = self._compare(samples)
        for _ in range(_MAX_STEPS):
            system = np.zeros((unknowns + 1, unknowns))
            derivatives = jacobian(estimate, samples.turned_mm, basis_mm, samples.per_mm)
            accumulate(system, derivatives, residuals / gain, weights)
            moved_mm = take_step(estimate, system, self._prior)
            if not moved_mm > _CONVERGED_MM:
                # After so small a step the derivatives tell what the face would look like.
                samples.levels[:] += system[-1].astype(np.float32) @ derivatives
                residuals, _, _, mismatch = self._compare(samples)
                break
            samples = self.sampler.sample(patch, camera, estimate, self.rest_mm)
            residuals, weights, gain, mismatch = self._compare(samples)
        return Alignment(samples, residuals, mismatch)

    def learn(self, alignment: Alignment, rate: float, *, verified: bool) -> None:
        """Blend in an aligned face. Outliers count only when the face has been `verified`."""
        trust = np.ones_like(self._inliers) if verified else self._inliers
        _learn(
            self.mean,
            self._variance,
            self._known,
            alignment.residuals,
            alignment.samples.seen,
            trust,
            rate,
        )

    def carry_over(self, before: Alignment, samples: Samples) -> Alignment:
        """Follow a correction of the pose, so that the next alignment does not undo it.

        The mean takes on the difference that the correction made to this frame's rectified face,
        and so keeps what it has averaged.
        """
        residuals, _, _, _ = self._compare(samples)
        kept = before.residuals * (samples.seen > 0)
        self.mean += kept - residuals
        return Alignment(samples, kept, before.mismatch)

    def _compare(self, samples: Samples) -> tuple[Floats, Floats, float, float]:
        return _compare(
            samples.levels,
            samples.seen,
            self._known,
            self.mean,
            self._variance,
            self._rigidity,
            self._inliers,
        )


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
def _compare(
    levels: Floats,
    seen: Floats,
    known: Floats,
    mean: Floats,
    variance: Floats,
    rigidity: Floats,
    inliers: Floats,
) -> tuple[Floats, Floats, float, float]:
    """Residuals, robust weights for the levels, the gain applied to the levels, and the mismatch.

    `inliers` keeps an occluder out of the brightness match, and is updated in place.
    """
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

    residuals, weights = np.empty(count, np.float32), np.empty(count, np.float32)
    squares, in_view = np.float32(0), np.float32(0)
    for i in range(count):
        residual = mean[i] - mean_centre - gain * (levels[i] - level_centre)
        residuals[i] = residual if seen[i] > 0 else np.float32(0)
        squares += seen[i] * known[i] * residual * residual
        in_view += seen[i] * known[i]
        excess = residual * residual / (np.float32(_OUTLIER_SIGMAS**2) * variance[i])
        inliers[i] = np.float32(1) / (np.float32(1) + excess)
        weights[i] = seen[i] * known[i] * inliers[i] * rigidity[i] * gain * gain / variance[i]
    # A few pixels match anything.
    mismatch = float(squares / in_view) if in_view > 0.1 * count else 2.0
    return residuals, weights, float(gain), mismatch


@kernel
def _learn(
    mean: Floats,
    variance: Floats,
    known: Floats,
    residuals: Floats,
    seen: Floats,
    trust: Floats,
    rate: float,
) -> None:
    for i in range(len(mean)):
        if seen[i] > 0:
            # Skin that has just come into view is taken as it is.
            fresh = max(seen[i] - known[i], 0.0) / seen[i]
            mean[i] -= max(rate * trust[i], fresh) * residuals[i]
            square = min(residuals[i] * residuals[i], _OUTLIER_SIGMAS**2 * variance[i])
            variance[i] += rate / 2 * (1 - fresh) * (square + _MIN_VARIANCE - variance[i])
        known[i] = seen[i]


@kernel
def _best_shift(patch: Floats, cells: Floats, weights: Floats, mean: Floats) -> tuple[int, int]:
    """The whole-cell shift at which a sparse sample of the face correlates best with the mean."""
    height, width = patch.shape
    best, best_cols, best_rows = -2.0, 0, 0
    for rows in range(-8, 9, 2):
        for cols in range(-8, 9, 2):
            n, a, b, aa, ab, bb = 1e-6, 0.0, 0.0, 0.0, 0.0, 0.0
            for i in range(0, len(mean), 1 + len(mean) // 200):
                if weights[i] > 0.5:
                    col = min(max(int(cells[0, i] + 0.5) + cols, 0), width - 1)
                    level = patch[min(max(int(cells[1, i] + 0.5) + rows, 0), height - 1), col]
                    n, a, b = n + 1, a + level, b + mean[i]
                    aa, ab, bb = aa + level * level, ab + level * mean[i], bb + mean[i] * mean[i]
            score = (ab - a * b / n) / math.sqrt((aa - a * a / n) * (bb - b * b / n) + 1e-3)
            score -= 0.002 * (abs(rows) + abs(cols))
            if score > best:
                best, best_cols, best_rows = score, cols, rows
    return best_cols, best_rows
