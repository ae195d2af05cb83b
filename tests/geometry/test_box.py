import pytest
from hypothesis import given
from hypothesis import strategies as st

from sellion.geometry import Box

boxes = st.builds(Box, *[st.integers(-8, 8)] * 2, *[st.integers(0, 12)] * 2)


def cells(box):
    return {(box.x + i, box.y + j) for i in range(box.w) for j in range(box.h)}


@given(boxes, boxes)
def test_intersection_and_overlap_agree_with_counting_cells(a, b):
    both, either = cells(a) & cells(b), cells(a) | cells(b)
    assert cells(a.intersection(b)) == both
    assert a.overlap(b) == pytest.approx(len(both) / max(len(either), 1))


def test_a_box_runs_right_and_down_from_its_corner():
    box = Box(10, 20, 40, 10)
    assert box.centre_px == (30, 25)
    assert box.contains(49, 29)
    assert not any(box.contains(*point) for point in [(9, 25), (51, 25), (30, 19), (30, 31)])
