"""The rectified face, and tracking by its appearance (Raducanu and Dornaika, section 2)."""

from sellion.appearance.grid import FaceGrid
from sellion.appearance.online import Alignment, OnlineAppearance
from sellion.appearance.rectify import RectifiedFace, rectify
from sellion.appearance.sampler import FaceSampler, Samples

__all__ = [
    "Alignment",
    "FaceGrid",
    "FaceSampler",
    "OnlineAppearance",
    "RectifiedFace",
    "Samples",
    "rectify",
]
