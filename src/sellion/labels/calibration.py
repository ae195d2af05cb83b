"""What was measured on real faces; `tools/calibrate_labels.py` fits it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sellion.geometry.arrays import Floats

SHIPPED_PATH = Path(__file__).parent / "data" / "calibration.npz"


@dataclass(frozen=True, eq=False)
class Calibration:
    """All of it is about the landmark network's 468 points, so it holds for any head model."""

    face_mm: Floats
    """(468, 3): the network's average face, centred."""
    traits_per_mm: Floats
    """(2, 468 * 3): the two traits, in units of their usual error, of an aligned face."""
    traits_per_view: Floats
    """(2, view terms): takes out what a turn of the head adds to them."""
    traits_from_mesh: Floats
    """(2, 3), affine: from a mesh's traits to those that the network would report for it."""
    log_variance_per_cue: Floats
    """Predicts a reading's error."""
    distance_law: Floats
    """The scale and the degrees of freedom of the distance between one person's labels."""
    smile_per_action: Floats
    """The log odds of a smile: a weight for each of `ACTION_NAMES`, then a constant."""

    @staticmethod
    @cache
    def shipped() -> "Calibration":
        with np.load(SHIPPED_PATH) as arrays:
            return Calibration(**arrays)
