"""Recognisers: each turns a fitted face into a template. See docs/recognisers.md."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from sellion.errors import InputError
from sellion.identity.recognisers import deep
from sellion.identity.recognisers.calibration import Calibration
from sellion.identity.recognisers.embedded import EmbeddedRecogniser
from sellion.identity.recognisers.protocol import FittedFace, Recogniser, Template

__all__ = ["Calibration", "FittedFace", "Recogniser", "Template", "load_recogniser"]

_BY_NAME: dict[str, Callable[[], Recogniser]] = {
    "embedded": cache(EmbeddedRecogniser),
    "sface": deep.load_sface,
}
_BY_SUFFIX = {".onnx": deep.load_arcface, ".dat": deep.load_dlib}


def load_recogniser(spec: str | Path = "embedded") -> Recogniser:
    """One of "embedded", "sface", an ArcFace-style .onnx file, and dlib's .dat file."""
    if by_name := _BY_NAME.get(os.fspath(spec).lower()):
        return by_name()
    path = Path(os.path.abspath(os.path.expanduser(spec)))  # noqa: PTH100, PTH111 - keeps links
    if by_suffix := _BY_SUFFIX.get(path.suffix.lower()):
        return by_suffix(path)
    raise InputError(f"{spec}: a recogniser is embedded, sface, an .onnx file or dlib's .dat file")
