"""Names for the faces of photos and of tracks. docs/gallery.md explains the rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sellion.errors import InputError
from sellion.identity.changes import ChangeWatch
from sellion.identity.decisions import (
    DEFAULT_FAR,
    baseline,
    check_far,
    clears,
    one_face_each,
    threshold,
)
from sellion.identity.evidence import Aspect, Evidence, aspect_of, is_side_on
from sellion.identity.gallery import AbstractGallery, Roster
from sellion.identity.index import Mask, Match
from sellion.identity.recognisers import Template
from sellion.labels import distance_for_hit_rate
from sellion.tracking.result import Face

_SOONEST_LOOK_S = 0.15
_LATEST_LOOK_S = 5.0
_ROSTER_AGE_S = 0.03  # by the clock: every frame of a camera, but not of a file
_LOOKS_PER_ASPECT = 2
_NEXT_FRAME_TURN_DEG = 10.0
_REMEMBER_LOST_S = 5.0  # longer than the tracker keeps an id
_CROSSING_OVERLAP, _AFTER_CROSSING_S = 0.08, 0.3
# How often another person may pass for the one that a track has been showing.
_NEW_SIDE_SLIP_RATE, _SAME_SIDE_SLIP_RATE = 3e-3, 1e-5
# These are shares of the way from a perfect score down to a stranger's.
_NEXT_FRAME_GAP = 0.33  # one person's next frame is within 0.2, another's beyond 0.4
_TURNED_FRAME_GAP = 0.42
_HOLDER_BONUS = 0.1  # by which a rival must lead to take a name or a face
_FIRST_ATTEMPT_PART, _CHANCES_PER_ATTEMPT = 0.75, 3
_KEEP_NAME_RATE = 0.02


class Namer:
    """Gives faces their `name` and `match_score`. Use one for each stream.

    Args:
        far: the rate at which a stranger's photo, or whole track, may be given any name.
        hit_rate: makes it a watch-list. A face is compared only with the people that its soft
            label does not rule out, which keeps the right one at this rate. A face for which no
            one is left never reaches the recogniser, and has no `match_score`.
    """

    def __init__(
        self, gallery: AbstractGallery, far: float = DEFAULT_FAR, hit_rate: float | None = None
    ) -> None:
        if not isinstance(gallery, AbstractGallery):
            raise InputError(f"the gallery must be a sellion.Gallery, not {type(gallery).__name__}")
        check_far(far)
        gallery.require_calibration()
        self._gallery, self._far = gallery, far
        self._label_distance = math.inf if hit_rate is None else distance_for_hit_rate(hit_rate)
        self.reset()

    def reset(self) -> None:
        """Forget every track."""
        self._cases: dict[int, _Case] = {}
        self._present: set[int] = set()

    def name_photo(self, faces: Sequence[Face]) -> tuple[Face, ...]:
        """Name the faces of one photo, each on its own evidence."""
        judged = [self._judge(face) for face in faces]
        names = self._settle([match if is_clear else None for match, is_clear in judged])
        return tuple(
            replace(face, name=name, match_score=match and match.score)
            for face, name, (match, _) in zip(faces, names, judged, strict=True)
        )

    def name_frame(self, faces: Sequence[Face], time_s: float) -> tuple[Face, ...]:
        """Name the faces of a stream's next frame. Call it for frames without a face too."""
        cases = []
        if faces:
            roster = self._gallery.roster(faces[0].head_model, _ROSTER_AGE_S)
            cases = [self._follow(face, faces, time_s, roster) for face in faces]
        present = {face.id for face in faces}
        if len(self._cases) > len(present):
            self._cases = {
                face_id: case
                for face_id, case in self._cases.items()
                if abs(time_s - case.seen_s) <= _REMEMBER_LOST_S
            }
        self._present = present
        names = self._settle([case.claim for case in cases])
        for case, name in zip(cases, names, strict=True):
            case.shows_name = name is not None
        return tuple(
            replace(face, name=name, match_score=case.match and case.match.score)
            for face, name, case in zip(faces, names, cases, strict=True)
        )

    def _judge(self, face: Face) -> tuple[Match | None, bool]:
        roster = self._gallery.roster(face.head_model)
        index, among = roster.index, self._shortlist(roster, face)
        if not (len(index) if among is None else among.any()):
            return None, False
        scores = index.scores(roster.recogniser.template(face))
        match, is_clear = _best(roster, scores, among, self._far)
        return match, is_clear and self._shows_enough(face)

    def _shows_enough(self, face: Face) -> bool:
        return self._far == 1 or not is_side_on(face)

    def _settle(self, claims: Sequence[Match | None]) -> list[str | None]:
        if self._far == 1:
            return [claim and claim.name for claim in claims]
        return one_face_each(claims)

    def _shortlist(self, roster: Roster, face: Face) -> Mask | None:
        if self._label_distance == math.inf:
            return None
        return roster.index.near(face.label, self._label_distance)

    def _follow(self, face: Face, faces: Sequence[Face], time_s: float, roster: Roster) -> "_Case":
        case = self._cases.get(face.id)
        if case is None:
            case = self._cases[face.id] = _Case(face, roster)
        elif face.id not in self._present or roster.revision != case.roster.revision:
            case.start_again()
        has_newcomers = roster.index is not case.roster.index
        case.seen_s, case.roster = time_s, roster
        if any(o is not face and o.box.overlap(face.box) > _CROSSING_OVERLAP for o in faces):
            case.crossing_until_s = time_s + _AFTER_CROSSING_S
        # A face without a name has none to pass on, so its doubts can wait for the next look.
        has_jumped = case.changes.has_jumped(face.picture)
        is_suspect = case.is_named and (has_jumped or time_s < case.crossing_until_s)
        is_due = has_newcomers or case.is_due(face, time_s)
        template = None
        if is_due or is_suspect or (case.is_named and case.changes.has_drifted):
            if self._shows_enough(face):
                template = self._look(case, face, is_due, is_suspect)
            elif is_suspect:
                case.start_again()
        case.last_face, case.last_template = face, template
        return case

    def _look(self, case: "_Case", face: Face, is_due: bool, is_suspect: bool) -> Template | None:
        roster = case.roster
        among = self._shortlist(roster, face)
        if not len(roster.index) or not (case.is_named or among is None or among.any()):
            case.start_again()
            case.looked_s = case.seen_s
            return None
        template, aspect = roster.recogniser.template(face), aspect_of(face)
        if case.agrees_with(template, aspect) and (not is_suspect or case.leads_to(face, template)):
            case.changes.mark()
        else:
            case.start_again()
        if is_due or not case.evidence.looks_from(aspect):
            case.add(face, template)
            case.decide(self._far, among)
        return template


