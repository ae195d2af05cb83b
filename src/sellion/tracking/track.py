"""One face over time: followed by appearance, and corrected on key frames."""

import math

import numpy as np

from sellion.appearance import FaceSampler, Snapshot
from sellion.fitting import Estimate
from sellion.fitting.glance import crop_for
from sellion.fitting.optimiser import move, twist_between
from sellion.geometry import Box
from sellion.tracking.acquaintance import Acquaintance
from sellion.tracking.drift import Drift
from sellion.tracking.follower import Follower, View
from sellion.tracking.key_frames import POOR_MISMATCH, KeyFrame
from sellion.tracking.outline import Outline
from sellion.tracking.reader import PROFILE_DEG, FaceReader
from sellion.tracking.result import Face
from sellion.tracking.sighting import Sighting, turn_deg

# Below this the two pictures are of different faces; one face's own are seldom so unlike.
MIN_LIKENESS = 0.58

_HALF_HANDICAP = 0.22  # half a face, as shows beside an occluder, is alike by chance more often
_UNCHANGED_HALF, _OWN_HALF = 0.9, 0.45
_SWING_DEG = 20
_FAILED_MISMATCH = 0.3
_COAST_S = 0.3
_EASING_S, _EASED_SHARE = 0.08, 0.6
_CROSSING_OVERLAP = 0.03
_OWN_LOOK_S = 2.0
_HEAD_MARGIN = 0.45  # hair and ears, as a share of the face's height


