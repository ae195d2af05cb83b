import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sellion
from sellion import Camera, InputError, Tracker

MATRIX = np.array([[420.0, 0, 322], [0, 415, 236], [0, 0, 1]])
PINHOLE = Camera(640, 480, 420, 415, 322, 236)
LENSES = [
    Camera(640, 480, 420, 415, 322, 236, (-0.28, 0.09, 0.001, -0.002, -0.01)),
    Camera(640, 480, 420, 415, 322, 236, (0.5, 0.1, 0.001, 0.002, 0.01, 0.8, 0.2, 0.03)),
    Camera(640, 480, 420, 415, 322, 236, (-0.02, 0.01, -0.004, 0.001), fisheye=True),
]
on_plane = st.tuples(st.floats(-0.8, 0.8), st.floats(-0.6, 0.6))


@given(st.sampled_from(LENSES), on_plane)
def test_projection_agrees_with_opencv_and_can_be_undone(camera, place):
    point_mm, still = np.array([[[*place, 1.0]]]) * 700, np.zeros(3)
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    expected_px = project(point_mm, still, still, MATRIX, np.array(camera.distortion))[0]
    assert camera.project_px(point_mm) == pytest.approx(expected_px, abs=1e-6)
    assert camera.to_plane(expected_px[0])[0] == pytest.approx(place, abs=1e-6)


@pytest.mark.parametrize("distortion", [(0.1,), (0, 0, 0, np.nan), (0,) * 12])
def test_other_coefficients_are_refused(distortion):
    with pytest.raises(InputError, match="distortion"):
        Camera(640, 480, 420, 415, 322, 236, distortion)


@pytest.mark.parametrize("camera", LENSES)
def test_a_head_has_one_pose_through_any_known_lens(astronaut, camera):
    pixels = np.mgrid[:480, :640][::-1].reshape(2, -1).T
    rays_mm = np.c_[camera.to_plane(pixels), np.ones(len(pixels))]
    straight_px = PINHOLE.project_px(rays_mm).reshape(480, 640, 2).astype(np.float32)
    trackers = Tracker(PINHOLE), Tracker(camera), Tracker(PINHOLE)
    for shift_px in range(230, 310, 4):
        straight = cv2.warpAffine(astronaut, np.array([[1.0, 0, shift_px], [0, 1, 60]]), (640, 480))
        bent = cv2.remap(straight, straight_px, None, cv2.INTER_LINEAR)
        pictures = zip(trackers, (straight, bent, bent), strict=True)
        true, known, ignored = (tracker.update(picture).faces[0] for tracker, picture in pictures)

    def off_mm(face):
        return np.linalg.norm(np.subtract(face.pose.position_mm, true.pose.position_mm))

    assert known.pose.angle_to_deg(true.pose) < 2
    assert off_mm(known) < 12
    assert off_mm(ignored) > 30
    pupils_px = PINHOLE.project_px(np.c_[camera.to_plane(known.landmarks_px("five")), np.ones(5)])
    assert pupils_px == pytest.approx(true.landmarks_px("five"), abs=2)


def test_a_known_pupil_distance_sets_the_scale_and_nothing_else(astronaut):
    (average,), (child,) = (
        sellion.analyze(astronaut),
        Tracker(pupil_distance_mm=50).update(astronaut).faces,
    )
    right_mm, left_mm = child.landmarks_mm("five")[:2]
    assert np.linalg.norm(right_mm - left_mm) == pytest.approx(50, abs=0.01)
    assert 0.7 < child.pose.position_mm[2] / average.pose.position_mm[2] < 0.9
    assert child.landmarks_px() == pytest.approx(average.landmarks_px(), abs=1)
    with pytest.raises(InputError, match="pupil distance"):
        Tracker(pupil_distance_mm=6.3)
