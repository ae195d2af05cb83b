"""Pose, shape and actions from the landmark network's points."""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.fitting.network_errors import NetworkErrors, sight_in_head
from sellion.fitting.optimiser import Estimate, Prior, move
from sellion.fitting.points import Observed, fit_points, to_image_plane
from sellion.fitting.sight import along_sight
from sellion.fitting.surface import Surface
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.geometry.similarity import similarity
from sellion.head import HeadModel, LandmarkMap, landmark_map

NARROWEST_OPEN_LIDS = 0.25
MAX_ACTION = 1.3  # a fit may overshoot full action rather than push the rest into the pose

_INDEPENDENCE = 0.25
_ACTION_SIGMA = 0.4
_LIDS_NOISE = 0.04
_LIDS_IN_A_BLINK = 0.3
_ACTION_MEAN = -0.3  # below rest, which holds an action at 0 until there is evidence
_PITCH_SIGMA_DEG, _PITCH_ERROR_DEG = 10.0, 4.0
_FACE_MIDDLE_MM = np.array([0.0, 35.0, 5.0])
_STRETCHED_MM = 10.0
_SIZE_SIGMA = 0.002
_MAX_SIGMAS = 4.0


class Person(NamedTuple):
    """What stays the same from one look at a face to the next."""

    shape: Floats
    """The model's `SHAPE_DIRECTIONS` leading directions, then the network's quirks."""
    open_lids: Floats
    """`HeadFit.lids` with the eyes open, from which a blink is counted.

    The network shows a shut eye as only somewhat narrower, and people differ by half as much.
    """


class HeadFit(NamedTuple):
    estimate: Estimate
    """The pose, with the actions as its coefficients."""
    person: Person
    residuals_mm: Floats
    """(3, N): what the fit leaves unexplained along x, y and depth."""
    sigma_mm: Floats
    lids: Floats
    """How narrow the network makes the left and the right eye, from 0 for a usual open one."""

    @property
    def misfit(self) -> float:
        """The residuals' root mean square, in units of their usual size: about 1 for a face."""
        # Off the axis a wide lens stretches a face. The lens is often a guess, and the network
        # draws a face unstretched anyway, so that part of the residuals says nothing.
        x, y, z = self.estimate.position_mm.tolist()
        stretch_mm = _STRETCHED_MM * (math.hypot(x, y, z) / z - 1)
        return _in_sigmas(self.residuals_mm, self.sigma_mm, stretch_mm)


class HeadFitter:
    """Fits one head model. It holds nothing about any one face."""

    def __init__(
        self,
        model: HeadModel,
        errors: NetworkErrors | None = None,
        places: LandmarkMap | None = None,
    ) -> None:
        self.model = model
        self._lids = np.flatnonzero([name.startswith("blink") for name in model.action_names])
        self._corners = [model.action_names.index(name) for name in ("smile", "lip_corner_drop")]
        self._errors = errors = errors or NetworkErrors.shipped()
        places = places or landmark_map("mediapipe468")
        places = LandmarkMap(
            (), places.vertices[errors.landmarks], places.weights[errors.landmarks]
        )
        self.surface = surface = Surface.of(model, places)
        self._action_mm = surface.action_mm + errors.action_bias_mm
        self._personal = personal = Surface(
            surface.mean_mm, np.concatenate([surface.shape_mm, errors.quirks_mm]), self._action_mm
        )
        self._action_and_shape_mm = np.concatenate([self._action_mm, personal.shape_mm])
        usual_shape = np.r_[_shape_like(surface, errors.usual_mm), np.zeros(len(errors.quirks_mm))]
        self.stranger = Person(usual_shape, np.zeros(len(self._lids)))
        """Who to assume when a face shows no landmarks."""
        actions = len(self._action_mm)
        self._joint_prior = _joint_prior(personal, usual_shape)
        mean, precision, lower, upper = self._joint_prior
        self._action_prior = Prior(
            mean[:actions], precision[:actions, :actions].copy(), lower[:actions], upper[:actions]
        )

    def fit(
        self,
        points_px: Floats,
        camera: Camera,
        person: Person | None = None,
        start: Estimate | None = None,
    ) -> HeadFit:
        """Fit the network's (468, 3) points. The shape is fitted too, unless `person` gives it.

        `start` is a pose that is known to be within some degrees.
        """
        all_px, points_px = points_px, points_px[self._errors.landmarks].T
        points_px[2] *= self._errors.depth_scale
        on_plane = to_image_plane(points_px, camera)
        if person is None:
            rest_mm = self.surface.mean_mm
            basis_mm, prior = self._action_and_shape_mm, self._joint_prior
        else:
            rest_mm = self._personal.rest_mm(person.shape)
            basis_mm, prior = self._action_mm, self._action_prior
        if start is None:
            estimate, rounds = _rigid_guess(rest_mm, on_plane, len(basis_mm)), [1, 1, 1]
        else:
            estimate, rounds = (
                Estimate(*start.copy()[:2], np.zeros(len(basis_mm))),
                [1, 4] if person else [1, 1],
            )
        # The network's errors depend on the view, which is what the fit is finding.
        for steps in rounds:
            bias_mm, sigma_mm = self._errors.at(estimate)
            observed = Observed(on_plane, sigma_mm)
            residuals_mm = fit_points(
                estimate, rest_mm + bias_mm, basis_mm, prior, observed, _INDEPENDENCE, steps
            )
            prior = self._one_way(prior, estimate.coefficients)
        if person is None and start is None:
            _lean_toward_level(estimate)
        actions = estimate.coefficients[: len(self._action_mm)]
        fitted_shape = estimate.coefficients[len(actions) :]
        mm_per_px = 1 / camera.px_per_mm(estimate.position_mm.tolist())
        gaps_px = (self._errors.lid_gaps @ all_px).tolist()
        lids = np.array([1 - math.hypot(*gap_px) * mm_per_px for gap_px in gaps_px])
        person = person or Person(fitted_shape, np.minimum(lids, NARROWEST_OPEN_LIDS))
        blinks = (lids - person.open_lids - _LIDS_NOISE) / _LIDS_IN_A_BLINK
        actions[self._lids] = np.minimum(np.maximum(blinks, 0), 1)
        estimate = Estimate(estimate.camera_from_head, estimate.position_mm, actions)
        return HeadFit(estimate, person, residuals_mm, sigma_mm, lids)

    def _one_way(self, prior: Prior, amounts: Floats) -> Prior:
        """The corners of a mouth go up or down. Both at once would only mimic another shape."""
        up, down = self._corners
        if min(amounts[up], amounts[down]) <= 0:
            return prior
        weaker, upper = down if amounts[up] > amounts[down] else up, prior.upper.copy()
        upper[weaker] = 0
        return prior._replace(upper=upper)


