import numpy as np
import pytest
from PIL import Image

import sellion
from sellion.evaluate import london
from sellion.fitting.keypoints import fit_keypoints
from sellion.imaging import Picture
from sellion.networks import FaceDetector


def fit(rgb, seen_in=None):
    detector, camera = FaceDetector(), london.LENS.for_size(*rgb.shape[1::-1])
    detection = detector.detect_near(Picture.from_array(rgb if seen_in is None else seen_in))[0]
    return fit_keypoints(
        detector, Picture.from_array(rgb), detection, camera, sellion.HeadModel.default()
    )


@pytest.mark.parametrize("roll_deg", [0, 25])
def test_six_points_agree_with_the_landmark_network(astronaut, roll_deg):
    rgb = np.array(Image.fromarray(astronaut).rotate(-roll_deg, center=(225, 120)))
    estimate, quality = fit(rgb)
    (face,) = sellion.analyze(rgb, camera=london.LENS)
    assert estimate.as_pose().angle_to_deg(face.pose) < 12
    assert estimate.position_mm == pytest.approx(face.pose.position_mm, rel=0.15)
    assert (quality > 0.6, estimate.coefficients.any()) == (True, False)


def test_a_box_without_a_face_gives_nothing(astronaut):
    assert fit(np.zeros_like(astronaut), seen_in=astronaut) is None


@pytest.mark.parametrize(("side", "yaw_deg"), [("left", 85), ("right", -85)])
def test_held_out_profiles_are_profiles(shared_data, side, yaw_deg):
    people = london.people(shared_data / "london", held_out=True)
    photos = (np.array(Image.open(person / f"neutral_{side}_profile.jpg")) for person in people)
    asked = sellion.HeadPose.from_angles(yaw_deg, 0, 0, (0, 0, 1))
    assert np.mean([fit(rgb).estimate.as_pose().angle_to_deg(asked) for rgb in photos]) < 10
