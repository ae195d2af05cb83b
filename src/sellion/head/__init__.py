"""The 3D head: its linear model and the places of landmarks on it.

Surveys and synthesis load SciPy, so they are imported from their own modules.
"""

from sellion.head.landmarks import SCHEMES, LandmarkMap, landmark_map
from sellion.head.model import ACTION_NAMES, HeadModel

__all__ = ["ACTION_NAMES", "SCHEMES", "HeadModel", "LandmarkMap", "landmark_map"]
