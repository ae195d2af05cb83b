"""One face over time: followed by appearance, and corrected on key frames."""

import math

import numpy as np

from sellion.appearance import FaceSampler
from sellion.appearance.online import standardised
from sellion.fitting import Estimate
from sellion.fitting.network_errors import sight_in_head
from sellion.fitting.optimiser import move, twist_between
from sellion.geometry.arrays import Floats
from sellion.tracking.acquaintance import Acquaintance
from sellion.tracking.drift import Drift
from sellion.tracking.finder import FaceFinder, Outline, Sighting
from sellion.tracking.follower import Follower, View
from sellion.tracking.result import Face

KEY_INTERVAL_S = 0.33

_KEY_TURN_RAD = math.radians(8)
_KEY_MISMATCH = 0.10
_KEY_ACTION_CHANGE = 0.3
_KEY_EYE_CHANGE = 0.06
_KEY_EYE_OVER_FACE = 2.5
_FAILED_MISMATCH = 0.35
_COAST_MISMATCH = 0.12
_COAST_S = 0.4
_EASING_S = 0.08


class Track:
    def __init__(
        self, face_id: int, finder: FaceFinder, sampler: FaceSampler, view: View, first: Sighting
    ) -> None:
        self.id = face_id
        self._finder, self._sampler = finder, sampler
        self._acquaintance = Acquaintance(finder.fitter, view, first)
        self.restart(view, first)

    @property
    def shape(self) -> Floats:
        return self._acquaintance.person.shape

    def as_face(self, view: View) -> Face:
        return self._acquaintance.as_face(view, self.id, self.confidence, self.outline)

    def restart(self, view: View, sighting: Sighting) -> None:
        """Take the network's word for everything, as after an occlusion."""
        self._follower = Follower(self._sampler, view, sighting.fit.estimate, self.shape)
        self._drift = Drift()
        self._unshown = np.zeros(6)
        self._mark_key(view, sighting)
        self._show(view)

    def advance(self, view: View, every_frame: bool) -> bool:
        """Move on to the next frame; False if the face is not there."""
        follower = self._follower
        self._unshown *= math.exp((self.seen_s - view.time_s) / _EASING_S)
        follower.follow(view)
        mismatch = follower.alignment.mismatch
        if not (every_frame or self._needs_key(view)):
            follower.learn(verified=False)
        elif sighting := self._look(view):
            if mismatch > _FAILED_MISMATCH:
                self.restart(view, sighting)
                return True
            self._correct(view, sighting)
        # Without the network's word nothing is learned, so a hand cannot become the face.
        elif mismatch > _COAST_MISMATCH or view.time_s - self._key_s > KEY_INTERVAL_S + _COAST_S:
            return False
        self._show(view)
        return True

    def _needs_key(self, view: View) -> bool:
        follower = self._follower
        return (
            view.time_s - self._key_s >= KEY_INTERVAL_S
            or follower.alignment.mismatch > _KEY_MISMATCH
            or self._turn_rad() > _KEY_TURN_RAD
            or np.abs(follower.estimate.coefficients - self._key_actions).max() > _KEY_ACTION_CHANGE
            or self._eyes_changed()
        )

    def _turn_rad(self) -> float:
        """How far the head has turned since the key frame; a roll shows the same side."""
        return math.dist(sight_in_head(self._follower.estimate), self._key_sight)

    def _eyes_changed(self) -> bool:
        """Lids span a few pixels of the rectified face, so a blink is left to the network."""
        samples = self._follower.alignment.samples
        seen = samples.seen * self._key_seen
        change = seen * (standardised(samples) - self._key_levels) ** 2
        in_eyes = (self._sampler.eyes @ change / (self._sampler.eyes @ seen + 4)).max()
        in_face = change.sum() / (seen.sum() + 1)
        return bool(in_eyes > max(_KEY_EYE_CHANGE, _KEY_EYE_OVER_FACE * in_face))

    def _look(self, view: View) -> Sighting | None:
        followed = self._follower.alignment.mismatch <= _FAILED_MISMATCH
        outline = self._outline(view, self._follower.estimate) if followed else self.outline
        person = self._acquaintance.person
        return self._finder.look(view.picture, view.camera, outline.crop, person, passes=2)

    def _correct(self, view: View, sighting: Sighting) -> None:
        follower = self._follower
        error = twist_between(follower.estimate, sighting.fit.estimate)
        elapsed_s, mismatch = view.time_s - self._key_s, follower.alignment.mismatch
        twist = self._drift.gain(elapsed_s, self._turn_rad(), mismatch, error) * error
        self._acquaintance.learn(view, sighting)
        follower.correct(view, twist, sighting.fit.estimate.coefficients, self.shape)
        follower.learn(verified=True)
        self._unshown += twist  # eased in over the next frames, so that there is no step
        self._mark_key(view, sighting)

    def _mark_key(self, view: View, sighting: Sighting) -> None:
        estimate, samples = self._follower.estimate, self._follower.alignment.samples
        self._key_s, self._key_confidence = view.time_s, sighting.confidence
        self._key_sight, self._key_actions = sight_in_head(estimate), estimate.coefficients.copy()
        self._key_levels, self._key_seen = standardised(samples), samples.seen
        self._rest_mm = self._finder.fitter.surface.rest_mm(self.shape)

    def _show(self, view: View) -> None:
        shown = self._follower.estimate.copy()
        move(shown, -0.66 * self._unshown)
        self.outline = self._outline(view, shown)
        self.confidence = self._key_confidence * max(1 - self._follower.alignment.mismatch, 0)
        self.seen_s = view.time_s

    def _outline(self, view: View, estimate: Estimate) -> Outline:
        return self._finder.outline(estimate, self._rest_mm, view.camera)
