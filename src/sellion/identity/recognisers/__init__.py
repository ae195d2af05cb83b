"""Recognisers: each turns a fitted face into a template."""

from functools import cache
from pathlib import Path

from sellion.errors import InputError
from sellion.identity.recognisers.calibration import Calibration
from sellion.identity.recognisers.embedded import EmbeddedRecogniser
from sellion.identity.recognisers.protocol import FittedFace, Recogniser, Template

__all__ = ["Calibration", "FittedFace", "Recogniser", "Template", "load_recogniser"]


@cache
def load_recogniser(spec: str | Path = "embedded") -> Recogniser:
    if spec == "embedded":
        return EmbeddedRecogniser()
    raise InputError(f"{spec}: not a recogniser")
