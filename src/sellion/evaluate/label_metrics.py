"""How good labels are (Proença et al., sections V-B, C and E). Cells are (N, 2), people (N,)."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sellion.geometry.arrays import Floats, Ints

_STRANGER_PAIRS = 500_000


class Pairs(NamedTuple):
    """(N, 2) numbers of photos."""

    same: Ints
    different: Ints

    @classmethod
    def of(cls, people: Ints) -> "Pairs":
        """Every pair of one person's photos, and a seeded sample of the others."""
        own = (np.flatnonzero(people == person) for person in np.unique(people))
        same = np.array([pair for photos in own for pair in combinations(photos, 2)], int)
        count = _STRANGER_PAIRS if len(people) else 0
        drawn = np.random.default_rng(0).integers(max(len(people), 1), size=(count, 2))
        return cls(same.reshape(-1, 2), drawn[people[drawn[:, 0]] != people[drawn[:, 1]]])


def penetration(same: Floats, different: Floats, hit_rates: Floats) -> Floats:
    """The share of strangers left by the tightest threshold that reaches each hit rate."""
    if not len(same) or not len(different):
        return np.full(len(hit_rates), math.nan)
    thresholds = np.quantile(same, hit_rates, method="inverted_cdf")
    return np.sort(different).searchsorted(thresholds, "right") / len(different)


def centroids(cells: Floats, people: Ints) -> Floats:
    """Each person's mean cell, in the order of `np.unique(people)`."""
    person = np.unique(people, return_inverse=True)[1]
    return np.column_stack([np.bincount(person, c) / np.bincount(person) for c in cells.T])


def stability(cells: Floats, people: Ints, size: int) -> float:
    """Eq. 14, without the people who have one photo: they would score 1 whatever the label."""
    _, person, photos = np.unique(people, return_inverse=True, return_counts=True)
    apart = np.linalg.norm(cells - centroids(cells, people)[person], axis=1)[photos[person] > 1]
    return 1 - float(apart.mean()) / (math.sqrt(2) * size) if len(apart) else math.nan


def discriminability(cells: Floats, people: Ints, size: int) -> float:
    """Eq. 15: how evenly people spread over the map, from 0 to 1."""
    # Half of the centroids of two photos are ties, and rounding to even would bunch them.
    ties = np.random.default_rng(0).uniform(-1e-6, 1e-6, (len(np.unique(people)), 2))
    homes = np.rint(centroids(cells, people) + ties)
    shares = np.unique(homes, axis=0, return_counts=True)[1] / len(homes)
    return float(-shares @ np.log(shares) / math.log(size**2))
