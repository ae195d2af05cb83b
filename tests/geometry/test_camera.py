import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sellion.errors import InputError
from sellion.geometry import Camera, Lens

CAMERA = Camera(640, 480, 520, 510, 300, 250)
points_mm = st.tuples(st.floats(-500, 500), st.floats(-500, 500), st.floats(100, 5000)).map(
    np.array
)


def test_x_is_right_y_is_down_and_the_axis_meets_the_principal_point():
    seen_px = CAMERA.project_px(np.array([[0.0, 0, 700], [100, 200, 1000]]))
    assert seen_px == pytest.approx(np.array([[300, 250], [352, 352]]))


@given(points_mm, st.floats(0.1, 10))
def test_a_ray_is_one_pixel(point_mm, factor):
    assert CAMERA.project_px(point_mm * factor) == pytest.approx(CAMERA.project_px(point_mm))


@given(points_mm, st.sampled_from([0.25, 0.5, 1, 3]))
def test_a_point_keeps_its_place_in_a_scaled_picture(point_mm, scale):
    scaled = CAMERA.for_size(int(640 * scale), int(480 * scale))
    from_corner_px = CAMERA.project_px(point_mm) + 0.5
    assert scaled.project_px(point_mm) + 0.5 == pytest.approx(from_corner_px * scale, abs=1e-9)


@pytest.mark.parametrize("size_px", [(480, 640), (1920, 1080)])
def test_a_picture_of_another_shape_is_refused(size_px):
    with pytest.raises(InputError, match="640x480"):
        CAMERA.for_size(*size_px)


def test_the_default_lens_is_openfaces_either_way_up():
    assert Lens().for_size(640, 480) == Camera(640, 480, 500, 500, 319.5, 239.5)
    assert Lens().for_size(960, 1280).fx_px == 1000


def test_a_focal_length_holds_at_any_size():
    assert Lens(focal_px=1500).for_size(450, 300) == Camera.from_focal(450, 300, 1500)


@given(st.floats(1, 170))
def test_the_field_of_view_spans_the_longer_side(fov_deg):
    edge_mm = np.array([0, math.tan(math.radians(fov_deg / 2)), 1])
    assert Lens(fov_deg=fov_deg).for_size(480, 640).project_px(edge_mm)[1] == pytest.approx(639.5)


@pytest.mark.parametrize("value", [0, -1, math.inf, math.nan])
def test_impossible_optics_are_refused(value):
    with pytest.raises(InputError, match="focal length"):
        Camera.from_focal(640, 480, value)
    with pytest.raises(InputError, match="focal length"):
        Lens(focal_px=value)
    with pytest.raises(InputError, match="field of view"):
        Lens(fov_deg=value)


def test_a_focal_length_and_a_field_of_view_together_are_refused():
    with pytest.raises(InputError, match="not both"):
        Lens(focal_px=500, fov_deg=60)
