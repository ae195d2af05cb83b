from dataclasses import replace

import numpy as np
import pytest

import sellion
from sellion.draw import draw_frame
from sellion.imaging import Picture


@pytest.fixture(scope="module")
def frame(astronaut):
    return sellion.Tracker().analyze(astronaut)


def with_pose(frame, *pose):
    return replace(
        frame, faces=(replace(frame.faces[0], pose=sellion.HeadPose.from_angles(*pose)),)
    )


def test_the_drawing_is_on_the_face_and_on_a_copy(astronaut, frame):
    rgb = astronaut.copy()
    y, x = np.nonzero((draw_frame(Picture.from_array(rgb), frame) != astronaut).any(axis=2))
    box = frame.faces[0].box
    assert np.array_equal(rgb, astronaut)
    assert len(x) > box.area_px / 5
    assert np.hypot(x - box.centre_px[0], y - box.centre_px[1]).max() < box.h


def test_no_face_draws_nothing(astronaut, frame):
    drawn = draw_frame(Picture.from_array(astronaut), replace(frame, faces=()))
    assert np.array_equal(drawn, astronaut)


@pytest.mark.parametrize("yaw_deg", [-50, 50])
def test_the_blue_axis_points_where_the_nose_does(astronaut, frame, yaw_deg):
    black = Picture.from_array(np.zeros_like(astronaut))
    _, green, blue = draw_frame(black, with_pose(frame, yaw_deg, 0, 0, (0, 0, 500))).T.astype(int)
    x, _ = np.nonzero(blue - green > 50)
    assert (256 - x.mean()) * np.sign(yaw_deg) > 15


@pytest.mark.parametrize("position_mm", [(900, 0, 500), (-320, -320, 500), (10, 10, 89.999)])
def test_a_head_may_leave_the_picture_or_touch_the_lens(astronaut, frame, position_mm):
    drawn = draw_frame(Picture.from_array(astronaut), with_pose(frame, 0, 0, 0, position_mm))
    assert drawn.shape == astronaut.shape
