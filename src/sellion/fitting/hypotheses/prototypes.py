"""Pose prototypes: the sides from which a head may be seen (Proença et al., section III-D).

A pair of landmarks fixes place, size and roll, which leaves two of the paper's six dimensions.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sellion.errors import InputError
from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel

GROUPS = 64  # a set of groups is one machine word
MAX_PROTOTYPES = 100_000
_DRAWS_EACH = 12
_LLOYD_STEPS = 5
_PARTS = "index_views_deg", "index_groups"


@dataclass(frozen=True, eq=False)
class Prototypes:
    views_deg: Floats
    """(P, 2) yaw and pitch against the line of sight, yaw first."""
    groups: Ints
    """(P,) in ascending order. Votes go to groups of neighbours, and cost the same for any P."""

    def __post_init__(self) -> None:
        views_deg, groups = self.views_deg, self.groups
        kinds = views_deg.dtype.kind + groups.dtype.kind
        if kinds != "fi" or views_deg.shape != (*groups.shape, 2) or views_deg.ndim != 2:
            raise InputError("pose prototypes need a yaw, a pitch and a group each")
        in_order = len(groups) and (np.diff(groups, prepend=0, append=GROUPS - 1) >= 0).all()
        if not (in_order and np.isfinite(views_deg).all()):
            raise InputError(f"pose prototypes need finite angles, and groups in 0 to {GROUPS - 1}")

    @staticmethod
    @cache
    def draw(
        count: int = 1000, yaw_deg: float = 100, pitch_deg: float = 70, seed: int = 0
    ) -> "Prototypes":
        """The k-means centres of views drawn uniformly within plus and minus these angles."""
        if not 1 <= count <= MAX_PROTOTYPES:
            raise InputError(f"there can be 1 to {MAX_PROTOTYPES:,} pose prototypes, not {count}")
        if not (0 < yaw_deg <= 120 and 0 < pitch_deg <= 90):
            raise InputError("a pose range is above 0, and at most 120° of yaw and 90° of pitch")
        rng = np.random.default_rng(seed)
        drawn_deg = rng.uniform(-1, 1, (count * _DRAWS_EACH, 2)) * (yaw_deg, pitch_deg)
        views_deg, _ = _k_means(drawn_deg, count)
        _, groups = _k_means(views_deg, min(GROUPS, count))
        order = np.argsort(groups, kind="stable")
        return Prototypes(views_deg[order], groups[order])

    @staticmethod
    def of(model: HeadModel) -> "Prototypes":
        """Those in the model's file; for a model without any, the default ones."""
        if not any(name in model.parts for name in _PARTS):
            return Prototypes.draw()
        return Prototypes(*(model.parts.get(name, np.empty(0)) for name in _PARTS))

    @property
    def parts(self) -> dict[str, NDArray[Any]]:
        """The arrays to keep in `HeadModel.parts`."""
        return dict(zip(_PARTS, (self.views_deg, self.groups), strict=True))

    def rotations(self) -> Floats:
        """(P, 3, 3), each from the head frame to axes whose z is the line of sight."""
        from scipy.spatial.transform import Rotation

        turns = Rotation.from_euler("YX", self.views_deg * (1, -1), degrees=True)
        return np.ascontiguousarray(turns.as_matrix())


def _k_means(points: Floats, count: int) -> tuple[Floats, Ints]:
    """Lloyd's steps on a k-d tree: SciPy's own k-means compares every point with every centre."""
    from scipy.spatial import KDTree

    centres = points[:count]
    for _ in range(_LLOYD_STEPS):
        nearest = KDTree(centres).query(points)[1]
        sums = centres.copy()  # a centre counts as a member, so that none is left empty
        np.add.at(sums, nearest, points)
        centres = sums / (np.bincount(nearest, minlength=count)[:, None] + 1)
    return centres, nearest
