"""Heads over time: when to run the networks, which face is which, and the result of a frame."""

from sellion.appearance import RectifiedFace
from sellion.tracking.result import Face, Frame, Mesh, Solution
from sellion.tracking.tracker import Tracker, needs_compiling

__all__ = ["Face", "Frame", "Mesh", "RectifiedFace", "Solution", "Tracker", "needs_compiling"]
