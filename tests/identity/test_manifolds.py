import numpy as np
import pytest
from sklearn.base import clone

from sellion.errors import InputError
from sellion.identity.manifolds import METHODS, classifier, embedding


@pytest.mark.parametrize("method", METHODS)
def test_new_points_go_to_their_own_cluster(method):
    rng = np.random.default_rng(0)
    people = np.arange(120) % 4
    points = 2 * rng.normal(size=(4, 300))[people] + rng.normal(size=(120, 300))
    model = clone(classifier(method, 3)).fit(points[:60], people[:60])
    assert model.score(points[60:], people[60:]) == 1


def test_an_eigenmap_unrolls_a_spiral_and_places_new_points_along_it():
    def spiral(turn):
        return np.c_[turn * np.cos(turn), turn * np.sin(turn)]

    known, new = np.linspace(4, 14, 200), np.linspace(4.52, 13.52, 20)
    eigenmap = embedding("LE", 1).fit(spiral(known))
    along = eigenmap.transform(spiral(known))[:, 0]
    assert abs(np.corrcoef(along, known)[0, 1]) > 0.95
    expected = np.interp(new, known, along)
    assert eigenmap.transform(spiral(new))[:, 0] == pytest.approx(expected, abs=np.ptp(along) / 100)


def test_lpp_takes_the_direction_that_keeps_neighbours_where_pca_takes_the_longest():
    rng = np.random.default_rng(0)
    points = np.c_[rng.uniform(-5, 5, 200), np.arange(200) % 2 * 3 + rng.normal(0, 0.01, 200)]
    assert abs(embedding("PCA", 1).fit(points).components_[0, 0]) > 0.99
    assert abs(embedding("LPP", 1).fit(points).components_[0, 1]) > 0.99


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="PCA, LLE, LPP, LE"):
        embedding("t-SNE", 2)
