"""The rectified face, and tracking by its appearance (Raducanu and Dornaika, section 2)."""

from sellion.appearance.grid import FaceGrid
from sellion.appearance.online import Alignment, OnlineAppearance
from sellion.appearance.rectify import RectifiedFace, rectify
from sellion.appearance.sampler import FaceSampler, Samples
from sellion.appearance.snapshot import Snapshot

__all__ = [
    "Alignment",
    "FaceGrid",
    "FaceSampler",
    "OnlineAppearance",
    "RectifiedFace",
    "Samples",
    "Snapshot",
    "rectify",
]
