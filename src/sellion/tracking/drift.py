"""How far a key frame should pull the appearance tracker's pose.

The tracker is smooth but drifts; the network is noisy but does not. This is a Kalman filter on
the drift, which grows with what makes a face look different: turning, and failing to match.
Variances are in units of the network's own.
"""

import math

from sellion.geometry.arrays import Floats

NETWORK_NOISE_RAD = math.radians(1.0)

_DOUBLING_DEG, _POWER = 30, 7
_PROFILE_VARIANCE = 150.0
_DRIFT_PER_S = 0.02
_DRIFT_PER_TURN = 0.05
_DRIFT_PER_MISMATCH = 45.0
_SURPRISING_SIGMAS = 3.0
_SURPRISING_SHIFT_MM = 4.0


class Drift:
    def __init__(self, turn_deg: float) -> None:
        self._variance = _network_variance(turn_deg)

    def add(self, mismatch: float) -> None:
        """Count one followed frame."""
        self._variance += (_DRIFT_PER_MISMATCH * mismatch) ** 2

    def gain(self, elapsed_s: float, turned_rad: float, error: Floats, turn_deg: float) -> float:
        """The share of `error`, the twist from the tracker's pose to the network's, to correct."""
        wx, wy, wz, dx, dy, _ = error.tolist()
        noise = _network_variance(turn_deg)
        surprise = max(
            math.hypot(wx, wy, wz) / (_SURPRISING_SIGMAS * NETWORK_NOISE_RAD),
            math.hypot(dx, dy) / _SURPRISING_SHIFT_MM,
        )
        variance = (
            self._variance
            + _DRIFT_PER_S * elapsed_s
            + (_DRIFT_PER_TURN * turned_rad / NETWORK_NOISE_RAD) ** 2
            + max(surprise - math.sqrt(noise), 0) ** 2
        )
        gain = variance / (variance + noise)
        self._variance = gain * noise
        return gain


def _network_variance(turn_deg: float) -> float:
    """1 from the front, and far more as the landmarks lag, until the pose network takes over."""
    return min(1 + (turn_deg / _DOUBLING_DEG) ** _POWER, _PROFILE_VARIANCE)
