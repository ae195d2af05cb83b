"""How the landmark network errs, by the side from which it sees a head.

Outline points slide, hidden points are guesses, and depth is only roughly to scale. Each point's
bias and log noise are polynomials in the view; `tools/calibrate_landmarks.py` fits them.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sellion.compiled import kernel
from sellion.fitting.optimiser import Estimate
from sellion.geometry.arrays import Floats, Ints

SHIPPED_PATH = Path(__file__).parent / "data" / "network_errors.npz"

_POWERS = ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (0, 3), (4, 0))
_MAX_YAW_RAD = math.radians(65)
_MAX_PITCH_RAD = math.radians(35)


@kernel
def sight_in_head(estimate: Estimate) -> Floats:
    """The unit vector from the camera to the head, in the head's axes."""
    position, sight = estimate.position_mm, np.zeros(3)
    distance = math.sqrt(position[0] ** 2 + position[1] ** 2 + position[2] ** 2)
    for axis in range(3):
        for k in range(3):
            sight[axis] += position[k] * estimate.camera_from_head[k, axis] / distance
    return sight


def view_terms(estimate: Estimate) -> Floats:
    """The polynomials' terms, held constant past the views that they were fitted on."""
    x, y, z = sight_in_head(estimate).tolist()
    yaw = min(max(math.atan2(-x, z), -_MAX_YAW_RAD), _MAX_YAW_RAD)
    pitch = min(max(math.atan2(-y, math.hypot(x, z)), -_MAX_PITCH_RAD), _MAX_PITCH_RAD)
    return np.array([yaw**i * pitch**j for i, j in _POWERS], np.float32)


@dataclass(frozen=True, eq=False)
class NetworkErrors:
    landmarks: Ints
    """The N of the 468 that the fit uses; the others add time and no information."""
    depth_scale: float
    """Takes the network's depth to the scale of its x and y."""
    bias_mm: Floats
    """(terms, 3, N) in the head frame."""
    log_sigma_mm: Floats
    """(terms, 3, N) along the picture's x and y, and depth."""
    action_bias_mm: Floats
    """(A, 3, N): how much further than the skin its points move at full action."""
    quirks_mm: Floats
    """(Q, 3, N), each one deviation long: how faces at rest differ in ways that the mesh lacks.

    Without them, narrow eyes would be half a blink and high brows would be raised.
    """
    lid_gaps: Floats
    """(2, 468) weights that give the gap of the left and the right lids, over the usual in mm."""
    usual_mm: Floats
    """(3, N) from the survey's mean face to the average one in portraits."""

    def at(self, estimate: Estimate) -> tuple[Floats, Floats]:
        """Bias and noise in mm, each (3, N)."""
        terms = view_terms(estimate)
        bias_mm = terms @ self.bias_mm.reshape(len(terms), -1)
        sigma_mm = np.exp(terms @ self.log_sigma_mm.reshape(len(terms), -1))
        return bias_mm.reshape(3, -1), sigma_mm.reshape(3, -1)

    @staticmethod
    @cache
    def shipped() -> "NetworkErrors":
        with np.load(SHIPPED_PATH) as arrays:
            return NetworkErrors(**{**arrays, "depth_scale": float(arrays["depth_scale"])})
