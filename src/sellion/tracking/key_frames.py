"""When a track needs the landmark network again."""

import math

from sellion.fitting.network_errors import sight_in_head
from sellion.tracking.follower import Follower

POOR_MISMATCH = 0.12

_FIRST_INTERVAL_S = 0.1  # a new track has had few looks to average
_USUAL_INTERVAL_S, _UNCHANGED_INTERVAL_S = 0.5, 1.5
_UNCHANGED_FACE = 0.04
_TURN_RAD = math.radians(12)
_ACTION_CHANGE = 0.35
_EYE_CHANGE, _EYE_OVER_FACE = 0.13, 5.0
_MOVING_LIDS, _OPEN_LIDS = 0.3, 0.15


class KeyFrame:
    """A track's state at its latest key frame."""

    def __init__(self, follower: Follower, time_s: float, before: "KeyFrame | None") -> None:
        self.time_s = time_s
        self.snapshot = follower.snapshot()
        self._sight = sight_in_head(follower.estimate)
        self._actions = follower.estimate.coefficients.tolist()
        self._interval_s: float = _FIRST_INTERVAL_S
        self._lids_are_moving = False
        if before:
            self._interval_s = min(1.5 * before._interval_s, _UNCHANGED_INTERVAL_S)
            now, then = sum(self._actions[-2:]) / 2, sum(before._actions[-2:]) / 2
            self._lids_are_moving = abs(now - then) > _MOVING_LIDS and now > _OPEN_LIDS

    def turn_rad(self, follower: Follower) -> float:
        """How far the head has turned since; a roll shows the same side, and does not count."""
        return math.dist(sight_in_head(follower.estimate), self._sight)

    def is_stale(self, follower: Follower, time_s: float) -> bool:
        actions = zip(follower.estimate.coefficients.tolist(), self._actions, strict=True)
        if (
            time_s - self.time_s >= self._interval_s
            or self._lids_are_moving
            or follower.alignment.mismatch > POOR_MISMATCH
            or self.turn_rad(follower) > _TURN_RAD
            or max(abs(now - then) for now, then in actions) > _ACTION_CHANGE
        ):
            return True
        in_eyes, in_face = self.snapshot.changes(follower.alignment.samples)
        if in_face > _UNCHANGED_FACE and time_s - self.time_s >= _USUAL_INTERVAL_S:
            return True
        # Lids span a few pixels of the rectified face, so a blink is left to the network.
        return in_eyes > max(_EYE_CHANGE, _EYE_OVER_FACE * in_face)
