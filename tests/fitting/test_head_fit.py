import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sellion import Camera, HeadModel, HeadPose
from sellion.fitting import Estimate, HeadFitter, NetworkErrors, Person
from sellion.fitting.optimiser import move, twist_between
from sellion.head import ACTION_NAMES, landmark_map

CAMERA = Camera.from_focal(1280, 720, 900)


def within(*limits):
    return st.tuples(*(st.floats(-limit, limit) for limit in limits))


@pytest.fixture(scope="module")
def fitter():
    """For a network that makes no errors."""
    terms = len(NetworkErrors.shipped().bias_mm)
    zeros = np.zeros((max(terms, len(ACTION_NAMES)), 3, 468), np.float32)
    errors = NetworkErrors(
        landmarks=np.arange(468),
        depth_scale=1,
        bias_mm=zeros[:terms],
        log_sigma_mm=zeros[:terms],
        action_bias_mm=zeros[: len(ACTION_NAMES)],
        quirks_mm=zeros[:0],
        lid_gaps=np.zeros((2, 468)),
        usual_mm=zeros[0],
    )
    return HeadFitter(HeadModel.default(), errors)


def seen_px(pose, **actions):
    vertices_mm = HeadModel.default().vertices_mm(None, [actions.get(n, 0) for n in ACTION_NAMES])
    points_mm = pose.to_camera_mm(landmark_map("mediapipe468").interpolate(vertices_mm))
    depths_mm = points_mm @ pose.position_mm / np.linalg.norm(pose.position_mm)
    depths_px = (depths_mm - depths_mm.mean()) * CAMERA.fx_px / pose.position_mm[2]
    return np.column_stack([CAMERA.project_px(points_mm), depths_px])


def fit_known(fitter, points_px):
    return fitter.fit(points_px, CAMERA, Person(np.zeros(32), np.zeros(2)))


@settings(max_examples=40)
@given(within(60, 35, 180), within(0.5, 0.3), st.floats(350, 4000))
def test_a_pose_is_recovered_anywhere_in_view(fitter, angles_deg, on_plane, z_mm):
    pose = HeadPose.from_angles(*angles_deg, (on_plane[0] * z_mm, on_plane[1] * z_mm, z_mm))
    fitted = fit_known(fitter, seen_px(pose)).estimate.as_pose()
    assert fitted.angle_to_deg(pose) < 0.2
    assert fitted.position_mm == pytest.approx(pose.position_mm, abs=0.004 * z_mm)


@pytest.mark.parametrize("action", ["jaw_drop", "smile", "lip_pucker", "inner_brow_raise"])
def test_an_action_is_measured_and_leaves_the_pose_alone(fitter, action):
    pose = HeadPose.from_angles(20, -10, 5, (40, -20, 600))
    estimate = fit_known(fitter, seen_px(pose, **{action: 0.6})).estimate
    assert estimate.as_pose().angle_to_deg(pose) < 0.3
    assert estimate.coefficients[ACTION_NAMES.index(action)] == pytest.approx(0.6, abs=0.12)


def test_wild_points_raise_the_misfit_and_hardly_move_the_pose(fitter):
    pose = HeadPose.from_angles(-15, 5, 0, (0, 0, 600))
    points_px = seen_px(pose)
    clean = fit_known(fitter, points_px)
    points_px[::12, :2] += 40
    spoiled = fit_known(fitter, points_px)
    assert spoiled.estimate.as_pose().angle_to_deg(pose) < 0.5
    assert spoiled.misfit > 3
    assert clean.misfit < 0.3


@given(within(180, 80, 180), within(1.7, 1.7, 1.7, 100, 100, 100))
def test_the_twist_between_two_poses_is_the_move_between_them(angles_deg, twist):
    start = Estimate.from_pose(HeadPose.from_angles(*angles_deg, (0, 0, 500)), np.zeros(0))
    end = start.copy()
    move(end, np.array(twist))
    assert twist_between(start, end) == pytest.approx(twist, abs=1e-8)
