import json

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from sellion.evaluate import aflw, clutter
from tests.jobs.test_solving import marks


@pytest.fixture
def folder(tmp_path):
    """Four faces in AFLW2000's layout, one of them beyond the protocol's angles."""
    camera = sellion.Lens().for_size(*aflw.SIZE_PX)
    for i, (yaw, pitch, roll) in enumerate([(20, 5, 0), (-30, -10, 9), (70, 0, 0), (0, 0, 120)]):
        points_px = marks(
            pose=sellion.HeadPose.from_angles(yaw, pitch, roll, (0, 0, 400)), camera=camera
        )
        points_px[12, 0] = -1
        fields = {"pt2d": points_px.T, "Pose_Para": np.radians([[pitch, yaw, roll, 0, 0, 0, 0]])}
        savemat(tmp_path / f"image{i}.mat", fields)
    return tmp_path


def figures(*arguments):
    return json.loads(CliRunner().invoke(app, ["evaluate", *map(str, arguments)]).stdout)


def test_scoring_removes_one_constant_rotation_and_counts_a_lost_face(folder):
    labels = aflw.read_labels(folder)
    truth = Rotation.from_euler("XYZ", [label.xyz_deg for label in labels], degrees=True)
    measured = (truth * Rotation.from_euler("x", 20, degrees=True)).as_matrix()
    score = aflw.score(labels, [*measured[:2], None])
    assert score.within(0.01) == pytest.approx(2 / 3)
    assert np.degrees(score.offset.magnitude()) == pytest.approx(20)


def test_clutter_has_the_asked_shares(folder):
    query, *_ = clutter.queries(aflw.read_labels(folder), 4, clutter.Scene("", displaced=0.25))
    assert (len(query.types), query.is_genuine.sum(), 12 in query.types) == (100, 15, False)


def test_pose_reports_each_count_of_prototypes(folder):
    report = figures("pose", folder)
    assert report["faces"] == 3
    assert [row["geodesic_deg"] < 3 for row in report["pose"].values()] == [True] * 3
    assert report["translation"]["median_error_mm"]["x"] < 15


def test_clutter_reports_each_scene(folder):
    report = figures("clutter", folder)
    assert [rows[2]["within_15_deg"] for rows in report["scenes"].values()] == [1] * 4
    assert not any(row["found"] for row in report["clutter_alone"])


def test_a_damaged_file_is_named(folder):
    (folder / "image1.mat").write_bytes(b"cut")
    with pytest.raises(sellion.InputError, match=r"image1\.mat"):
        aflw.read_labels(folder)


def test_pose_goes_on_after_a_damaged_label_or_photo(folder):
    for name in ("image1.mat", "image0.jpg"):
        (folder / name).write_bytes(b"cut")
    result = CliRunner().invoke(app, ["evaluate", "pose", str(folder)])
    assert result.exit_code == 1
    assert all(name in result.stderr for name in ("image1.mat", "image0.jpg", "image2.jpg"))
    report = json.loads(result.stdout)
    assert (report["faces"], report["pose"]["photos"]["found"]) == (2, 0)
