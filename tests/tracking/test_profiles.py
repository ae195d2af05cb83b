import math

import cv2
import numpy as np
import pytest

import sellion
from sellion import HeadPose
from sellion.evaluate import london
from sellion.evaluate.rendering import render_head
from sellion.fitting import HeadFitter
from sellion.tracking.finder import FaceFinder
from tests.tracking.stage import SIZE_PX, backdrop, ids_of

CAMERA = sellion.Lens(focal_px=900).for_size(*SIZE_PX)


def turned(yaw_deg):
    return HeadPose.from_angles(yaw_deg, 0, 0, (-60 * np.sin(np.radians(yaw_deg)), -30, 850))


@pytest.fixture(scope="module")
def render(astronaut):
    model = sellion.HeadModel.default()
    head = london.TexturedHead.fit(FaceFinder(HeadFitter(model)), [astronaut])
    mesh = model.vertices_mm(head.shape, head.actions), model.triangles
    return lambda pose: render_head(backdrop(), CAMERA, pose, *mesh, head.photos)


@pytest.mark.parametrize("yaw_deg", [-75, -55, 55, 75])
def test_a_rendered_profile_has_its_pose(render, yaw_deg):
    truth = turned(yaw_deg)
    (face,) = sellion.analyze(render(truth), camera=CAMERA)
    assert face.pose.angle_to_deg(truth) < 12
    assert face.pose.position_mm == pytest.approx(truth.position_mm, rel=0.12, abs=12)


def test_a_head_is_held_through_both_profiles(render):
    tracker, out = sellion.Tracker(CAMERA), np.arange(0, 90, 3)
    yaws_deg = np.r_[out, 90 - out, -out, out - 90]
    frames = [tracker.update(render(turned(yaw_deg))) for yaw_deg in yaws_deg]
    assert ids_of(frames) == [[0]] * len(frames)
    faces = [frame.faces[0] for frame in frames]
    errors_deg = [f.pose.angle_to_deg(turned(y)) for f, y in zip(faces, yaws_deg, strict=True)]
    assert np.mean(errors_deg) < 8
    front, profile = faces[0], faces[len(out)]
    assert profile.confidence < front.confidence - 0.1
    assert all(map(math.isnan, profile.actions.values()))
    assert all(map(math.isfinite, faces[-1].actions.values()))


def test_a_profile_that_leaves_is_not_held(render):
    tracker = sellion.Tracker(CAMERA)
    held = [tracker.update(render(turned(yaw_deg))) for yaw_deg in range(0, 88, 3)]
    gone = [tracker.update(backdrop()) for _ in range(3)]
    assert ids_of([held[-1], *gone]) == [[0], [], [], []]


@pytest.mark.parametrize(("side", "yaw_deg"), [("left", 80), ("right", -80)])
@pytest.mark.parametrize("roll_deg", [0, 20])
def test_real_profiles_of_people_not_trained_on(shared_data, side, yaw_deg, roll_deg):
    # The set's other sitters turned about 80 degrees for their profiles.
    asked = HeadPose.from_angles(0, 0, roll_deg, (0, 0, 1)).camera_from_head
    asked = HeadPose(asked @ turned(yaw_deg).camera_from_head, (0, 0, 1))
    roll, errors_deg = cv2.getRotationMatrix2D((270, 270), -roll_deg, 1), []
    for person in london.people(shared_data / "london", held_out=True):
        rgb = cv2.imread(str(person / f"neutral_{side}_profile.jpg"), cv2.IMREAD_COLOR_RGB)
        rgb = cv2.warpAffine(rgb, roll, rgb.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        (face,) = sellion.analyze(rgb, camera=london.LENS)
        errors_deg.append(face.pose.angle_to_deg(asked))
    assert np.mean(errors_deg) < 9  # each holds the head a little differently
