"""Pose and label from few, wrong or cluttered landmarks (Proença et al.). See docs/solve.md."""

from sellion.fitting.hypotheses.prototypes import Prototypes
from sellion.fitting.hypotheses.solver import MAX_CANDIDATES, LandmarkFit, Outcome, Solver

__all__ = ["MAX_CANDIDATES", "LandmarkFit", "Outcome", "Prototypes", "Solver"]
