import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sellion
from sellion.evaluate import aflw
from sellion.evaluate.pose import with_prototypes
from sellion.head import ACTION_NAMES, SCHEMES, landmark_map

SIZE = 640, 480
CAMERA = sellion.Lens().for_size(*SIZE)
POSE = sellion.HeadPose.from_angles(25, -10, 15, (60, -30, 550))


def marks(scheme="aflw21", pose=POSE, camera=CAMERA, **actions):
    amounts = [actions.get(name, 0) for name in ACTION_NAMES]
    head_mm = landmark_map(scheme).interpolate(
        sellion.HeadModel.default().vertices_mm(None, amounts)
    )
    return camera.project_px(pose.to_camera_mm(head_mm))


def cluttered(points_px, ratio, size=SIZE):
    count = len(points_px)
    spurious_px = np.random.default_rng(0).random((ratio * count, 2)) * size
    return np.vstack([points_px, spurious_px]), np.tile(np.arange(count), ratio + 1)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_gives_the_pose(scheme):
    solution = sellion.solve(marks(scheme), size=SIZE)
    assert solution.face.pose.angle_to_deg(POSE) < (7 if scheme == "five" else 2.5)
    assert math.dist(solution.face.pose.position_mm, POSE.position_mm) < 25
    assert solution.genuine.all()
    assert (solution.reason, solution.hypotheses_tried > 0) == ("", True)


@settings(max_examples=40)
@given(
    st.tuples(st.floats(-90, 90), st.floats(-35, 35), st.floats(-180, 180)),
    st.tuples(st.floats(-0.4, 0.4), st.floats(-0.2, 0.2), st.floats(350, 5000)),
)
def test_a_head_is_found_at_any_place_size_and_turn(angles_deg, place):
    yaw_deg, pitch_deg, roll_deg = angles_deg
    x, y, z_mm = place
    roll = sellion.HeadPose.from_angles(0, 0, roll_deg, (0, 0, 1)).camera_from_head
    view = sellion.HeadPose.from_angles(yaw_deg, pitch_deg, 0, (0, 0, 1), "yaw-first")
    pose = sellion.HeadPose(roll @ view.camera_from_head, (x * z_mm, y * z_mm, z_mm))
    camera = sellion.Lens().for_size(1920, 1080)
    points_px, types = cluttered(marks(pose=pose, camera=camera), 2, (1920, 1080))
    solution = sellion.solve(points_px, types, scheme="aflw21", camera=camera)
    assert solution.face.pose.angle_to_deg(pose) < 8


@pytest.mark.parametrize("yaw_deg", [-90, 90])
def test_a_profile_needs_only_its_near_side(yaw_deg):
    pose = sellion.HeadPose.from_angles(yaw_deg, 0, 0, (0, 0, 600))
    near = (
        [3, 4, 5, 10, 11, 14, 15, 16, 18, 19, 20]
        if yaw_deg > 0
        else [0, 1, 2, 6, 7, 12, 13, 14, 17, 18, 20]
    )
    face = sellion.solve(marks(pose=pose)[near], near, scheme="aflw21", size=SIZE).face
    assert face.pose.angle_to_deg(pose) < 5


def test_five_points_of_real_faces_are_enough(shared_data):
    five = [7, 10, 14, 17, 19]
    faces_px = [label.points_px[five] for label in aflw.read_labels(shared_data / "aflw2000", 45)]
    found = [sellion.solve(p, size=aflw.SIZE_PX).faces for p in faces_px if np.isfinite(p).all()]
    assert np.mean([len(faces) for faces in found]) > 0.97


def test_verdicts_pick_out_the_genuine_points():
    points_px, types = cluttered(marks(), 8)
    points_px[[2, 14]] = (5, 5), (630, 20)
    solution = sellion.solve(points_px, types, scheme="aflw21", size=SIZE)
    assert set(np.flatnonzero(solution.genuine)) == set(range(21)) - {2, 14}
    assert solution.face.confidence < sellion.solve(marks(), size=SIZE).face.confidence


@pytest.mark.parametrize("count", [5, 21, 105])
@pytest.mark.parametrize("spread", ["uniform", "corner", "blob"])
def test_clutter_alone_is_no_head(count, spread):
    rng, found = np.random.default_rng(count), 0
    for _ in range(100):
        points_px = rng.random((count, 2)) * (SIZE if spread == "uniform" else 90)
        points_px = rng.normal(240, 40, (count, 2)) if spread == "blob" else points_px
        types = rng.permutation(21)[np.arange(count) % 21]
        solution = sellion.solve(points_px, types, scheme="aflw21", size=SIZE)
        found += len(solution.faces)
        assert solution.faces or ("chance" in solution.reason and not solution.genuine.any())
    assert found <= 1


