"""Soft labels: which kind of head shape a face has, and whether it smiles."""

from sellion.labels.expression import Expression, smile_probability
from sellion.labels.label import Label, distance_for_hit_rate, distances, merge
from sellion.labels.shape_map import ShapeMap

__all__ = [
    "Expression",
    "Label",
    "ShapeMap",
    "distance_for_hit_rate",
    "distances",
    "merge",
    "smile_probability",
]
