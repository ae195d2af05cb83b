"""Carrying one head from frame to frame by its appearance alone."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from sellion.appearance import Alignment, FaceSampler, OnlineAppearance, Samples, Snapshot
from sellion.appearance.sampler import sample
from sellion.compiled import kernel
from sellion.fitting import Estimate
from sellion.fitting.optimiser import move, twist_between
from sellion.geometry import Box, Camera
from sellion.geometry.arrays import Floats
from sellion.geometry.distortion import plane_to_pixels
from sellion.imaging import GreyPatch, Picture
from sellion.imaging.grey import MAX_STEP_PX

_MOMENTUM = 0.7
_CELLS_PER_SPACING = 1.4
_LEARNING_RATE = 0.25
# A ball that holds the face at any angle, with room for it to move.
_FACE_CENTRE_MM = np.array([0.0, 40.0, 20.0])
_REACH_MM = 98.0


class View(NamedTuple):
    """One frame as the tracker gets it."""

    picture: Picture
    camera: Camera
    time_s: float


class Follower:
    """The paper's tracker: predict, align with the online appearance model, learn."""

    def __init__(self, sampler: FaceSampler, view: View, estimate: Estimate, shape: Floats) -> None:
        self._sampler = sampler
        self.estimate = estimate.copy()
        self._velocity: Floats = np.zeros(6)
        self._step_px = 1
        self._shape, self._skin = shape, sampler.skin(shape)
        samples = self._resample(view)
        self._appearance = OnlineAppearance(sampler, samples)
        self.alignment = Alignment(samples, np.zeros_like(samples.seen), 0.0)

    def follow(self, view: View) -> None:
        """Find the head in the next frame."""
        before = self.estimate.copy()
        move(self.estimate, _MOMENTUM * self._velocity)
        self.alignment = self._appearance.align(
            self._patch(view), view.camera, self.estimate, self._skin
        )
        self._velocity = twist_between(before, self.estimate)

    def copy(self) -> "Follower":
        return deepcopy(self, {id(part): part for part in (self._sampler, self._skin)})

    def snapshot(self) -> Snapshot:
        return Snapshot.of(self._sampler, self.alignment.samples)

    def learn(self, *, verified: bool) -> None:
        self._appearance.learn(self.alignment, _LEARNING_RATE, verified=verified)

    def correct(self, view: View, twist: Floats, actions: Floats, shape: Floats) -> None:
        """Put the head elsewhere in this same frame, so that the next frame starts from there."""
        move(self.estimate, twist)
        self.estimate.coefficients[:] = actions
        if shape is not self._shape:
            self._shape, self._skin = shape, self._sampler.skin(shape)
        self.alignment = self._appearance.carry_over(self.alignment, self._resample(view))

    def _resample(self, view: View) -> Samples:
        # The patch's scale changes only here, where the model is made to match it.
        px_per_mm = view.camera.px_per_mm(self.estimate.position_mm.tolist())
        step_px = px_per_mm * self._sampler.spacing_mm / _CELLS_PER_SPACING
        if abs(step_px - self._step_px) > 0.6:
            self._step_px = min(max(round(step_px), 1), MAX_STEP_PX)
        return Samples(
            *sample(self._patch(view), view.camera.intrinsics, self.estimate, self._skin)[:2]
        )

    def _patch(self, view: View) -> GreyPatch:
        box = Box(*_reach_px(self.estimate, view.camera.intrinsics))
        return view.picture.grey_patch(box, self._step_px)


@kernel
def _reach_px(estimate: Estimate, intrinsics: Floats) -> tuple[float, float, float, float]:
    """The box around the ball that holds the face."""
    centre_mm = estimate.position_mm.copy()
    for axis in range(3):
        for k in range(3):
            centre_mm[axis] += estimate.camera_from_head[axis, k] * _FACE_CENTRE_MM[k]
    ends = np.empty((2, 4))  # left, right, top and bottom
    for axis in range(2):
        for k in range(4):
            reach_mm = (2 * (k % 2) - 1) * _REACH_MM * (k // 2 == axis)
            ends[axis, k] = (centre_mm[axis] + reach_mm) / max(centre_mm[2], _REACH_MM)
    plane_to_pixels(ends, intrinsics)
    return ends[0, 0], ends[1, 2], ends[0, 1] - ends[0, 0], ends[1, 3] - ends[1, 2]