@pytest.mark.parametrize(
    ("points_px", "types", "reason"),
    [
        ([], [], "too few"),
        (marks()[:3], [0, 1, 2], "too few"),
        (marks()[:6], [0, 0, 0, 1, 1, 1], "too few"),
        (np.full((21, 2), np.nan), range(21), "too few"),
        (np.full((21, 2), 7), range(21), "chance"),
        (np.c_[np.arange(21) * 9, np.zeros(21)], range(21), "chance"),
        (*cluttered(marks(), 100), "too many"),
    ],
)
def test_hopeless_points_give_a_reason(points_px, types, reason):
    solution = sellion.solve(points_px, types, scheme="aflw21", size=SIZE)
    assert solution.face is None
    assert reason in solution.reason


def test_names_and_their_order_do_not_matter():
    names, points_px = landmark_map("anatomical").names, marks("anatomical")
    typed = {
        name.upper().replace("_", " "): [p, (3, 3)]
        for name, p in zip(names, points_px, strict=True)
    }
    solution = sellion.solve(dict(reversed(typed.items())), size=SIZE)
    assert solution.face.pose.angle_to_deg(POSE) < 2
    assert solution.landmarks[0] == names[-1]
    assert solution.genuine.tolist() == [True, False] * len(names)


def test_what_the_landmarks_cannot_tell_has_no_number():
    eyes_and_nose = list(range(16))
    face = sellion.solve(marks()[eyes_and_nose], eyes_and_nose, scheme="aflw21", size=SIZE).face
    assert math.isnan(face.actions["jaw_drop"])
    assert face.expression is None
    assert np.isfinite(face.mesh().vertices_mm).all()
    with pytest.raises(sellion.InputError, match="no picture"):
        face.rectified()


def test_actions_and_a_surer_label_come_from_more_landmarks():
    face = sellion.solve(marks("ibug68", jaw_drop=0.7), size=SIZE).face
    assert face.actions["jaw_drop"] == pytest.approx(0.7, abs=0.15)
    assert face.label.radius < sellion.solve(marks("five"), size=SIZE).face.label.radius
    assert sellion.solve(marks("ibug68", smile=1), size=SIZE).face.expression == "happy"
    assert sellion.solve(marks("ibug68"), size=SIZE).face.expression == "neutral"


@pytest.mark.parametrize("count", [40, 5000])
def test_a_model_brings_its_own_prototypes(tmp_path, count):
    with_prototypes(sellion.HeadModel.default(), count).save(tmp_path / "model")
    points_px, types = cluttered(marks(), 2)
    solution = sellion.solve(
        points_px, types, scheme="aflw21", size=SIZE, head_model=tmp_path / "model"
    )
    assert solution.face.pose.angle_to_deg(POSE) < 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"points_px": marks(), "size": None}, "size"),
        ({"points_px": marks()[:20]}, "20 points"),
        ({"points_px": marks().T}, r"\(N, 2\)"),
        ({"points_px": marks() * np.inf}, "no picture"),
        ({"points_px": marks(), "landmarks": range(21)}, "name its scheme"),
        ({"points_px": marks(), "landmarks": range(1, 22), "scheme": "aflw21"}, "0 to 20"),
        ({"points_px": marks(), "landmarks": range(-1, 20), "scheme": "aflw21"}, "0 to 20"),
        ({"points_px": marks(), "landmarks": [0], "scheme": "aflw21"}, "1 landmarks"),
        ({"points_px": "points.csv"}, "solve_file"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(sellion.InputError, match=cause):
        sellion.solve(**{"size": SIZE, **arguments})


def test_a_slip_in_units_or_size_gives_a_reason_and_no_pose():
    for solution, reason in (
        (sellion.solve(marks() / SIZE, size=SIZE), "in pixels"),
        (sellion.solve(marks(), size=(240, 320)), "outside a picture of 240x320"),
    ):
        assert (solution.face, solution.genuine.any()) == (None, False)
        assert reason in solution.reason
    assert sellion.solve(marks(), size=(np.median(marks()[:, 0]), 480)).face
