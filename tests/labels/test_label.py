import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sellion.errors import InputError
from sellion.labels import Label, distance_for_hit_rate, distances, merge

places = st.floats(-0.49, 14.49)
labels = st.builds(Label, st.tuples(places, places), st.floats(0.3, 8), st.just("a"))


def test_distance_is_between_cells_over_the_radii():
    a, b = Label((1.2, 0.9), 1.5, "a"), Label((3.6, 5.4), 2.0, "a")
    assert (b.row, b.col) == (4, 5)
    assert a.cells_to(b) == 5
    assert a.distance_to(b) == pytest.approx(2)


@given(labels, st.lists(labels, min_size=1, max_size=4))
def test_distances_are_symmetric_and_broadcast(one, others):
    many = distances(one.as_array(), np.array([other.as_array() for other in others]))
    assert many == pytest.approx([other.distance_to(one) for other in others])


@pytest.mark.parametrize("compare", [Label.distance_to, Label.cells_to, lambda *both: merge(both)])
def test_labels_of_different_models_are_not_compared(compare):
    with pytest.raises(InputError, match="different head models"):
        compare(Label((1, 1), 1, "a"), Label((1, 1), 1, "b"))


def test_merging_favours_the_surer_and_is_surer_still():
    merged = merge([Label((0, 0), 1.0, "a"), Label((10, 5), 3.0, "a")])
    assert merged.position == pytest.approx((1, 0.5))
    assert merged.radius <= 1
    assert 1 < merge([Label((0, 0), 2.0, "a")] * 1000).radius < 1.2  # but never certain


@pytest.mark.parametrize("bad", [((0, 0), 0), ((0, 0), math.inf), ((math.nan, 0), 1)])
def test_a_label_is_finite_with_a_radius(bad):
    with pytest.raises(InputError):
        Label(*bad, "a")


def test_more_hits_need_a_wider_threshold():
    limits = [distance_for_hit_rate(rate) for rate in (0.5, 0.95, 0.99, 1)]
    assert 0 < limits[0] < limits[1] < limits[2] < limits[3] == math.inf
    for rate in (0, 99, math.nan):
        with pytest.raises(InputError, match="hit rate"):
            distance_for_hit_rate(rate)
