"""The paper's own map and its classifier of expressions by cell (section V-G), for comparison.

It is laid over landmarks as they are: no error is weighed, and a smile stays in the head.
"""

from dataclasses import dataclass

import numpy as np

from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel, landmark_map
from sellion.labels import som
from sellion.labels.shape_map import DEFAULT_SIZE

SCHEME = "ibug68"

_HEADS = 5000
# Each happy head has from a third of this to all of it.
_BROAD_SMILE = {"smile": 1.0, "upper_lip_raise": 0.4, "lower_lip_drop": 0.4, "jaw_drop": 0.1}


@dataclass(frozen=True, eq=False)
class PlainMap:
    nodes: Floats
    """(size, size, 68 * 3)"""
    happy_share: Floats
    """(size, size): the share of each cell's heads that smile, which is Bayes' posterior."""

    @classmethod
    def train(
        cls, model: HeadModel, *, with_smiles: bool, size: int = DEFAULT_SIZE, seed: int = 0
    ) -> "PlainMap":
        """Organise neutral heads and, `with_smiles`, a happy twin of each."""
        rng, places = np.random.default_rng(seed), landmark_map(SCHEME)
        shapes = rng.standard_normal((_HEADS, len(model.shape_mm)))
        heads_mm = np.tensordot(shapes, places.interpolate(model.shape_mm), 1)
        heads_mm += places.interpolate(model.mean_mm)
        if with_smiles:
            actions = [_BROAD_SMILE.get(name, 0) for name in model.action_names]
            smile_mm = np.tensordot(actions, places.interpolate(model.action_mm), 1)
            happy_mm = heads_mm + rng.uniform(1 / 3, 1, (_HEADS, 1, 1)) * smile_mm
            heads_mm = np.concatenate([heads_mm, happy_mm])
        heads = _sizeless(heads_mm)
        nodes = som.train(heads, size)
        cells = som.nearest(nodes, heads)
        everyone, happy = (np.bincount(c, minlength=size**2) for c in (cells, cells[_HEADS:]))
        return cls(nodes, np.reshape((happy + 0.5) / (everyone + 1), (size, size)))

    def cells(self, heads_mm: Floats) -> Ints:
        """(N, 2) rows and columns for (N, 68, 3) landmarks in the head frame."""
        return np.column_stack(
            divmod(som.nearest(self.nodes, _sizeless(heads_mm)), len(self.nodes))
        )

    def smile_probabilities(self, heads_mm: Floats) -> Floats:
        rows, cols = self.cells(heads_mm).T
        return np.asarray(self.happy_share[rows, cols])


def _sizeless(heads_mm: Floats) -> Floats:
    """One photo cannot tell a head's size, so it must not decide the cell."""
    centred_mm = (heads_mm - heads_mm.mean(axis=1, keepdims=True)).reshape(len(heads_mm), -1)
    heads: Floats = centred_mm / np.linalg.norm(centred_mm, axis=1, keepdims=True)
    return heads
