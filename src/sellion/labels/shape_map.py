"""The self-organising map of head shapes (Proença et al., sections III-B and C)."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sellion.errors import InputError
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel, LandmarkMap
from sellion.labels import som
from sellion.labels.label import Label
from sellion.labels.traits import Reading, traits_of_model

DEFAULT_SIZE = 15
MAX_SIZE = 50

_HEADS = 20_000
_ROUNDING_VARIANCE = 2 / 12  # of a position that is known only by its cell
_PARTS = ("mean_traits", "traits_per_shape", "nodes", "cell_means", "cell_covariances")


@dataclass(frozen=True, eq=False)
class ShapeMap:
    """A square of cells over a model's population, with similar heads in neighbouring cells.

    Heads are compared by two traits: the directions of shape that differ most between people,
    relative to the error of measuring them.
    """

    model: HeadModel
    mean_traits: Floats
    """(2,): those of the mean head."""
    traits_per_shape: Floats
    """(2, K)"""
    nodes: Floats
    """(size, size, 2) traits. A head belongs to the cell with the nearest node."""
    cell_means: Floats
    """(size, size, 2): the mean traits of each cell's heads."""
    cell_covariances: Floats
    """(size, size, 2, 2): how their traits vary."""

    def __post_init__(self) -> None:
        size = max((*self.nodes.shape[:1], 2))
        shapes = (2,), (2, len(self.model.shape_mm)), *[(size, size, 2)] * 2, (size, size, 2, 2)
        for array, shape in zip(self.parts.values(), shapes, strict=True):
            if array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
                raise InputError("the head model's shape map is damaged")

    @staticmethod
    @lru_cache(8)
    def of(model: HeadModel) -> "ShapeMap":
        """The map in the model's file; for a model without one, the default map is trained."""
        if not any(f"map_{name}" in model.parts for name in _PARTS):
            return ShapeMap.train(model)
        return ShapeMap(model, *(model.parts.get(f"map_{name}", np.empty(0)) for name in _PARTS))

    @classmethod
    def train(cls, model: HeadModel, size: int = DEFAULT_SIZE, seed: int = 0) -> "ShapeMap":
        """Organise heads that are drawn from the model."""
        check_size(size)
        mean, per_shape = traits_of_model(model)
        count = max(_HEADS, 40 * size**2)
        traits = np.random.default_rng(seed).standard_normal((count, per_shape.shape[1]))
        traits = mean + traits @ per_shape.T
        nodes = som.train(traits, size)
        cells = som.nearest(nodes, traits)
        # A node counts as one of its cell's heads, so that no cell is empty.
        members = [np.vstack([traits[cells == i], n]) for i, n in enumerate(nodes.reshape(-1, 2))]
        means = np.reshape([heads.mean(axis=0) for heads in members], nodes.shape)
        spreads = np.reshape([np.cov(heads.T, bias=True) for heads in members], (*nodes.shape, 2))
        arrays = mean, per_shape, nodes, means, spreads
        return cls(model, *(array.astype(np.float32) for array in arrays))

    @property
    def size(self) -> int:
        """Cells along each side."""
        return len(self.nodes)

    @property
    def parts(self) -> dict[str, NDArray[Any]]:
        """The arrays to keep in `HeadModel.parts`."""
        return {f"map_{name}": getattr(self, name) for name in _PARTS}

    @cached_property
    def model_id(self) -> str:
        arrays = self.model.mean_mm, self.traits_per_shape, self.nodes
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:12]

    @cached_property
    def centroids(self) -> Floats:
        """(size, size, K): each cell's mean head, as a shape for `HeadModel.vertices_mm`."""
        per_trait = np.linalg.pinv(self.traits_per_shape)
        centroids: Floats = (self.cell_means - self.mean_traits) @ per_trait.T
        return centroids

    def landmark_covariances_mm2(self, places: LandmarkMap) -> Floats:
        """(size, size, N, 3, 3): how each landmark varies among a cell's heads (section III-C)."""
        per_shape_mm = places.interpolate(self.model.shape_mm)
        per_trait_mm = np.einsum("knc,kt->nct", per_shape_mm, np.linalg.pinv(self.traits_per_shape))
        # The population is Gaussian, so a cell differs from it only in how the traits vary.
        change = self.cell_covariances - self.traits_per_shape @ self.traits_per_shape.T
        change_mm2 = per_trait_mm @ change[:, :, None] @ per_trait_mm.swapaxes(1, 2)
        covariances_mm2: Floats = np.einsum("kna,knb->nab", per_shape_mm, per_shape_mm) + change_mm2
        return covariances_mm2

    def label(self, shape: Floats, covariance: Floats) -> Label:
        """The label of an estimate of the model's leading directions, given its error.

        Directions past the end of `shape` are unknown, and count toward the radius.
        """
        known, unknown = (
            self.traits_per_shape[:, : len(shape)],
            self.traits_per_shape[:, len(shape) :],
        )
        variance = np.vdot(known @ covariance, known) + np.vdot(unknown, unknown)
        return self.place(Reading(self.mean_traits + known @ shape, float(variance) / 2))

    def place(self, reading: Reading) -> Label:
        offsets = reading.traits - self.nodes
        row, col = divmod(int(np.einsum("rct,rct->rc", offsets, offsets).argmin()), self.size)
        inside = (self._cells_per_trait[row, col] @ offsets[row, col]).tolist()
        down, right = (min(max(step, -0.499), 0.499) for step in inside)
        radius = math.sqrt(reading.variance * self._mean_squared_scale + _ROUNDING_VARIANCE)
        return Label((row + down, col + right), radius, self.model_id)

    @cached_property
    def _cells_per_trait(self) -> Floats:
        """(size, size, 2, 2): the map's local scale."""
        return np.linalg.pinv(np.stack([np.gradient(self.nodes, axis=a) for a in (0, 1)], axis=-1))

    @cached_property
    def _mean_squared_scale(self) -> float:
        """For radii. The local scale would make the rim, where bad readings land, the surest."""
        return float((self._cells_per_trait**2).sum()) / self.size**2


def check_size(size: int) -> None:
    if not 2 <= size <= MAX_SIZE:
        raise InputError(f"a shape map has 2 to {MAX_SIZE} cells along a side, not {size}")
