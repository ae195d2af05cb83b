"""The recogniser that ships with sellion: local descriptors in a whitened space."""

import hashlib
from pathlib import Path

import numpy as np

from sellion.identity.recognisers.calibration import Calibration
from sellion.identity.recognisers.descriptors import describe
from sellion.identity.recognisers.protocol import FittedFace, Template, as_template

WHITENING_PATH = Path(__file__).parent / "data" / "whitening.npz"


class EmbeddedRecogniser:
    spec = "embedded"

    def __init__(self, path: Path = WHITENING_PATH) -> None:
        self.fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()
        with np.load(path) as arrays:
            self._mean, self._projection = arrays["mean"], arrays["projection"].astype(np.float32)
            self.calibration = Calibration.from_json(str(arrays["calibration"]))

    def template(self, face: FittedFace) -> Template:
        return as_template(self._projection @ (describe(face) - self._mean))
