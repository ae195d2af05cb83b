"""The search: take hypotheses from the index, refine each, and accept one or give up."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from sellion.compiled import is_cached
from sellion.fitting.head_fit import MAX_ACTION
from sellion.fitting.hypotheses.candidates import Candidates
from sellion.fitting.hypotheses.evidence import Evidence, posterior, weigh
from sellion.fitting.hypotheses.index import Index
from sellion.fitting.hypotheses.prototypes import Prototypes
from sellion.fitting.hypotheses.refine import (
    CHI_SQUARED,
    CHI_SQUARED_99,
    Head,
    Matches,
    match,
    nearest_cell,
    refine,
)
from sellion.fitting.optimiser import Estimate, Prior, turned_points_mm
from sellion.fitting.surface import Surface, as_columns
from sellion.geometry import Camera
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.head import HeadModel, LandmarkMap
from sellion.head.raster import vertex_normals
from sellion.labels import Label, ShapeMap

MIN_LANDMARKS = 4  # any three points are some head's
MAX_CANDIDATES = 5000
MAX_PER_LANDMARK = 100
MAX_HYPOTHESES = 100

# Clutter alone passes these about 3 times in 1,000. Rivals give chance more heads to choose from.
_ACCEPT_ODDS, _ACCEPT_ODDS_AMONG_RIVALS = 1.5, 15.0
_SURE_LOG_ODDS, _SURE_SHARE = 15.0, 0.8
_SURE_LANDMARKS = 13  # fewer can fit both a profile and half of a frontal face
_AGREEMENTS = 3
_SPARSE_PER_LANDMARK = 2.5  # among more candidates, a wrong head can look whole
_SEARCH_SLACKS_MM, _CELL_SLACKS_MM = np.array([7.0, 4, 2]), np.zeros(2)
_FINAL_SLACKS_MM = np.array([2.5, 0])
_ACTION_SIGMA = 0.4
_ACTION_MEAN = -0.3  # below rest, which holds an action at 0 until there is evidence
_LENS_ERROR = 0.08  # of a landmark's depth: what a wrong focal length moves it by
_TOLD_SIGMA = 0.24  # an action that the landmarks leave less sure than this gets no number
_HEAD_CENTRE_MM = np.array([0.0, 20.0, 90.0])
_RIGID = Prior(np.zeros(0), np.zeros((0, 0)), np.zeros(0), np.zeros(0))


class LandmarkFit(NamedTuple):
    estimate: Estimate
    """The pose, with the actions and then the shape as its coefficients."""
    is_told: Bools
    """For each action, whether the landmarks say something about it."""
    label: Label
    confidence: float


class Outcome(NamedTuple):
    fit: LandmarkFit | None
    genuine: Bools
    hypotheses_tried: int
    reason: str


class _Tried(NamedTuple):
    evidence: Evidence
    estimate: Estimate
    cell: int


class Solver:
    """Fits one head model to the landmarks of one scheme. Threads may share it."""

    def __init__(
        self, model: HeadModel, places: LandmarkMap, prototypes: Prototypes | None = None
    ) -> None:
        self._map = shape_map = ShapeMap.of(model)
        surface, types = Surface.of(model, places), len(places.names)
        self._actions = actions = len(surface.action_mm)
        normals = _smooth_normals(model, places)
        per_shape_mm = places.interpolate(model.shape_mm)
        offsets_mm = np.tensordot(shape_map.centroids, per_shape_mm, 1).reshape(-1, types, 3)
        self._offsets_mm = np.array(offsets_mm.T, np.float32, order="C")
        # Only a cell's heads at rest are in its covariance, and a query may have any expression.
        moves_mm2 = _ACTION_SIGMA**2 * np.einsum("mat,mbt->tab", *[surface.action_mm] * 2)
        cells_mm2 = shape_map.landmark_covariances_mm2(places).reshape(-1, types, 3, 3) + moves_mm2
        anyone_mm2 = np.einsum("kta,ktb->tab", per_shape_mm, per_shape_mm) + moves_mm2
        no_basis = surface.action_mm[:0]
        lens_mm2 = (_LENS_ERROR * surface.mean_mm[2, :, None, None]) ** 2 * np.eye(3)

        def head(rest_mm: Floats, basis_mm: Floats, covariance_mm2: Floats) -> Head:
            parts = rest_mm, basis_mm, covariance_mm2 + lens_mm2, as_columns(normals)
            return Head(*(np.ascontiguousarray(part, np.float32) for part in parts))

        self._anyone = head(surface.mean_mm, no_basis, anyone_mm2)
        self._cells = [
            head(surface.mean_mm + offset_mm.T, no_basis, covariance_mm2)
            for offset_mm, covariance_mm2 in zip(offsets_mm, cells_mm2, strict=True)
        ]
        basis_mm = np.concatenate([surface.action_mm, surface.shape_mm])
        self._pliable = head(surface.mean_mm, basis_mm, np.zeros_like(anyone_mm2))
        is_action = np.arange(len(basis_mm)) < actions
        self._prior = Prior(
            np.where(is_action, _ACTION_MEAN, 0),
            np.diag(np.where(is_action, _ACTION_SIGMA**-2, 1)),
            np.where(is_action, 0.0, -4),
            np.where(is_action, MAX_ACTION, 4),
        )
        spread_mm = np.sqrt(np.trace(anyone_mm2, axis1=1, axis2=2) / 3)
        self._index = Index(
            surface.mean_mm.T, normals, spread_mm, prototypes or Prototypes.of(model)
        )

    def solve(self, types: Ints, points_px: Floats, camera: Camera) -> Outcome:
        """Find the head among (N, 2) finite points, each claiming the landmark in `types`."""
        genuine = np.zeros(len(types), bool)
        counts = np.bincount(types, minlength=len(self._anyone.covariance_mm2))
        if reason := _refusal(counts):
            return Outcome(None, genuine, 0, reason)
        order = types.argsort(kind="stable")
        seen = Candidates.of(points_px[order], counts, camera)
        matches = Matches.empty(len(counts))
        best, tried = self._search(seen, counts, matches)
        needed = _ACCEPT_ODDS if counts.max() == 1 else _ACCEPT_ODDS_AMONG_RIVALS
        if best is None or best.evidence.log_odds < math.log(needed):
            reason = "no head fits these points better than chance would"
            return Outcome(None, genuine, tried, reason)
        fit = self._finish(best, seen, matches)
        genuine[order[matches.chosen[matches.values[CHI_SQUARED] < CHI_SQUARED_99]]] = True
        return Outcome(fit, genuine, tried, "")

    def _search(self, seen: Candidates, counts: Ints, out: Matches) -> tuple[_Tried | None, int]:
        """Stop at a head that explains nearly all, or at one that several anchors lead to."""
        best, tried, agreements = None, 0, 0
        is_sparse = len(seen.on_plane[0]) < _SPARSE_PER_LANDMARK * np.count_nonzero(counts)
        for estimate in islice(self._index.hypotheses(seen, counts), MAX_HYPOTHESES):
            tried += 1
            refine(estimate, self._anyone, _RIGID, seen, _SEARCH_SLACKS_MM, out)
            cell = nearest_cell(estimate, self._offsets_mm, out)
            system = refine(estimate, self._cells[cell], _RIGID, seen, _CELL_SLACKS_MM, out)
            evidence = weigh(estimate, system, seen, out)
            if evidence.genuine < MIN_LANDMARKS:
                continue
            lead = evidence.log_odds - (best.evidence.log_odds if best else -math.inf)
            agreements = agreements + 1 if abs(lead) < 1 else 1 if lead > 0 else agreements
            if best is None or lead > 0:
                best = _Tried(evidence, estimate, cell)
            is_whole = is_sparse and best.evidence.share >= _SURE_SHARE
            is_whole &= best.evidence.genuine >= _SURE_LANDMARKS
            if (is_whole or agreements >= _AGREEMENTS) and best.evidence.log_odds > _SURE_LOG_ODDS:
                break
        return best, tried

    def _finish(self, best: _Tried, seen: Candidates, out: Matches) -> LandmarkFit:
        """Free the shape and the actions, then test each landmark against that head."""
        estimate = Estimate(*best.estimate[:2], np.zeros(len(self._prior.mean)))
        system = refine(estimate, self._pliable, self._prior, seen, _FINAL_SLACKS_MM, out)
        turned_mm = turned_points_mm(estimate, self._pliable.rest_mm, self._pliable.basis_mm)
        match(estimate, turned_mm, self._cells[best.cell], seen, 0.0, out)
        covariance = posterior(system, self._prior)
        actions = self._actions
        is_told = covariance.diagonal()[:actions] < _TOLD_SIGMA**2
        label = self._map.label(estimate.coefficients[actions:], covariance[actions:, actions:])
        belief = 1 / (1 + math.exp(-best.evidence.log_odds))
        return LandmarkFit(estimate, is_told, label, belief * best.evidence.share)


def needs_compiling() -> bool:
    """Whether the next query will wait for Numba."""
    return not is_cached(refine)


def _refusal(counts: Ints) -> str:
    if (kinds := np.count_nonzero(counts)) < MIN_LANDMARKS:
        return f"too few landmarks: {kinds} different ones, and a pose needs {MIN_LANDMARKS}"
    if counts.max() > MAX_PER_LANDMARK or counts.sum() > MAX_CANDIDATES:
        return (
            f"too many candidates: the limits are {MAX_PER_LANDMARK} for one landmark "
            f"and {MAX_CANDIDATES} in all"
        )
    return ""


def _smooth_normals(model: HeadModel, places: LandmarkMap) -> Floats:
    """Halfway between the skin's and a ball's: a fold's own normal says little of who sees it."""
    skin = places.interpolate(vertex_normals(model.mean_mm, model.triangles))
    ball = places.interpolate(model.mean_mm) - _HEAD_CENTRE_MM
    normals = 0.5 * skin + ball / np.linalg.norm(ball, axis=1, keepdims=True)
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)  # type: ignore[no-any-return]