class Track:
    def __init__(
        self, face_id: int, reader: FaceReader, sampler: FaceSampler, view: View, first: Sighting
    ) -> None:
        self.id = face_id
        self._reader, self._sampler = reader, sampler
        self._acquaintance = Acquaintance(reader.fitter, view, first)
        self.seen_s, self.outline = view.time_s, first.outline
        self._speed_px_per_s = (0.0, 0.0)
        self._missed_since_s = math.inf
        self.restart(view, first)
        self._own = self._key

    def as_face(self, view: View) -> Face:
        return self._acquaintance.as_face(view, self.id, self.confidence, self.outline)

    def restart(self, view: View, sighting: Sighting) -> None:
        """Take the network's word for everything, as after an occlusion."""
        self._follower = self._follower_at(view, sighting)
        self._drift = Drift(turn_deg(sighting.fit.estimate))
        self._unshown = np.zeros(6)
        self._mark_key(view, sighting, None)
        self._show(view)

    def advance(self, view: View, others: list[Box], every_frame: bool) -> bool:
        """Move on to the next frame, among `others`; False if this face is not there."""
        follower = self._follower
        follower.follow(view)
        mismatch = follower.alignment.mismatch
        self._drift.add(mismatch)
        self._unshown *= math.exp((self.seen_s - view.time_s) / _EASING_S)
        if not (every_frame or self._key.is_stale(follower, view.time_s)):
            follower.learn(verified=False)
        elif sighting := self._look(view):
            box = self.outline.box
            is_crossing = any(box.overlap(other) > _CROSSING_OVERLAP for other in others)
            # The network finds a face, but not whose: it may be the one passing in front.
            is_doubtful = is_crossing or mismatch > 2 * POOR_MISMATCH
            if is_doubtful and self.likeness(view, sighting) < MIN_LIKENESS:
                return False
            is_astray = sighting.is_sure and _has_swung(sighting.fit.estimate, follower.estimate)
            if mismatch > _FAILED_MISMATCH or is_astray:
                self.restart(view, sighting)
                return True
            self._correct(view, sighting)
            # A head that is about to pass in front must not become part of this one's look.
            is_clear = not any(is_beside(box, other) for other in others)
            if not is_doubtful and (is_clear or view.time_s - self._own.time_s > _OWN_LOOK_S):
                self._own = self._key
        # Without the network's word nothing is learned, so a hand cannot become the face.
        elif mismatch > POOR_MISMATCH or view.time_s - self._missed_since_s > _COAST_S:
            return False
        self._show(view)
        return True

    def is_replaced(self, view: View) -> bool:
        """Whether, from one frame to the next, another face has taken this one's place."""
        crop, person = self.outline.crop, self._acquaintance.person
        sighting = self._reader.look(view.picture, view.camera, crop, person, passes=2)
        if not sighting or not sighting.is_sure:
            return False
        trial = self._follower.copy()
        trial.follow(view)
        likeness = self._follower.snapshot().likeness(trial.snapshot())
        return likeness is not None and likeness[1] < _UNCHANGED_HALF

    def is_half_hidden(self, view: View, sighting: Sighting) -> bool:
        """Whether a sighted profile is really this face, where it was, with one side covered."""
        if not _has_swung(self.outline.estimate, sighting.fit.estimate):
            return False
        trial = self._follower.copy()
        trial.estimate = self.outline.estimate.copy()
        trial.follow(view)
        likeness = self._own.snapshot.likeness(trial.snapshot())
        return likeness is not None and likeness[1] > _OWN_HALF

    def likeness(self, view: View, sighting: Sighting) -> float:
        """How like this track's face the sighted one looks, up to 1."""
        return self._likeness_of(self._follower_at(view, sighting).snapshot())

    @property
    def own_likeness(self) -> float:
        """How like its own face the one that it is now on looks."""
        return self._likeness_of(self._follower.snapshot())

    def distance_to(self, box: Box, time_s: float) -> float:
        """From where a lost face may have got to, in face sizes; a change of size counts too."""
        last, waited_s = self.outline.box, time_s - self.seen_s
        gone_px = np.multiply(self._speed_px_per_s, waited_s)
        offset_px = np.subtract(box.centre_px, last.centre_px)
        # It may have stopped anywhere on its way.
        share = np.clip(offset_px @ gone_px / (gone_px @ gone_px + 1e-9), 0, 1)
        return math.hypot(*(offset_px - share * gone_px)) / last.h + 2 * abs(
            math.log(box.h / last.h)
        )

    def _likeness_of(self, snapshot: Snapshot) -> float:
        likeness = self._own.snapshot.likeness(snapshot)
        return MIN_LIKENESS if likeness is None else max(likeness[0], likeness[1] - _HALF_HANDICAP)

    def _follower_at(self, view: View, sighting: Sighting) -> Follower:
        shape = self._acquaintance.person.shape
        return Follower(self._sampler, view, sighting.fit.estimate, shape)

    def _look(self, view: View) -> Sighting | None:
        reader, (picture, camera, time_s) = self._reader, view
        is_followed = self._follower.alignment.mismatch <= _FAILED_MISMATCH
        start = self._follower.estimate if is_followed else None
        outline = self._outline(view, start) if start else self.outline
        is_turned = turn_deg(outline.estimate) > PROFILE_DEG
        crop = crop_for(outline.estimate, camera) if is_turned else outline.crop
        sighting = reader.look(picture, camera, crop, self._acquaintance.person, 2, start)
        if sighting and _has_swung(outline.estimate, sighting.fit.estimate):
            sighting = None  # no head turns that fast; something has come before the face
        self._missed_since_s = min(self._missed_since_s, time_s)
        return sighting

    def _correct(self, view: View, sighting: Sighting) -> None:
        follower, key = self._follower, self._key
        error = twist_between(follower.estimate, sighting.fit.estimate)
        twist = error * self._drift.gain(
            view.time_s - key.time_s,
            key.turn_rad(follower),
            error,
            min(turn_deg(follower.estimate), turn_deg(sighting.fit.estimate)),
        )
        self._acquaintance.learn(view, sighting)
        actions, shape = sighting.fit.estimate.coefficients, self._acquaintance.person.shape
        follower.correct(view, twist, actions, shape)
        follower.learn(verified=True)
        self._unshown += _EASED_SHARE * twist  # shown over the next frames, so there is no step
        self._mark_key(view, sighting, key)

    def _mark_key(self, view: View, sighting: Sighting, before: KeyFrame | None) -> None:
        self._key = KeyFrame(self._follower, view.time_s, before)
        self._key_confidence, self._missed_since_s = sighting.confidence, math.inf
        self._acquaintance.shows_actions = sighting.has_landmarks
        self._rest_mm = self._reader.fitter.surface.rest_mm(self._acquaintance.person.shape)

    def _show(self, view: View) -> None:
        shown = self._follower.estimate.copy()
        move(shown, -self._unshown)
        (last_x, last_y), elapsed_s = self.outline.box.centre_px, view.time_s - self.seen_s
        self.outline, self.seen_s = self._outline(view, shown), view.time_s
        self.confidence = self._key_confidence * max(1 - self._follower.alignment.mismatch, 0)
        if elapsed_s > 0:
            (x, y), (vx, vy) = self.outline.box.centre_px, self._speed_px_per_s
            vx, vy = (
                0.8 * vx + 0.2 * (x - last_x) / elapsed_s,
                0.8 * vy + 0.2 * (y - last_y) / elapsed_s,
            )
            self._speed_px_per_s = vx, vy

    def _outline(self, view: View, estimate: Estimate) -> Outline:
        return self._reader.outline(estimate, self._rest_mm, view.camera)


def _has_swung(before: Estimate, now: Estimate) -> bool:
    """Whether `now` is a profile, and much more of one than `before`."""
    return turn_deg(now) > max(PROFILE_DEG, turn_deg(before) + _SWING_DEG)


def is_beside(face: Box, other: Box) -> bool:
    """Whether the head of the other face may hide part of this one."""
    return face.intersection(other.grown(_HEAD_MARGIN * other.h)).area_px > 0
