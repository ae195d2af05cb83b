"""A face score and a soft label's score as one (Proença et al., section V-F)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sellion.errors import InputError
from sellion.geometry.arrays import Floats

KAPPAS = (1, 2, 4)


def soft_distance(cells: ArrayLike, map_size: int, kappa: float) -> Floats:
    """Eq. 16, of the distance between two labels' cells. From 0 to 1; lower is more alike."""
    share_of_diagonal = np.asarray(cells, np.float64) / (math.sqrt(2) * map_size)
    erf = np.vectorize(math.erf, otypes=[np.float64])
    return np.asarray((1 + erf(kappa * (share_of_diagonal - 0.5))) / 2)


@dataclass(frozen=True)
class Fusion:
    """Fisher's discriminant of the two scores, scaled so that the face score counts once."""

    soft_weight: float
    """Below 0 where labels far apart speak against a match."""

    @classmethod
    def fit(cls, face_scores: ArrayLike, soft_distances: ArrayLike, same: ArrayLike) -> "Fusion":
        """From pairs of photos, of which `same` says whether they show one person."""
        scores, same = np.column_stack([face_scores, soft_distances]), np.asarray(same, bool)
        if min(same.sum(), (~same).sum()) < 2:
            raise InputError("fusion needs at least two pairs of one person, and two of two people")
        genuine, impostor = scores[same], scores[~same]
        within = np.cov(genuine.T) + np.cov(impostor.T)
        face, soft = np.linalg.pinv(within) @ (genuine.mean(axis=0) - impostor.mean(axis=0))
        if not face > 0:
            raise InputError("the face scores of these pairs do not tell people apart")
        return cls(float(soft / face))

    def __call__(self, face_scores: ArrayLike, soft_distances: ArrayLike) -> Floats:
        return np.asarray(np.add(face_scores, self.soft_weight * np.asarray(soft_distances)))
