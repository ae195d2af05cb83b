"""How high two different people score, and so which score may be called a match."""

import json
import math
from dataclasses import asdict, dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from sellion.errors import InputError

MIN_SCORES = 100

_NORMAL = NormalDist()
_TAIL_FROM = 0.1  # the share of the highest scores that the tail is fitted to
_FEWEST_ABOVE = 5
_MAX_SCORE = 1 - 1e-6


@dataclass(frozen=True)
class Calibration:
    """The upper tail of impostor scores: a normal one in Fisher's z, the artanh of the score.

    Attributes:
        centre: the tail's mean in z. It need not be the mean of all scores.
        spread: its standard deviation in z.
        people: the largest gallery on which its rates were checked.
    """

    centre: float
    spread: float
    people: int

    def __post_init__(self) -> None:
        if not (math.isfinite(self.centre) and 0 < self.spread < math.inf and self.people >= 1):
            raise InputError("a calibration needs a finite centre, a spread and people above 0")

    def threshold(self, false_match_rate: float) -> float:
        """The score that one photo each of two different people exceeds at most this often."""
        if not 0 < false_match_rate <= 1:
            raise InputError(f"a false match rate is above 0 and at most 1, not {false_match_rate}")
        if false_match_rate == 1:
            return -math.inf
        return math.tanh(self.centre - self.spread * _NORMAL.inv_cdf(false_match_rate))

    def sigmas(self, scores: ArrayLike) -> np.ndarray:
        """Scores on a scale that is the same for all recognisers: 3.09 at a rate of 0.001."""
        return np.asarray((_fisher_z(scores) - self.centre) / self.spread)

    @classmethod
    def from_scores(cls, impostor_scores: ArrayLike, people: int | None = None) -> "Calibration":
        """Fit the scores of pairs of different people, erring toward a higher threshold.

        Without `people`, the scores are taken to be those of every pair of them, once.
        """
        z = np.sort(_fisher_z(impostor_scores).ravel())[::-1]
        if len(z) < MIN_SCORES or not np.isfinite(z).all():
            raise InputError(
                f"calibration needs the finite scores of at least {MIN_SCORES} pairs of photos "
                f"of different people, not {int(np.isfinite(z).sum())}"
            )
        above = np.geomspace(_FEWEST_ABOVE, _TAIL_FROM * len(z), 24).round().astype(int)
        # A count of n may as well have been n + sqrt(n), so each score is held to be that common.
        sigmas = np.array([-_NORMAL.inv_cdf((n + math.sqrt(n)) / len(z)) for n in above])
        spread = max(float(np.polyfit(sigmas, z[above - 1], 1)[0]), float(z.std()))
        if spread < 1e-6:
            raise InputError("calibration needs scores that differ; these are all the same")
        centre = float((z[above - 1] - spread * sigmas).max())
        return cls(centre, spread, people or round(0.5 + math.sqrt(2 * len(z))))

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        try:
            fields = json.loads(text)
            return cls(float(fields["centre"]), float(fields["spread"]), int(fields["people"]))
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            raise InputError("not a sellion calibration, or a damaged one") from error


def _fisher_z(scores: ArrayLike) -> np.ndarray:
    return np.asarray(np.arctanh(np.clip(np.asarray(scores, np.float64), -_MAX_SCORE, _MAX_SCORE)))
