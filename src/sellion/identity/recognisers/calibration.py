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
_LIFT_GAIN = 1.5  # what strangers share widens their scores as well as raising them
_MAX_SCORE = 1 - 1e-6


@dataclass(frozen=True)
class Calibration:
    """The upper tail of impostor scores: a normal one in Fisher's z, the artanh of the score.

    Attributes:
        centre: the tail's mean in z. It need not be the mean of all scores.
        spread: its standard deviation in z.
        people: the largest gallery on which its rates were checked.
        usual_crowd: a stranger's mean score with a gallery's people, up to which the tail holds.
        alike_crowd: that mean where all were photographed alike, by one camera in one light.
    """

    centre: float
    spread: float
    people: int
    usual_crowd: float = 1.0
    alike_crowd: float = 0.0

    def __post_init__(self) -> None:
        is_finite = math.isfinite(self.centre + self.spread + self.usual_crowd + self.alike_crowd)
        if not (is_finite and self.spread > 0 and self.people >= 1):
            raise InputError("a calibration needs finite numbers, a spread and people above 0")

    def threshold(self, false_match_rate: float) -> float:
        """The score that one photo each of two different people exceeds at most this often."""
        if not 0 < false_match_rate <= 1:
            raise InputError(f"a false match rate is above 0 and at most 1, not {false_match_rate}")
        if false_match_rate == 1:
            return -math.inf
        return math.tanh(self.centre - self.spread * _NORMAL.inv_cdf(false_match_rate))

    def lift(self, crowd_score: float, crowd_people: int) -> float:
        """How far to raise the threshold for a face that scores high with everyone.

        `crowd_score` is its mean score with the `crowd_people` in the gallery other than the
        best. What raises all of those is the room or the pose, and it raises the best one too.
        A small crowd says little, so it counts as if it had one more person, photographed alike.
        """
        crowd = (crowd_people * crowd_score + self.alike_crowd) / (crowd_people + 1)
        return _LIFT_GAIN * max(crowd - self.usual_crowd, 0)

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
            return cls(**json.loads(text))
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError("not a sellion calibration, or a damaged one") from error


def _fisher_z(scores: ArrayLike) -> np.ndarray:
    return np.asarray(np.arctanh(np.clip(np.asarray(scores, np.float64), -_MAX_SCORE, _MAX_SCORE)))
