"""What was measured on real faces; `tools/calibrate_labels.py` fits it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sellion.geometry.arrays import Floats, Ints
from sellion.head import landmark_map

SHIPPED_PATH = Path(__file__).parent / "data" / "calibration.npz"


@dataclass(frozen=True, eq=False)
class Calibration:
    landmarks: Ints
    """N of the landmark network's 468."""
    traits_per_mm: Floats
    """(2, N, 3): the two weighted sums of those points that a photo shows most reliably.

    They are blind to a head's place and size, and are in units of the fit's own error. Being
    about points and not about a model's directions, they hold for any head model.
    """
    distance_law: Floats
    """The scale and the degrees of freedom of the distance between one person's labels."""

    def traits_of(self, vertices_mm: Floats) -> Floats:
        """(..., 2) for (..., V, 3) heads or displacements."""
        points_mm = landmark_map("mediapipe468").interpolate(vertices_mm)[..., self.landmarks, :]
        traits: Floats = np.einsum("...nc,tnc->...t", points_mm, self.traits_per_mm)
        return traits

    @staticmethod
    @cache
    def shipped() -> "Calibration":
        with np.load(SHIPPED_PATH) as arrays:
            return Calibration(**arrays)
