"""Pixels as they arrive, and the small parts of them that the networks and the tracker read."""

from sellion.imaging.grey import GreyPatch
from sellion.imaging.picture import Picture

__all__ = ["GreyPatch", "Picture"]
