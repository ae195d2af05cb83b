import numpy as np
import pytest
from scipy.spatial import KDTree

from sellion.errors import InputError
from sellion.head import HeadModel, landmark_map

MODEL = HeadModel.default()


def points_mm(scheme):
    return landmark_map(scheme).interpolate(MODEL.mean_mm)


@pytest.mark.parametrize(
    ("scheme", "count"), [("aflw21", 21), ("ibug68", 68), ("mediapipe468", 468), ("five", 5)]
)
def test_numbered_schemes_count_from_zero_and_are_barycentric(scheme, count):
    landmarks = landmark_map(scheme)
    assert landmarks.names == tuple(map(str, range(count)))
    assert np.allclose(landmarks.weights.sum(axis=1), 1, atol=2e-3)


@pytest.mark.parametrize("scheme", ["anatomical", "aflw21", "ibug68", "five"])
def test_every_point_has_its_mirror_image(scheme):
    distances_mm, _ = KDTree(points_mm(scheme)).query(points_mm(scheme) * [-1, 1, 1])
    assert distances_mm.max() < 0.01


def test_anatomical_sides_are_the_subjects():
    for name, (x_mm, _, _) in zip(
        landmark_map("anatomical").names, points_mm("anatomical"), strict=True
    ):
        assert np.sign(round(x_mm)) == name.endswith("_left") - name.endswith("_right")


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("pronasale", {"five": 2, "aflw21": 14, "ibug68": 30}),
        ("pupil_right", {"five": 0, "aflw21": 7}),
        ("ectocanthus_right", {"aflw21": 6, "ibug68": 36}),
        ("endocanthus_left", {"aflw21": 9, "ibug68": 42}),
        ("cheilion_left", {"five": 4, "aflw21": 19, "ibug68": 54}),
        ("labiale_inferius", {"ibug68": 57}),
        ("otobasion_inferius_right", {"aflw21": 12}),
    ],
)
def test_schemes_agree_on_the_points_they_share(name, numbers):
    place_mm = points_mm("anatomical")[landmark_map("anatomical").index(name)]
    for scheme, number in numbers.items():
        assert np.linalg.norm(points_mm(scheme)[number] - place_mm) < 2


def test_interpolation_keeps_leading_axes_and_is_linear():
    five = landmark_map("five")
    directions_mm = five.interpolate(MODEL.shape_mm)
    expected_mm = points_mm("five") + directions_mm[0] - directions_mm[1]
    assert np.allclose(five.interpolate(MODEL.vertices_mm([1, -1])), expected_mm, atol=1e-4)


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="choose from anatomical"):
        landmark_map("dlib")
    with pytest.raises(InputError, match="'elbow'"):
        landmark_map("anatomical").index("elbow")
