"""The recogniser that ships with sellion: local descriptors in a whitened space."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.identity.recognisers.calibration import Calibration
from sellion.identity.recognisers.descriptors import describe
from sellion.identity.recognisers.protocol import FittedFace, Template, as_template

WHITENING_PATH = Path(__file__).parent / "data" / "whitening.npz"


@dataclass(frozen=True, eq=False)
class Whitening:
    """A linear map after which one person's photos vary by about 1 in every direction."""

    mean: Floats
    projection: Floats
    """(dimensions, descriptor's length)"""

    def __call__(self, descriptors: Floats) -> Floats:
        return np.asarray((descriptors - self.mean) @ self.projection.T)

    def save(self, path: Path, calibration: Calibration) -> None:
        """With a byte for each number of the projection, which is more than the fit knows."""
        steps = np.maximum(np.abs(self.projection).max(axis=0), 1e-12) / 127
        codes = np.rint(self.projection / steps).astype(np.int8)
        np.savez(path, mean=self.mean, codes=codes, steps=steps, calibration=calibration.as_json())


class EmbeddedRecogniser:
    spec = "embedded"

    def __init__(self) -> None:
        # Other descriptors need another whitening, so its file stands for both.
        self.fingerprint = hashlib.sha256(WHITENING_PATH.read_bytes()).hexdigest()[:32]
        with np.load(WHITENING_PATH) as arrays:
            self.whitening = Whitening(arrays["mean"], arrays["codes"] * arrays["steps"])
            self.calibration = Calibration.from_json(str(arrays["calibration"]))

    def template(self, face: FittedFace) -> Template:
        return as_template(self.whitening(describe(face)))
