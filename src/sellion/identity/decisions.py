"""Open-set decisions: how high a score must be before it earns a name."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sellion.errors import InputError
from sellion.identity.index import Index, Match
from sellion.identity.recognisers import Calibration

DEFAULT_FAR = 0.001


def check_far(far: float) -> None:
    if not 0 < far <= 1:
        raise InputError(f"the false accept rate (far) is above 0 and at most 1, not {far}")


def baseline(calibration: Calibration) -> float:
    """About what strangers score: 0 for most recognisers, but over 0.8 for dlib's."""
    return max(calibration.threshold(0.5), 0)


def threshold(calibration: Calibration, far: float, index: Index) -> float:
    """The score that a stranger reaches with any template of `index`, at most at the rate `far`.

    Every template is one more chance, so they share the rate. Past the number of people on
    which the calibration was checked, its tail is a guess, and the rate falls that much again.
    """
    if far == 1:
        return calibration.threshold(1)
    unchecked = max(len(index.people) / calibration.people, 1)
    return calibration.threshold(max(far / max(len(index), 1) / unchecked, 1e-300))


def clears(
    match: Match, least: float, calibration: Calibration, index: Index, scores: NDArray[np.float32]
) -> bool:
    """Whether a match reaches `least`, raised for a face that scores high with everyone."""
    if match.score < least or least == -math.inf:
        return match.score >= least
    others = scores[index.names != match.name]
    crowd_score = float(others.mean()) if len(others) else 0.0
    return match.score >= least + calibration.lift(crowd_score, len(index.people) - 1)


def one_face_each(claims: Sequence[Match | None]) -> list[str | None]:
    """Give each name to the face with the best claim to it; of equals, the first."""
    names: list[str | None] = [None] * len(claims)
    ranked = sorted((-claim.score, i, claim.name) for i, claim in enumerate(claims) if claim)
    for _, i, name in ranked:
        if name not in names:
            names[i] = name
    return names
