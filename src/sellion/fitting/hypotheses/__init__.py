"""Pose and label from few, wrong or cluttered landmarks (Proença et al.). See docs/solve.md."""

from sellion.fitting.hypotheses.prototypes import Prototypes
from sellion.fitting.hypotheses.solver import LandmarkFit, Outcome, Solver, needs_compiling

__all__ = ["LandmarkFit", "Outcome", "Prototypes", "Solver", "needs_compiling"]
