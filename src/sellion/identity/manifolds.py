"""Raducanu and Dornaika's four embeddings (section 3), as scikit-learn estimators.

Each orders its components from the most to the least important, so the first d columns of an
embedding are the embedding in d dimensions.
"""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.manifold import LocallyLinearEmbedding, spectral_embedding
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted, validate_data

from sellion.errors import InputError
from sellion.geometry.arrays import Floats

METHODS = ("PCA", "LLE", "LPP", "LE")
NEIGHBOURS = 5

_LPP_VARIANCE = 0.98
_FAINT_LINK = 1e-6
_LEAST_EIGENVALUE = 0.05


def embedding(method: str, dimensions: int, neighbours: int = NEIGHBOURS) -> Any:
    """An unfitted transformer for one of `METHODS`."""
    match method.upper():
        case "PCA":
            return PCA(dimensions, svd_solver="full")
        case "LLE":
            return LocallyLinearEmbedding(
                n_neighbors=neighbours, n_components=dimensions, eigen_solver="dense"
            )
        case "LPP":
            return LocalityPreservingProjection(dimensions, neighbours)
        case "LE":
            return LaplacianEigenmap(dimensions, neighbours)
    raise InputError(f"the methods are {', '.join(METHODS)}, not {method!r}")


def classifier(method: str, dimensions: int, neighbours: int = NEIGHBOURS) -> Pipeline:
    """The embedding and its nearest neighbour. It takes one row of grey levels for each face."""
    return make_pipeline(embedding(method, dimensions, neighbours), KNeighborsClassifier(1))


class _OnNeighbourGraph(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, n_components: int = 2, n_neighbors: int = NEIGHBOURS) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors

    def _fit_graph(self, points: Floats) -> Floats:
        """Heat-kernel weights between two points of which either is near the other."""
        count = min(self.n_neighbors, len(points) - 1)
        self.neighbours_ = NearestNeighbors(n_neighbors=count).fit(points)
        distances, nearest = self.neighbours_.kneighbors()
        self.heat_ = max(float(np.mean(distances**2)), 1e-12)
        # Faint links join the graph's islands, whose eigenvectors would otherwise be arbitrary.
        weights = np.full((len(points), len(points)), _FAINT_LINK)
        np.put_along_axis(weights, nearest, self._weights(distances), axis=1)
        np.fill_diagonal(weights, 0)
        return np.asarray(np.maximum(weights, weights.T))

    def _weights(self, distances: Floats) -> Floats:
        return np.asarray(np.exp(-(distances**2) / self.heat_) + _FAINT_LINK)


class LocalityPreservingProjection(_OnNeighbourGraph):
    """The linear map that keeps neighbours together (He and Niyogi 2003).

    It is found among the principal components with 98% of the variance, since with more pixels
    than faces it has no unique answer. So it may give fewer than `n_components`.
    """

    def fit(self, points: Floats, y: object = None) -> Self:  # noqa: ARG002
        points = validate_data(self, points, dtype=np.float64, ensure_min_samples=2)
        weights = self._fit_graph(points)
        pca = PCA(_LPP_VARIANCE, svd_solver="full").fit(points)
        reduced = pca.transform(points)
        spread = reduced.T * weights.sum(axis=1) @ reduced
        _, vectors = linalg.eigh(spread - reduced.T @ weights @ reduced, spread)
        vectors = vectors[:, : self.n_components]
        self.mean_ = pca.mean_
        self.components_ = (vectors / np.linalg.norm(vectors, axis=0)).T @ pca.components_
        return self

    def transform(self, points: Floats) -> Floats:
        check_is_fitted(self)
        points = validate_data(self, points, reset=False)
        return np.asarray((points - self.mean_) @ self.components_.T)


class LaplacianEigenmap(_OnNeighbourGraph):
    """Belkin and Niyogi's eigenmap (2003), with Nyström's extension to new points.

    The extension divides by each eigenvalue of the random walk on the graph, so components
    whose eigenvalue is near 0 or below are left out. It may give fewer than `n_components`.
    """

    def fit(self, points: Floats, y: object = None) -> Self:  # noqa: ARG002
        points = validate_data(self, points, dtype=np.float64, ensure_min_samples=3)
        weights = self._fit_graph(points)
        count = min(self.n_components, len(points) - 2)
        vectors = spectral_embedding(weights, n_components=count, random_state=0)
        degrees = weights.sum(axis=1, keepdims=True)
        values = (vectors * (weights @ vectors)).sum(axis=0) / (degrees * vectors**2).sum(axis=0)
        kept = max(int((values > _LEAST_EIGENVALUE).sum()), 1)
        self.embedding_, self.eigenvalues_ = vectors[:, :kept], values[:kept]
        return self

    def transform(self, points: Floats) -> Floats:
        check_is_fitted(self)
        points = validate_data(self, points, dtype=np.float64, reset=False)
        distances, nearest = self.neighbours_.kneighbors(points)
        steps = self._weights(distances)
        steps /= steps.sum(axis=1, keepdims=True)
        extended = np.einsum("nk,nkd->nd", steps, self.embedding_[nearest]) / self.eigenvalues_
        is_known = distances[:, :1] ** 2 < 1e-9 * self.heat_
        return np.asarray(np.where(is_known, self.embedding_[nearest[:, 0]], extended))