class _Case:
    """What is known of the person under one track id."""

    def __init__(self, face: Face, roster: Roster) -> None:
        self.changes = ChangeWatch(face.picture)
        self.evidence = Evidence()
        self.roster = roster
        self.seen_s = self.looked_s = self.crossing_until_s = -math.inf
        self.match: Match | None = None
        self.is_named = self.shows_name = False
        self.last_face = face
        self.last_template: Template | None = None
        self._attempt, self._bonus = 1, 0.0
        self._earlier_name: str | None = None
        self._aspect_checked_s = -math.inf

    @property
    def claim(self) -> Match | None:
        if not (self.match and self.is_named):
            return None
        return Match(self.match.name, self.match.score + self._bonus * self.shows_name)

    def start_again(self) -> None:
        """This may be someone else now, so nothing that was seen counts any longer."""
        if self.match and self.is_named:
            self._earlier_name, self._attempt = self.match.name, 0
        self._attempt += self.evidence.looks > 0
        self.evidence, self.match, self.looked_s = Evidence(), None, -math.inf
        self.is_named = self.shows_name = False
        self.changes.clear_marks()

    def agrees_with(self, template: Template, aspect: Aspect) -> bool:
        """Whether a look shows the same person as the evidence does."""
        if not self.evidence.looks:
            return False
        calibration = self.roster.calibration
        rate = _SAME_SIDE_SLIP_RATE if self.evidence.looks_from(aspect) else _NEW_SIDE_SLIP_RATE
        return self.evidence.likeness(template, baseline(calibration)) >= calibration.threshold(
            rate
        )

    def leads_to(self, face: Face, template: Template) -> bool:
        """Whether a look is as like the frame before as only one person's next frame is."""
        calibration, last = self.roster.calibration, self.last_template
        if last is None:
            last = self.roster.recogniser.template(self.last_face)
        has_turned = face.pose.angle_to_deg(self.last_face.pose) > _NEXT_FRAME_TURN_DEG
        gap = (_TURNED_FRAME_GAP if has_turned else _NEXT_FRAME_GAP) * (1 - baseline(calibration))
        return float(last @ template) >= max(1 - gap, calibration.threshold(_SAME_SIDE_SLIP_RATE))

    def is_due(self, face: Face, time_s: float) -> bool:
        """Looks thin out as they add less, and come sooner from a side that is new."""
        waited_s, looks = time_s - self.looked_s, self.evidence.looks
        pace_s = _SOONEST_LOOK_S * 1.8 ** min(looks, 10) * (6 if self.is_named else 1)
        if waited_s >= min(pace_s, _LATEST_LOOK_S):
            return True
        if min(waited_s, time_s - self._aspect_checked_s) < _SOONEST_LOOK_S or self.is_named:
            return False
        self._aspect_checked_s = time_s
        return self.evidence.looks_from(aspect_of(face)) < _LOOKS_PER_ASPECT

    def add(self, face: Face, template: Template) -> None:
        self.evidence.add(face, template)
        self.looked_s = self.seen_s

    def decide(self, far: float, among: Mask | None) -> None:
        index, calibration = self.roster.index, self.roster.calibration
        scores = self.evidence.scores(index, baseline(calibration))
        self._bonus = _HOLDER_BONUS * (1 - baseline(calibration)) * (far < 1)
        held = self.match.name if self.match and self.is_named else None
        share = _share(far, self._attempt)
        self.match, self.is_named = _best(self.roster, scores, among, share)
        if name := held or self._earlier_name:
            # One person is in question now, not the whole gallery.
            theirs = index.names == name
            own = index.best(scores, theirs)
            rate = max(_KEEP_NAME_RATE, far) if held else share
            rival = self.match.score - self._bonus if self.match else -math.inf
            least = (
                calibration.threshold(rate / int(theirs.sum())) if own and far < 1 else -math.inf
            )
            if own and own.score >= rival and clears(own, least, calibration, index, scores):
                self.match, self.is_named = own, True
        self.shows_name &= bool(self.match and self.match.name == held)


def _best(
    roster: Roster, scores: NDArray[np.float32], among: Mask | None, far: float
) -> tuple[Match | None, bool]:
    """The nearest person, and whether that earns their name."""
    index, calibration = roster.index, roster.calibration
    match, least = index.best(scores, among), threshold(calibration, far, index)
    return match, match is not None and clears(match, least, calibration, index, scores)


def _share(far: float, attempt: int) -> float:
    """The rate for each decision on a track, such that all of them together keep to `far`.

    A running mean settles, so however long it runs it is worth only a few separate chances.
    A fresh start brings new ones, so the attempts get shrinking parts that sum to 1.
    """
    if far == 1:
        return 1
    part = _FIRST_ATTEMPT_PART
    if attempt > 1:
        part = (1 - _FIRST_ATTEMPT_PART) / ((attempt - 1) * attempt)
    return far * part / _CHANCES_PER_ATTEMPT
