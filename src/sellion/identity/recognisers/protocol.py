"""What a recogniser is, and what it may ask of a face."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sellion.appearance import RectifiedFace
from sellion.geometry import Box, HeadPose
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel
from sellion.identity.recognisers.calibration import Calibration
from sellion.imaging import Picture

Template = NDArray[np.float32]
"""A unit vector. The dot product of two is their score: higher is more alike."""


class FittedFace(Protocol):
    """The part of `sellion.Face` that recognition reads."""

    @property
    def picture(self) -> Picture: ...
    @property
    def pose(self) -> HeadPose: ...
    @property
    def head_model(self) -> HeadModel: ...
    @property
    def box(self) -> Box: ...
    @property
    def confidence(self) -> float: ...
    def landmarks_px(self, scheme: str = ...) -> Floats: ...
    def rectified(
        self, size_px: int | tuple[int, int] = ..., *, colour: bool = ...
    ) -> RectifiedFace: ...


class Recogniser(Protocol):
    """Turns a face into a template. Threads may share one."""

    @property
    def spec(self) -> str:
        """What `load_recogniser` takes to load it again."""

    @property
    def fingerprint(self) -> str:
        """Templates can be compared only if they were made under the same fingerprint."""

    @property
    def calibration(self) -> Calibration | None:
        """None for a network whose scores for strangers are not known."""

    def template(self, face: FittedFace) -> Template: ...


def as_template(vector: Floats) -> Template:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12), np.float32)
