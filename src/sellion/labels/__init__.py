"""Soft labels: which kind of head shape a face has, and whether it smiles."""

from sellion.labels.label import Label, distance_for_hit_rate, merge
from sellion.labels.shape_map import ShapeMap

__all__ = ["Label", "ShapeMap", "distance_for_hit_rate", "merge"]
