import math

import numpy as np
import pytest

from sellion.errors import InputError
from sellion.identity.fusion import Fusion, soft_distance


def test_eq_16_is_a_half_at_half_the_maps_diagonal():
    diagonal = 15 * math.sqrt(2)
    expected = [(1 - math.erf(2)) / 2, 0.5, (1 + math.erf(2)) / 2]
    assert soft_distance([0, diagonal / 2, diagonal], 15, 4) == pytest.approx(expected)


@pytest.mark.parametrize("told", [0, 0.5, 2])
def test_the_label_counts_for_as_much_as_it_tells(told):
    rng = np.random.default_rng(0)
    same = np.arange(20_000) % 2 == 0
    face, soft = rng.normal(1.0 * same), rng.normal(-told * same)
    fusion = Fusion.fit(face, soft, same)
    assert fusion.soft_weight == pytest.approx(-told, abs=0.1)
    assert fusion([1.0], [2.0]) == pytest.approx([1 + 2 * fusion.soft_weight])


def test_pairs_of_one_kind_are_refused():
    with pytest.raises(InputError):
        Fusion.fit([1, 2, 3], [1, 1, 2], [True] * 3)
