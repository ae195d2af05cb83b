import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sellion
from sellion.evaluate import london
from sellion.geometry import Lens
from sellion.labels import distance_for_hit_rate
from sellion.labels.calibration import Calibration
from sellion.labels.traits import Evidence, Reading


def test_traits_ignore_place_size_and_roll():
    face_mm = Calibration.shipped().face_mm * [1.05, 1, 1]
    moved = 2.5 * Rotation.from_euler("z", 40, degrees=True).apply(face_mm) + [300, 80, 9]
    assert Reading.of(moved, 1, 0).traits == pytest.approx(Reading.of(face_mm, 1, 0).traits)


def test_few_pixels_make_a_reading_less_sure():
    face_mm = Calibration.shipped().face_mm
    assert Reading.of(0.3 * face_mm, 1, 0).variance > Reading.of(face_mm, 1, 0).variance


def test_looks_count_by_time_and_not_by_frame_rate():
    def variance(rate_hz):
        evidence = Evidence()
        for frame in range(4 * rate_hz + 1):
            total = evidence.add(Reading(np.ones(2), 1.0), frame / rate_hz)
        assert total.traits == pytest.approx([1, 1])
        return total.variance

    assert variance(30) == pytest.approx(variance(3), rel=0.01)
    assert 0.2 < variance(3) < 0.8


def test_a_label_survives_a_mirror_and_a_wrong_lens(astronaut):
    label = sellion.analyze(astronaut)[0].label
    for other in (
        sellion.analyze(astronaut[:, ::-1].copy())[0].label,
        sellion.analyze(astronaut, camera=Lens(fov_deg=10))[0].label,
    ):
        assert math.dist(label.position, other.position) < label.radius


def test_a_label_grows_surer_along_a_track(carphone):
    faces = [frame.faces[0] for frame in sellion.track(carphone) if frame.faces]
    assert faces[-1].reading.variance < 0.8 * faces[0].reading.variance
    assert faces[-1].label.distance_to(faces[0].label) < distance_for_hit_rate(0.95)


def test_expression(astronaut):
    face = sellion.analyze(astronaut)[0]
    assert face.expression == "happy"
    assert face.smile_probability > 0.8
    assert replace(face, actions=dict.fromkeys(face.actions, 0.0)).expression == "neutral"
    assert replace(face, actions=dict.fromkeys(face.actions, math.nan)).expression is None


def test_a_smile_hardly_moves_the_label_of_people_never_fitted_on(shared_data):
    pairs = [
        [sellion.analyze(person / f"{mood}_front.jpg")[0].label for mood in ("neutral", "smiling")]
        for person in london.people(shared_data / "london", held_out=True)
    ]
    own = np.mean([a.cells_to(b) for a, b in pairs])
    others = np.mean([a.cells_to(b) for a, _ in pairs for _, b in pairs])
    assert own < 0.5 * others
