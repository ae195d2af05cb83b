import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sellion.errors import InputError
from sellion.geometry import Camera, HeadPose

AHEAD_MM = (0.0, 0.0, 600.0)
NOSE_MM, CROWN_MM = np.array([0.0, 0.0, -30.0]), np.array([0.0, -100.0, 0.0])


def triples(limit):
    return st.tuples(*[st.floats(-limit, limit)] * 3)


orders = st.sampled_from(["pitch-first", "yaw-first"])
rotations = st.one_of(triples(np.pi), triples(1e-6)).map(Rotation.from_rotvec)


def pose_of(rotation, position_mm=AHEAD_MM):
    return HeadPose(rotation.as_matrix(), position_mm)


@given(triples(180))
def test_both_angle_orders_are_scipys(angles_deg):
    yaw, pitch, roll = angles_deg
    for order, rotation in {
        "pitch-first": Rotation.from_euler("XYZ", [-pitch, yaw, roll], degrees=True),
        "yaw-first": Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True),
    }.items():
        pose = HeadPose.from_angles(yaw, pitch, roll, AHEAD_MM, order)
        assert pose.camera_from_head == pytest.approx(rotation.as_matrix(), abs=1e-12)


@given(triples(89), orders)
def test_angles_come_back_as_given(angles_deg, order):
    pose = HeadPose.from_angles(*angles_deg, AHEAD_MM, order)
    assert pose.as_angles(order) == pytest.approx(angles_deg, abs=1e-9)


@given(rotations, orders)
@example(Rotation.from_euler("XYZ", [20, 90, 30], degrees=True), "pitch-first")
@example(Rotation.from_euler("XYZ", [20, -90, 30], degrees=True), "pitch-first")
@example(Rotation.from_euler("YXZ", [20, 90, 30], degrees=True), "yaw-first")
def test_angles_rebuild_their_rotation_even_in_gimbal_lock(rotation, order):
    pose = pose_of(rotation)
    rebuilt = HeadPose.from_angles(*pose.as_angles(order), AHEAD_MM, order)
    assert rebuilt.angle_to_deg(pose) < 1e-4


@given(rotations)
@example(Rotation.from_rotvec([np.pi, 0, 0]))
@example(Rotation.from_rotvec([0, np.pi, 0]))
@example(Rotation.from_rotvec([0, 0, np.pi]))
def test_the_quaternion_is_scipys_with_w_not_negative(rotation):
    quaternion = pose_of(rotation).quaternion_xyzw
    assert quaternion[3] >= 0
    assert np.linalg.norm(quaternion) == pytest.approx(1)
    assert (Rotation.from_quat(quaternion) * rotation.inv()).magnitude() < 1e-9


@given(rotations, rotations)
def test_the_angle_between_poses_is_the_geodesic(a, b):
    geodesic_deg = np.degrees((a * b.inv()).magnitude())
    assert pose_of(a).angle_to_deg(pose_of(b)) == pytest.approx(geodesic_deg, abs=1e-5)


@given(rotations, triples(2000), triples(100))
def test_points_are_turned_about_the_sellion_then_moved(rotation, position_mm, head_mm):
    moved_mm = pose_of(rotation, position_mm).to_camera_mm(np.array([head_mm]))[0]
    assert moved_mm == pytest.approx(rotation.apply(head_mm) + position_mm, abs=1e-9)


@pytest.mark.parametrize("order", ["pitch-first", "yaw-first"])
@pytest.mark.parametrize(
    ("angles_deg", "point_mm", "direction"),
    [
        pytest.param((20, 0, 0), NOSE_MM, (-1, 0), id="yaw takes the nose to image left"),
        pytest.param((0, 20, 0), NOSE_MM, (0, -1), id="pitch takes the nose up"),
        pytest.param((0, 0, 20), CROWN_MM, (1, 1), id="roll takes the crown clockwise"),
    ],
)
def test_positive_angles_as_seen_in_the_picture(angles_deg, point_mm, direction, order):
    camera = Camera.from_focal(640, 480, 500)
    before_px, after_px = (
        camera.project_px(HeadPose.from_angles(*angles, AHEAD_MM, order).to_camera_mm(point_mm))
        for angles in ((0, 0, 0), angles_deg)
    )
    assert tuple(np.sign((after_px - before_px).round(6))) == direction


def test_a_nod_in_profile_stays_a_nod_only_in_yaw_first_order():
    turn, nod = Rotation.from_euler("y", 80, degrees=True), Rotation.from_euler("x", -0.2)
    pose = pose_of(turn * nod)
    assert pose.as_angles("yaw-first") == pytest.approx((80, np.degrees(0.2), 0))
    assert abs(pose.roll_deg) > 30
    assert (pose.yaw_deg, pose.pitch_deg, pose.roll_deg) == pose.as_angles("pitch-first")


def test_an_unknown_angle_order_is_named():
    with pytest.raises(InputError, match="roll-first"):
        pose_of(Rotation.identity()).as_angles("roll-first")


@given(rotations, st.floats(-80, 80), st.floats(-60, 60))
def test_a_movement_from_neutral_is_the_same_however_the_camera_is_tilted(tilt, yaw, pitch):
    moved = HeadPose.from_angles(yaw, pitch, 0, order="yaw-first").camera_from_head
    step_mm = tuple(AHEAD_MM + tilt.apply([30, 0, 0]))
    seen = HeadPose(tilt.as_matrix() @ moved, step_mm).relative_to(pose_of(tilt))
    assert seen.as_angles("yaw-first") == pytest.approx((yaw, pitch, 0), abs=1e-6)
    assert seen.position_mm == pytest.approx((30, 0, 0), abs=1e-6)


@given(st.floats(-2000, 2000), st.floats(-2000, 2000))
def test_a_head_that_faces_the_lens_has_no_angles_from_the_line_of_sight(x_mm, y_mm):
    place_mm = x_mm, y_mm, 600.0
    facing, _ = Rotation.align_vectors([place_mm], [[0, 0, 1]])
    seen = pose_of(facing, place_mm).relative_to("sight")
    assert seen.as_angles() == pytest.approx((0, 0, 0), abs=1e-5)
    assert seen.position_mm == pytest.approx((0, 0, np.linalg.norm(place_mm)), abs=1e-6)


def test_a_head_on_the_right_that_faces_along_the_axis_looks_past_the_lens_to_the_right():
    pose = HeadPose.from_angles(0, 0, 0, (600, 0, 600))
    assert pose.relative_to("sight").yaw_deg == pytest.approx(-45)
    assert pose.relative_to("camera") is pose
    with pytest.raises(InputError, match="'neutral'"):
        pose.relative_to("neutral")
