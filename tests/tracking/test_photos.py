import cv2
import numpy as np
import pytest
from PIL import Image

import sellion
from sellion import Lens
from tests.tracking.stage import head_of, scene

LONG_LENS = Lens(fov_deg=15)


def test_a_mirror_flips_yaw_and_roll(grace_hopper):
    (face,), (mirrored,) = (sellion.analyze(a) for a in (grace_hopper, grace_hopper[:, ::-1]))
    expected_deg = np.multiply(face.pose.as_angles(), [-1, 1, -1])
    assert mirrored.pose.as_angles() == pytest.approx(expected_deg, abs=4)


def test_distance_follows_the_focal_length(astronaut):
    near, far = (sellion.analyze(astronaut, camera=Lens(f))[0].pose for f in (1000, 2000))
    assert far.position_mm[2] / near.position_mm[2] == pytest.approx(2, rel=0.03)


def test_fitted_pupils_lie_on_the_pupils(astronaut):
    right_px, left_px = sellion.analyze(astronaut)[0].landmarks_px("five")[:2]
    assert right_px == pytest.approx((203, 101), abs=3)
    assert left_px == pytest.approx((247, 104), abs=3)


def test_a_broad_smile_does_not_drop_the_corners_of_the_mouth(astronaut):
    actions = sellion.analyze(astronaut)[0].actions
    assert actions["smile"] > 0.3
    assert actions["lip_corner_drop"] == 0


def test_a_face_that_fills_a_small_crop_is_found(astronaut):
    assert len(sellion.analyze(astronaut[70:170, 175:275])) == 1


def test_near_and_far_faces_of_a_4k_group_are_all_found(astronaut):
    group, head = np.full((2160, 3840, 3), 110, np.uint8), astronaut[18:218, 124:324]
    placed = [(20 + 310 * i, y, side) for i in range(12) for y, side in ((30, 150), (300, 260))]
    placed += [(100, 700, 1400), (2600, 1200, 600)]
    for x, y, side in placed:
        group[y : y + side, x : x + side] = cv2.resize(
            head, (side, side), interpolation=cv2.INTER_AREA
        )
    faces = sellion.analyze(group)
    hits = [sum(f.box.contains(x + side / 2, y + side / 2) for f in faces) for x, y, side in placed]
    assert hits == [1] * len(faces)
    assert faces[0].box.contains(800, 1400)


def test_a_small_face_beside_a_large_one_is_found(astronaut, grace_hopper):
    small = cv2.resize(astronaut[18:218, 124:324], (90, 90), interpolation=cv2.INTER_AREA)
    large = cv2.resize(head_of(grace_hopper, (262, 215), 155), (340, 340))
    assert len(sellion.analyze(scene((large, 220, 180), (small, 520, 120)))) == 2


def test_confidence_falls_for_a_face_that_is_harder_to_read(astronaut):
    tiny = cv2.resize(astronaut[:256, 96:352], (64, 64), interpolation=cv2.INTER_AREA)
    half_covered = astronaut.copy()
    half_covered[125:175, 170:280] = 90
    (clear,) = sellion.analyze(astronaut)
    assert 0.8 < clear.confidence < 1
    assert 0 < sellion.analyze(tiny)[0].confidence < clear.confidence - 0.1
    assert 0 < sellion.analyze(half_covered)[0].confidence < clear.confidence


@pytest.mark.parametrize("size_px", [(40, 42), (80, 84), (300, 200)])
def test_a_rectified_face_has_the_size_asked_for(astronaut, size_px):
    (face,) = sellion.analyze(astronaut)
    colour, grey = face.rectified(size_px), face.rectified(size_px, colour=False)
    assert colour.pixels.shape == (*size_px[::-1], 3)
    assert grey.pixels.shape == grey.visible.shape == size_px[::-1]
    assert 0.6 < grey.visible.mean() < 0.95


def test_rectifying_undoes_a_roll_and_a_change_of_size(astronaut):
    turn = cv2.getRotationMatrix2D((224, 150), 25, 1.3)
    photos = astronaut, cv2.warpAffine(astronaut, turn, (512, 512))
    a, b = (sellion.analyze(p, camera=LONG_LENS)[0].rectified(64, colour=False) for p in photos)
    both = a.visible & b.visible
    assert np.corrcoef(a.pixels[both], b.pixels[both])[0, 1] > 0.9


def test_skin_outside_the_picture_is_not_visible(astronaut):
    (face,) = sellion.analyze(astronaut[:, :258], camera=LONG_LENS)
    visible = face.rectified(64).visible
    assert visible[20:40, 6:20].all()
    assert not visible[20:40, 60:].any()


def test_real_turns_have_the_right_sign_and_hide_the_far_cheek(shared_data):
    path = shared_data / "london" / "001" / "neutral_left_3quarter.jpg"
    (face,) = sellion.analyze(path, camera=LONG_LENS)
    assert 25 < face.pose.yaw_deg < 60
    pixels, visible = face.rectified(64)
    assert visible[:, :16].mean() < 0.3 * visible[:, 48:].mean()
    assert pixels[20:40, 6:12].min() > 0


def test_real_profiles_are_found_with_less_confidence(shared_data):
    people = sorted((shared_data / "london").iterdir())[3::4]
    found = [
        [sellion.analyze(np.asarray(Image.open(p / f"neutral_{view}.jpg"))) for p in people]
        for view in ("front", "left_profile")
    ]
    fronts, profiles = ([faces[0] for faces in view if faces] for view in found)
    assert len(profiles) == len(people)
    assert np.median([face.pose.yaw_deg for face in profiles]) > 65
    assert np.mean([f.confidence for f in profiles]) < np.mean([f.confidence for f in fronts]) - 0.1
