import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sellion

ROS = """image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [520.5, 0, 318.25, 0, 522, 241.5, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.1, 1e-03, -0.002, 0.03]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [400, 0, 300, 0, 0, 400, 200, 0, 0, 0, 1, 0]
"""
FIVE = "-0.25, 0.1, 1e-03, -0.002, 0.03"
INTRINSICS = 640, 480, 520.5, 522, 318.25, 241.5
CAMERA = sellion.Camera(*INTRINSICS, (-0.25, 0.1, 0.001, -0.002, 0.03))
MATRIX = np.array([[520.5, 0, 318.25], [0, 522, 241.5], [0, 0, 1]])
POINTS_MM = np.array([[120.0, -80, 500], [-200, 150, 600]])


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "c.yaml").write_bytes(text.encode())
        return sellion.read_camera(tmp_path / "c.yaml")

    return read


@pytest.mark.parametrize(
    "text",
    [
        ROS,
        "\ufeff" + ROS.replace("\n", "\r\n"),
        ROS.replace("  ", "\t"),
        ROS.replace(": ", ":\N{NO-BREAK SPACE}"),
        ROS.replace("distortion_model: plumb_bob\n", ""),
        "%YAML:1.0\n---\n" + ROS.replace(":\n  rows", ": !!opencv-matrix\n  dt: d\n  rows"),
        "%YAML:1.0\n" + ROS,
        f"width: 640\nheight: 480\nK: {MATRIX.tolist()}\nD: [[{FIVE}]]\n",
        f"height: 480\nwidth: 640\nd: [{FIVE}]\nk: {MATRIX.ravel().tolist()}\n---\n" * 2,
    ],
)
def test_files_as_ros_opencv_and_people_write_them(read, text):
    assert read(text) == CAMERA


@pytest.mark.parametrize("suffix", ["yml", "json"])
@pytest.mark.parametrize("count", [4, 5, 8, 14])
def test_opencvs_own_file_projects_as_opencv_does(tmp_path, suffix, count):
    distortion = np.array([-0.25, 0.1, 0.001, -0.002, 0.03, 0.01, 0.02, -0.01, *[0] * 6])[:count]
    file = cv2.FileStorage(str(path := tmp_path / f"c.{suffix}"), cv2.FILE_STORAGE_WRITE)
    fields = {"image_width": 640, "image_height": 480, "fisheye_model": int(count == 4)}
    for name, value in (fields | {"camera_matrix": MATRIX, "dist_coeffs": distortion}).items():
        file.write(name, value)
    file.release()
    project = cv2.fisheye.projectPoints if count == 4 else cv2.projectPoints
    expected, _ = project(POINTS_MM[None], np.zeros(3), np.zeros(3), MATRIX, distortion)
    assert sellion.read_camera(path).project_px(POINTS_MM) == pytest.approx(expected.reshape(2, 2))


def test_ros_names_the_model(read):
    fisheye = read(ROS.replace("plumb_bob", "equidistant").replace(", 0.03", ""))
    assert fisheye == sellion.Camera(*INTRINSICS, CAMERA.distortion[:4], fisheye=True)
    rational = read(ROS.replace("plumb_bob", "rational_polynomial").replace(FIVE, f"{FIVE},1,2,3"))
    assert rational.distortion == (*CAMERA.distortion, 1, 2, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no camera_matrix"),
        (ROS.replace("plumb_bob", "double_sphere"), "'double_sphere' is not one of plumb_bob"),
        (ROS.replace("plumb_bob", "equidistant"), "4 coefficients, not 5"),
        (ROS.replace("distortion_model", "note").replace(", 0.03", ""), "may be a fisheye's"),
        (ROS.replace(FIVE, ", ".join(["0.1"] * 12)), "thin prism"),
        (ROS.replace("image_width: 640\n", ""), "no image_width"),
        (ROS.replace("distortion_coefficients", "distorsion"), "no distortion_coefficients"),
        (ROS + "image_width: 320\n", "given twice"),
        (ROS.replace("520.5", "520,5"), "10 numbers"),
        (ROS.replace("520.5", ".nan"), "not a finite number"),
        (ROS.replace("520.5, 0", "520.5, 9"), "skew"),
        (ROS.replace("520.5", "3.6"), "no focal lengths in pixels"),
        (ROS.replace("640", "160"), "outside the 160x480"),
        (ROS.replace("318.25, 0, 522, 241.5, 0, 0", "0, 0, 522, 0, 318, 241"), r"not \[fx"),
        (ROS[: ROS.index("522")], "cut off"),
        ("<?xml version='1.0'?>", "XML"),
        ("k: " + "[" * 5000, "nested"),
        ('k: "\\UFFFFFFFF"', "not valid YAML"),
        ("k: &a [*a, *a]", "short list"),
    ],
)
def test_what_cannot_be_used_is_refused_by_name(read, text, cause):
    with pytest.raises(sellion.InputError, match=f"c.yaml: .*{cause}"):
        read(text)


edits = st.tuples(
    st.integers(0, len(ROS)),
    st.integers(0, 30),
    st.text("[]{}:,-?&*!|#\"'\\%\n\t 09e.\0U", max_size=4),
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(edits, min_size=1, max_size=3))
def test_a_damaged_file_gives_a_camera_or_one_line(read, edits):
    text = ROS
    for at, length, new in edits:
        text = text[:at] + new + text[at + length :]
    try:
        outcome = read(text)
    except sellion.InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert np.isfinite(outcome.project_px(POINTS_MM)).all()
