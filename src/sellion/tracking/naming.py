"""Names for the faces of photos and of tracks. docs/gallery.md explains the rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sellion.identity.changes import ChangeWatch
from sellion.identity.decisions import DEFAULT_FAR, baseline, check_far, one_face_each, threshold
from sellion.identity.evidence import Evidence, aspect_of
from sellion.identity.gallery import AbstractGallery, Roster
from sellion.identity.index import Mask, Match
from sellion.identity.recognisers import Calibration, Template
from sellion.labels import distance_for_hit_rate
from sellion.tracking.result import Face

_SOONEST_LOOK_S = 0.15
_LATEST_LOOK_S = 3.0
_LOOKS_PER_ASPECT = 2
_REMEMBER_LOST_S = 5.0  # longer than the tracker keeps an id
_CROSSING_OVERLAP, _AFTER_CROSSING_S = 0.08, 0.3
# How often another person may pass for the one that a track has been showing.
_ROUTINE_SLIP_RATE, _SUSPECT_SLIP_RATE = 3e-3, 1e-5
_KEEP_NAME_RATE = 0.02
# How far a rival must lead to take a name or a face, as a share of the way from 1 to the baseline.
_HOLDER_BONUS = 0.1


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
        matches: list[Match | None] = []
        claims: list[Match | None] = []
        for face in faces:
            roster = self._gallery.roster(face.head_model)
            index, among, match = roster.index, self._shortlist(roster, face), None
            if len(index) and (among is None or among.any()):
                match = index.best(index.scores(roster.recogniser.template(face)), among)
            least = threshold(roster.calibration, self._far, index)
            matches.append(match)
            claims.append(match if match and match.score >= least else None)
        return tuple(
            replace(face, name=name, match_score=match and match.score)
            for face, name, match in zip(faces, self._settle(claims), matches, strict=True)
        )

    def name_frame(self, faces: Sequence[Face], time_s: float) -> tuple[Face, ...]:
        """Name the faces of a stream's next frame. Call it for frames without a face too."""
        cases = [self._follow(face, faces, time_s) for face in faces]
        present = {face.id for face in faces}
        if present != self._present:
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

    def _settle(self, claims: Sequence[Match | None]) -> list[str | None]:
        if self._far == 1:
            return [claim and claim.name for claim in claims]
        return one_face_each(claims)

    def _shortlist(self, roster: Roster, face: Face) -> Mask | None:
        if self._label_distance == math.inf:
            return None
        return roster.index.near(face.label, self._label_distance)

    def _follow(self, face: Face, faces: Sequence[Face], time_s: float) -> "_Case":
        case = self._cases.get(face.id)
        if case is None:
            case = self._cases[face.id] = _Case(face)
        elif face.id not in self._present:
            case.start_again()
        case.seen_s = time_s
        if any(o is not face and o.box.overlap(face.box) > _CROSSING_OVERLAP for o in faces):
            case.crossing_until_s = time_s + _AFTER_CROSSING_S
        case.is_suspect |= case.changes.has_jumped(face.picture) or time_s < case.crossing_until_s
        # A face without a name has none to pass on, so its doubts can wait for the next look.
        is_urgent = case.is_named and (case.is_suspect or case.changes.has_drifted)
        if (is_due := case.is_due(face, time_s)) or is_urgent:
            self._look(case, face, is_due)
        return case

    def _look(self, case: "_Case", face: Face, is_due: bool) -> None:
        roster = self._gallery.roster(face.head_model)
        if roster.revision != case.revision:  # someone was forgotten, or the recogniser changed
            case.revision = roster.revision
            case.start_again()
        among = self._shortlist(roster, face)
        if not len(roster.index) or not (case.is_named or among is None or among.any()):
            case.start_again()
            case.looked_s = case.seen_s
            return
        template = roster.recogniser.template(face)
        case.check(template, roster.calibration)
        if is_due or not case.evidence.looks_from(aspect_of(face)):
            case.add(face, template)
            case.decide(roster, self._far, among)


class _Case:
    """What is known of the person under one track id."""

    def __init__(self, face: Face) -> None:
        self.changes = ChangeWatch(face.picture)
        self.evidence = Evidence()
        self.revision = -1
        self.seen_s = self.looked_s = self.crossing_until_s = -math.inf
        self.match: Match | None = None
        self.is_named = self.shows_name = self.is_suspect = False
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

    def check(self, template: Template, calibration: Calibration) -> None:
        """Start again unless this look shows the same person as those before it."""
        least = calibration.threshold(_SUSPECT_SLIP_RATE if self.is_suspect else _ROUTINE_SLIP_RATE)
        if self.evidence.looks and self.evidence.likeness(template, baseline(calibration)) >= least:
            self.changes.mark()
        else:
            self.start_again()
        self.is_suspect = False

    def is_due(self, face: Face, time_s: float) -> bool:
        """Looks thin out as they add less, and come sooner from a side that is new."""
        waited_s, looks = time_s - self.looked_s, self.evidence.looks
        pace_s = _SOONEST_LOOK_S * 1.6 ** min(looks, 10) * (4 if self.is_named else 1)
        if waited_s >= min(pace_s, _LATEST_LOOK_S):
            return True
        if min(waited_s, time_s - self._aspect_checked_s) < _SOONEST_LOOK_S or self.is_named:
            return False
        self._aspect_checked_s = time_s
        return self.evidence.looks_from(aspect_of(face)) < _LOOKS_PER_ASPECT

    def add(self, face: Face, template: Template) -> None:
        self.evidence.add(face, template)
        self.looked_s = self.seen_s

    def decide(self, roster: Roster, far: float, among: Mask | None) -> None:
        index, calibration = roster.index, roster.calibration
        scores = self.evidence.scores(index, baseline(calibration))
        self._bonus = _HOLDER_BONUS * (1 - baseline(calibration)) * (far < 1)
        held = self.match.name if self.match and self.is_named else None
        self.match = index.best(scores, among)
        share = _share(far, self._attempt, self.evidence.looks)
        least = threshold(calibration, share, index)
        self.is_named = self.match is not None and self.match.score >= least
        if name := held or self._earlier_name:
            # One person is in question now, not the whole gallery.
            theirs = index.names == name
            own = index.best(scores, theirs)
            rate = max(_KEEP_NAME_RATE, far) if held else share
            rival = self.match.score - self._bonus if self.match else -math.inf
            if own and own.score >= max(calibration.threshold(rate / theirs.sum()), rival):
                self.match, self.is_named = own, True
        self.shows_name &= bool(self.match and self.match.name == held)


def _share(far: float, attempt: int, looks: int) -> float:
    """The part of a track's rate that one decision may spend. All the parts sum to `far`.

    A running mean moves about as much from look n to 2n as from look 1 to 2, so each doubling
    counts as one new chance, and so does each fresh start.
    """
    if far == 1:
        return 1
    doublings = looks.bit_length()
    return far / (doublings * (doublings + 1)) / (attempt * (attempt + 1))