@kernel
def _in_sigmas(residuals_mm: Floats, sigma_mm: Floats, slack_mm: float) -> float:
    squares = 0.0
    for axis in range(3):
        for i in range(residuals_mm.shape[1]):
            squares += residuals_mm[axis, i] ** 2 / (sigma_mm[axis, i] ** 2 + slack_mm**2)
    return math.sqrt(squares / residuals_mm.size)


def _lean_toward_level(estimate: Estimate) -> None:
    """The prior on pitch, for one look at a stranger, whose long nose passes for a lowered head.

    It cannot go into the normal equations: they do not know that all points share that error.
    """
    x, y, z = sight_in_head(estimate).tolist()
    across = math.hypot(x, z) + 1e-9
    share = _PITCH_ERROR_DEG**2 / (_PITCH_ERROR_DEG**2 + _PITCH_SIGMA_DEG**2)
    turn = estimate.camera_from_head @ [z, 0, -x] * (share * math.atan2(-y, across) / across)
    pivot_mm = estimate.camera_from_head @ _FACE_MIDDLE_MM
    move(estimate, np.concatenate([turn, np.zeros(3)]))
    estimate.position_mm[:] += pivot_mm - estimate.camera_from_head @ _FACE_MIDDLE_MM


def _shape_like(surface: Surface, offsets_mm: Floats) -> Floats:
    """The shape that comes nearest to moving the (3, N) points by `offsets_mm`."""
    basis = surface.shape_mm.reshape(len(surface.shape_mm), -1).astype(np.float64)
    return np.linalg.solve(basis @ basis.T + 0.01 * np.eye(len(basis)), basis @ offsets_mm.ravel())


def _joint_prior(surface: Surface, usual_shape: Floats) -> Prior:
    """Actions near rest, then shapes of the population that have the average size.

    One camera cannot tell a large head from a near one. Left free, the size would follow the
    network's errors and make the distance waver.
    """
    actions, mean_mm, shape_mm = len(surface.action_mm), surface.mean_mm, surface.shape_mm
    centred_mm = mean_mm - mean_mm.mean(axis=1, keepdims=True)
    growth = (shape_mm[:, :2] * centred_mm[:2]).sum(axis=(1, 2)) / (centred_mm[:2] ** 2).sum()
    usual_shape = usual_shape - growth * (growth @ usual_shape) / (growth @ growth)
    mean = np.r_[np.full(actions, _ACTION_MEAN), usual_shape]
    sigma = np.r_[np.full(actions, _ACTION_SIGMA), np.ones(len(shape_mm))]
    upper = np.r_[np.full(actions, MAX_ACTION), np.full(len(shape_mm), _MAX_SIGMAS)]
    lower = np.r_[np.zeros(actions), -upper[actions:]]
    precision = np.diag(sigma**-2)
    precision[actions:, actions:] += np.outer(growth, growth) / _SIZE_SIGMA**2
    return Prior(mean, precision, lower, upper)


def _rigid_guess(rest_mm: Floats, on_plane: Floats, coefficients: int) -> Estimate:
    """The alignment as if seen from afar, then turned to look along the line of sight."""
    rotation, per_mm, centre, centre_mm = similarity(on_plane, rest_mm)
    x, y, _ = centre.tolist()
    return along_sight(rotation, centre_mm, (x, y), 1 / max(per_mm, 1e-9), coefficients)
