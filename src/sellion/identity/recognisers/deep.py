"""Recognisers that run a deep network: SFace, any ArcFace-style file, and dlib's ResNet."""

import contextlib
import hashlib
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats
from sellion.identity.recognisers import dlib_file
from sellion.identity.recognisers.calibration import Calibration
from sellion.identity.recognisers.chips import aligned_chip
from sellion.identity.recognisers.dlib_graph import as_onnx
from sellion.identity.recognisers.protocol import FittedFace, Template, as_template
from sellion.networks.onnx_runtime import OnnxNetwork, import_extra, scales_its_input

DLIB_CALIBRATION_PATH = Path(__file__).parent / "data" / "dlib_calibration.json"
SFACE_REPOSITORY, SFACE_FILE = (
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
)
MAX_FILE_BYTES = 2**31 - 1  # the most that a protocol buffer holds

_DLIB_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
# OpenCV gives 99.6% on LFW at a cosine of 0.363, so at most 0.8% of its impostors pass: 2.4
# sigmas. Centring them on 0, below their true mean, makes the tail wider than it is.
_SFACE_CALIBRATION = Calibration(centre=0.0, spread=math.atanh(0.363) / 2.4, people=1)
_VERSION = 3  # of the chips and of the conversion; another one makes other templates


class Framing(NamedTuple):
    """Where a network expects some landmarks of a scheme to be."""

    side_px: int
    scheme: str
    landmarks: list[int]
    places_px: Floats


_ARCFACE_FRAMING = Framing(
    112,
    "five",
    [0, 1, 2, 3, 4],
    np.c_[
        [38.2946, 73.5318, 56.0252, 41.5493, 70.7299], [51.6963, 51.5014, 71.7366, 92.3655, 92.2041]
    ],
)
# Where the fit's landmarks fall in dlib's own chips (padding 0.25) of London's frontal portraits.
# dlib aligns by eyes and nose alone; brows, mouth and chin keep a turned face at its size.
_DLIB_PLACES_PX = np.c_[
    [34.8, 59.1, 87.8, 112.2, 73.5, 50.3, 96.7, 73.5, 42.0, 105.0],
    [45.3, 47.2, 47.2, 45.3, 85.9, 101.5, 101.5, 139.5, 27.6, 27.6],
]
_DLIB_ZOOM = 0.95  # a little more of the head keeps a turned face in the chip
_DLIB_FRAMING = Framing(
    dlib_file.SIDE_PX,
    "ibug68",
    [36, 39, 42, 45, 33, 48, 54, 8, 19, 24],
    _DLIB_ZOOM * _DLIB_PLACES_PX + (1 - _DLIB_ZOOM) * dlib_file.SIDE_PX / 2,
)


@dataclass(frozen=True, eq=False)
class DeepRecogniser:
    spec: str
    fingerprint: str
    calibration: Calibration | None
    network: OnnxNetwork
    framing: Framing
    takes_levels: bool
    """Whether the network takes 0 to 255, rather than -1 to 1."""
    adds_mirror: bool = False
    """Whether the mirrored chip is run too, which takes twice as long and errs less."""

    def template(self, face: FittedFace) -> Template:
        side_px, scheme, landmarks, places_px = self.framing
        points_px = face.landmarks_px(scheme)[landmarks]
        chip = aligned_chip(face.picture, points_px, places_px, side_px).astype(np.float32)
        chip = chip if self.takes_levels else chip / 127.5 - 1
        vector = self.network(chip)
        return as_template(vector + self.network(chip[:, ::-1]) if self.adds_mirror else vector)


def load_sface() -> DeepRecogniser:
    """From the Hugging Face hub's cache; downloaded only if it is not there."""
    hub = import_extra("huggingface_hub")
    path = hub.try_to_load_from_cache(SFACE_REPOSITORY, SFACE_FILE)
    if not isinstance(path, str):
        try:
            path = hub.hf_hub_download(SFACE_REPOSITORY, SFACE_FILE)
        except Exception as error:  # its HTTP library's errors come through as they are
            raise InputError(
                f"sface: {SFACE_REPOSITORY} could not be downloaded ({type(error).__name__}); "
                f"fetch {SFACE_FILE} yourself and give its path"
            ) from error
    content = _read(Path(path))
    network = OnnxNetwork(content, _ARCFACE_FRAMING.side_px, path)
    fingerprint = _fingerprint(hashlib.sha256(content).hexdigest())
    return DeepRecogniser(
        "sface", fingerprint, _SFACE_CALIBRATION, network, _ARCFACE_FRAMING, takes_levels=True
    )


def load_arcface(path: Path) -> DeepRecogniser:
    content = _read(path)
    network = OnnxNetwork(content, _ARCFACE_FRAMING.side_px, str(path))
    fingerprint = _fingerprint(hashlib.sha256(content).hexdigest())
    return DeepRecogniser(
        str(path), fingerprint, None, network, _ARCFACE_FRAMING, scales_its_input(content)
    )


def load_dlib(path: Path) -> DeepRecogniser:
    content = _read(path)
    digest = hashlib.sha256(content).hexdigest()
    fingerprint = _fingerprint(digest)
    converted = import_extra("platformdirs").user_cache_path("sellion") / f"{fingerprint}.onnx"
    try:
        network = OnnxNetwork(_read(converted), dlib_file.SIDE_PX, str(path))
    except InputError:
        network = OnnxNetwork(_convert(path, content, converted), dlib_file.SIDE_PX, str(path))
    # Weights that someone trained further have the same layout, but other scores.
    calibration = None
    if digest == _DLIB_SHA256:
        calibration = Calibration.from_json(DLIB_CALIBRATION_PATH.read_text("ascii"))
    return DeepRecogniser(
        str(path),
        fingerprint,
        calibration,
        network,
        _DLIB_FRAMING,
        takes_levels=True,
        adds_mirror=True,
    )


def _convert(path: Path, content: bytes, keep_at: Path) -> bytes:
    try:
        weights = dlib_file.read_weights(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    graph = as_onnx(weights)
    with contextlib.suppress(OSError):  # without a cache, the next start converts it again
        keep_at.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=keep_at.parent) as folder:
            unfinished = Path(folder) / keep_at.name
            unfinished.write_bytes(graph)
            unfinished.replace(keep_at)
    return graph


def _fingerprint(digest: str) -> str:
    return f"{digest[:32]}-{_VERSION}"


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise InputError(f"{path}: not a file of at most 2 GB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
