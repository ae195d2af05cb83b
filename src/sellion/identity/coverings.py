"""Whether a face is behind a mask or dark glasses, in which strangers look like each other."""

from functools import cache
from pathlib import Path

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.identity.recognisers import FittedFace
from sellion.identity.recognisers.embedded import EmbeddedRecogniser

COVERINGS_PATH = Path(__file__).parent / "recognisers" / "data" / "coverings.npy"
COVERED = "a mask, dark glasses or a hand seems to hide the face"

# Set to spare bare faces, so small sunglasses and most hands pass too.
_MOST_SHARE = 0.2
MOST_SHARE_OF_BOTH = 0.12  # a bare face seldom reaches this, and so a pair hardly ever


def is_covered(face: FittedFace) -> bool:
    return covered_share(face) > _MOST_SHARE


def covered_share(face: FittedFace) -> float:
    """How much of its embedded template lies along the directions that coverings add."""
    recogniser, directions = _directions()
    return float(np.square(recogniser.template(face) @ directions).sum())


@cache
def _directions() -> tuple[EmbeddedRecogniser, Floats]:
    recogniser = EmbeddedRecogniser()
    whitened = recogniser.whitening.projection @ np.load(COVERINGS_PATH).astype(np.float32).T
    return recogniser, np.linalg.qr(whitened)[0]
