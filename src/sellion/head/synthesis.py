"""A population of heads with a survey's dimensions, and its model (Proença et al., III-A and B).

Every head is the template's mean plus a weighted sum of displacement fields: the template's own
directions, which carry what no survey measures, and one move of landmarks for each dimension.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import approx_fprime, lsq_linear

from sellion.errors import InputError
from sellion.geometry.arrays import Bools, Floats
from sellion.head.dimensions import DIMENSIONS, Dimension, measure_points, survey_points
from sellion.head.fields import from_sellion, mirrored, without_rigid_motion
from sellion.head.landmarks import landmark_map
from sellion.head.model import TEMPLATE_PATH, HeadModel
from sellion.head.pca import face_weights, principal_directions
from sellion.head.survey import Survey

MAX_HEADS = 1_000_000
MAX_MOVE_MM = 25.0  # the paper's κ1: how far one move may change its dimension

_MOVE_SD = 0.8  # the usual size of a move, as a share of its dimension's deviation
_DIRECT_MISS_SD, _PROXY_MISS_SD = 0.01, 0.5  # the miss that is tolerated, likewise
_STEPS = 4


@dataclass(frozen=True, eq=False)
class Population:
    """N heads, kept as weights of B fields because their meshes would take 50 kB each.

    Attributes:
        template: the mesh, mean and actions that the heads start from.
        fields_mm: (B, V, 3) displacements.
        amounts: (N, B) each head's weight of each field.
        female: (N,) which of the survey's two distributions each head was drawn from.
    """

    template: HeadModel
    fields_mm: Floats
    amounts: Floats
    female: Bools

    def vertices_mm(self, heads: int | slice) -> Floats:
        """The mesh of one head, or of a slice of them."""
        return self.template.mean_mm + np.tensordot(self.amounts[heads], self.fields_mm, 1)

    def model(self, directions: int = 64) -> HeadModel:
        """The mean head and the PCA, to 99.9% of the variance or `directions`, if fewer."""
        template = self.template
        mean_mm = template.mean_mm + np.tensordot(self.amounts.mean(axis=0), self.fields_mm, 1)
        mean_mm = (mean_mm + mirrored(mean_mm, template.mean_mm)) / 2  # the rest is sampling noise
        shape_mm = principal_directions(
            self.amounts, self.fields_mm, mean_mm, template.triangles, directions
        )
        # A blink must close the eyes of this mean, however wide they came out.
        blinks = np.char.startswith(template.action_names, "blink")
        gains = np.where(blinks, _eye_opening_mm(mean_mm) / _eye_opening_mm(template.mean_mm), 1)
        action_mm = template.action_mm * gains[:, None, None]
        return HeadModel(mean_mm, template.triangles, shape_mm, action_mm, template.action_names)


def synthesise(survey: Survey, count: int = 20_000, seed: int = 0) -> Population:
    """Draw `count` heads, men and women in turn, whose dimensions follow the survey."""
    if not 2 <= count <= MAX_HEADS:
        raise InputError(f"a population has 2 to {MAX_HEADS:,} heads, not {count:,}")
    template = HeadModel.load(TEMPLATE_PATH)
    mean_mm = template.mean_mm.astype(float)
    sd_mm = survey.sd_mm.mean(axis=0)
    move_sd_mm = _MOVE_SD * sd_mm
    moves = np.array([_move(DIMENSIONS[name], mean_mm) for name in survey.names])
    fields_mm = np.concatenate([template.shape_mm, moves * move_sd_mm[:, None, None]])
    weights = face_weights(mean_mm, template.triangles)
    fields_mm = from_sellion(without_rigid_motion(fields_mm, mean_mm, weights))

    rng = np.random.default_rng(seed)
    female = np.arange(count) % 2 == 1
    targets_mm = survey.draw_mm(female, rng)
    free = len(template.shape_mm)
    start = np.pad(rng.standard_normal((count, free)), [(0, 0), (0, len(moves))])
    fit = _DimensionFit(
        survey.names,
        survey_points().interpolate(mean_mm),
        survey_points().interpolate(fields_mm),
        miss_mm=sd_mm * np.where(survey.direct, _DIRECT_MISS_SD, _PROXY_MISS_SD),
        bounds=np.concatenate([np.full(free, np.inf), MAX_MOVE_MM / move_sd_mm]),
    )
    batches = np.array_split(np.arange(count), count // 2000 + 1)
    amounts = np.concatenate([fit.solve(targets_mm[rows], start[rows]) for rows in batches])
    return Population(template, fields_mm, amounts, female)


def _move(dimension: Dimension, mean_mm: Floats) -> Floats:
    """The (V, 3) displacement that lengthens a dimension by 1 mm.

    The paper moves landmarks along their normals, which cannot lengthen a face. Here each goes
    the way that changes the dimension fastest, and a Gaussian takes its surroundings along.
    """
    places_mm = dimension.places_mm(survey_points().interpolate(mean_mm))
    slope = approx_fprime(places_mm.ravel(), lambda flat: dimension.length(flat.reshape(-1, 3)))
    slope = slope.reshape(-1, 3)
    moved = np.char.startswith(dimension.landmarks, dimension.moved)
    distances_mm = np.linalg.norm(mean_mm[:, None] - places_mm, axis=2)
    field = np.exp(-0.5 * (distances_mm / dimension.reach_mm) ** 2) @ (slope * moved[:, None])
    move: Floats = field / np.sum(slope * dimension.places_mm(survey_points().interpolate(field)))
    return move


@dataclass(frozen=True, eq=False)
class _DimensionFit:
    """Eq. 4: the bounded amounts, nearest to where they start, that give a head its dimensions."""

    names: Sequence[str]
    mean_points_mm: Floats
    field_points_mm: Floats
    miss_mm: Floats
    bounds: Floats

    def lengths_mm(self, amounts: Floats) -> Floats:
        points_mm = self.mean_points_mm + np.tensordot(amounts, self.field_points_mm, 1)
        return measure_points(points_mm, self.names)

    def solve(self, targets_mm: Floats, start: Floats) -> Floats:
        amounts = start
        for _ in range(_STEPS):
            # Lengths are nearly linear in the amounts, so all heads share one Jacobian.
            jacobian = approx_fprime(amounts.mean(axis=0), self.lengths_mm, 1e-4)
            jacobian = np.atleast_2d(jacobian)
            wanted_mm = targets_mm - self.lengths_mm(amounts) + amounts @ jacobian.T
            system = np.vstack([jacobian / self.miss_mm[:, None], np.eye(len(self.bounds))])
            sides = np.hstack([wanted_mm / self.miss_mm, start])
            amounts = sides @ np.linalg.pinv(system).T
            for head in np.flatnonzero((np.abs(amounts) > self.bounds).any(axis=1)):
                bounds = (-self.bounds, self.bounds)
                amounts[head] = lsq_linear(system, sides[head], bounds, method="bvls").x
        return amounts


def _eye_opening_mm(vertices_mm: Floats) -> float:
    anatomy = landmark_map("anatomical")
    y_mm = anatomy.interpolate(vertices_mm)[:, 1]
    lower, upper = (anatomy.index(f"palpebrale_{lid}_left") for lid in ("inferius", "superius"))
    return float(y_mm[lower] - y_mm[upper])
