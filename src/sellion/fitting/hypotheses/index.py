"""From candidates to hypotheses, the most voted first."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from sellion.fitting.hypotheses.candidates import Candidates
from sellion.fitting.hypotheses.forest import MIN_BASE_MM, Views, best_member, grow_forest, vote
from sellion.fitting.hypotheses.prototypes import GROUPS, Prototypes
from sellion.fitting.hypotheses.refine import HIDDEN_BELOW, NOISE_MM
from sellion.fitting.optimiser import Estimate
from sellion.fitting.sight import along_sight
from sellion.geometry.arrays import Floats, Ints

_MAX_VOTERS = 24  # more points of a dense scheme say the same again
_MAX_ANCHOR_PAIRS = 60
_KEPT_PER_ANCHORS = 2
_ORIGIN = np.zeros(3)
_TREES_KEPT = 12_000  # about 60 MB
_USUAL_DISTANCE_MM = 600.0
_BEST_BASE_MM = 90.0  # anchors that are further apart are seldom both in view


class Index:
    """The hypotheses of one head model for one scheme. A forest is grown when first needed."""

    def __init__(
        self, mean_mm: Floats, normals: Floats, spread_mm: Floats, prototypes: Prototypes
    ) -> None:
        """From T landmarks: (T, 3) places and normals, and how far shapes move each."""
        self._mean_mm, self._rotations = mean_mm.astype(float), prototypes.rotations()
        turned_mm = np.einsum("pab,tb->tap", self._rotations, mean_mm)
        xy_mm = turned_mm[:, :2] / (1 + turned_mm[:, 2:] / _USUAL_DISTANCE_MM)
        # Another distance shifts the landmarks that lie deep, such as the ears.
        reach_mm = 1.4 * np.hypot(spread_mm, NOISE_MM) + 0.05 * abs(mean_mm[:, 2])
        self._views = Views(
            np.array(xy_mm, np.float32, order="C"),
            -normals @ self._rotations[:, 2].T > HIDDEN_BELOW,
            reach_mm.astype(np.float32),
            prototypes.groups.astype(np.int64),
        )
        self._group_starts = np.searchsorted(prototypes.groups, range(GROUPS + 1)).tolist()
        self._forest = lru_cache(_TREES_KEPT // len(mean_mm))(partial(grow_forest, self._views))
        self._apart_mm = np.linalg.norm(mean_mm[:, None, :2] - mean_mm[:, :2], axis=2)
        self._voters = lru_cache(256)(self._spread_out)
        merits = np.minimum(self._apart_mm, _BEST_BASE_MM) / np.hypot.outer(reach_mm, reach_mm)
        merits *= np.linalg.norm(mean_mm[:, None] - mean_mm, axis=2) > MIN_BASE_MM
        self._merits = np.triu(merits)

    def hypotheses(self, seen: Candidates, counts: Ints) -> Iterator[Estimate]:
        """Poses to start from, by one pair of anchors after another."""
        voters: Ints = counts.nonzero()[0]
        if len(voters) > _MAX_VOTERS:
            voters = self._voters(voters.tobytes())
        for anchors in self._anchor_pairs(voters, counts):
            best = np.zeros((_KEPT_PER_ANCHORS, 4))
            vote(self._forest(*anchors), seen, voters, *anchors, best)
            for odds, i, j, group in sorted(best.tolist(), reverse=True):
                if odds > 1:
                    yield self._place(seen, voters, anchors, (int(i), int(j)), int(group))

    def _anchor_pairs(self, voters: Ints, counts: Ints) -> Iterator[tuple[int, int]]:
        """Precise and uncrowded pairs first, in turns, so that one wrong point spoils few."""
        doubt = counts[voters] ** -0.25
        merits = self._merits[voters][:, voters] * doubt * doubt[:, None]
        for _ in range(_MAX_ANCHOR_PAIRS):
            a, b = divmod(int(merits.argmax()), len(voters))
            if not merits[a, b]:
                return
            yield int(voters[a]), int(voters[b])
            merits[a, b] = 0
            for used in (a, b):
                merits[used] *= 0.7
                merits[:, used] *= 0.7

    def _spread_out(self, present: bytes) -> Ints:
        """Farthest-point sampling of the landmarks that a query has."""
        types = np.frombuffer(present, np.intp)
        picked = [types[self._mean_mm[types, 2].argmin()]]
        while len(picked) < _MAX_VOTERS:
            picked.append(types[self._apart_mm[picked][:, types].min(axis=0).argmax()])
        return np.unique(picked)

    def _place(
        self,
        seen: Candidates,
        voters: Ints,
        anchors: tuple[int, int],
        pair: tuple[int, int],
        group: int,
    ) -> Estimate:
        members = self._group_starts[group], self._group_starts[group + 1]
        prototype = best_member(self._views, members, seen, voters, anchors, pair)
        first, second = (complex(*seen.on_plane[:, k].tolist()) for k in pair)
        a_mm, b_mm = (complex(*self._views.xy_mm[t, :, prototype].tolist()) for t in anchors)
        per_mm = (second - first) / (b_mm - a_mm)
        sellion, turn = first - per_mm * a_mm, per_mm / abs(per_mm)
        roll = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
        rotation = roll @ self._rotations[prototype]
        return along_sight(rotation, _ORIGIN, (sellion.real, sellion.imag), 1 / abs(per_mm), 0)
