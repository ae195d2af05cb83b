import gc
import weakref

import cv2
import numpy as np
import pytest

import sellion
from sellion import InputError, Tracker
from tests.tracking.stage import SIZE_PX, backdrop, head_of, ids_of, scene


@pytest.fixture(scope="module")
def eileen(astronaut):
    return head_of(astronaut, (224, 118), 90)


@pytest.fixture(scope="module")
def grace(grace_hopper):
    return head_of(grace_hopper, (262, 215), 155)


def follow(frames, **options):
    tracker = Tracker(**options)
    return [tracker.update(frame) for frame in frames]


def test_a_roll_under_noise_is_followed_without_wobble_or_lag(eileen):
    still, random = scene((eileen, 319.5, 179.5)), np.random.default_rng(0)
    rolls_deg = 12 * np.sin(np.arange(90) * 2 * np.pi / 45)
    turns = (cv2.getRotationMatrix2D((319.5, 179.5), -roll, 1) for roll in rolls_deg)
    frames = (cv2.warpAffine(still, turn, SIZE_PX) for turn in turns)
    noisy = ((f + random.normal(0, 3, f.shape)).clip(0, 255).astype(np.uint8) for f in frames)
    poses = [frame.faces[0].pose for frame in follow(noisy)]
    unrolled = [
        sellion.HeadPose(undo.camera_from_head @ pose.camera_from_head, pose.position_mm)
        for pose, roll in zip(poses, rolls_deg, strict=True)
        for undo in [sellion.HeadPose.from_angles(0, 0, -roll, (0, 0, 0))]
    ]
    assert np.mean([pose.angle_to_deg(unrolled[45]) for pose in unrolled]) < 0.7
    depths_mm = [pose.position_mm[2] for pose in poses]
    assert np.std(depths_mm) < 0.01 * np.mean(depths_mm)


def test_a_quick_move_is_followed(eileen):
    places = [200] * 5 + [215, 240, 275, 315, 350, 375, 390, 390]
    results = follow(scene((eileen, x, 180)) for x in places)
    assert ids_of(results) == [[0]] * len(places)
    moves_px = [
        frame.faces[0].box.centre_px[0] - x for frame, x in zip(results, places, strict=True)
    ]
    assert np.ptp(moves_px) < 8


@pytest.mark.parametrize("speed_px", [4, 10])
@pytest.mark.parametrize("swap", [False, True])
def test_ids_stay_with_faces_that_cross(eileen, grace, speed_px, swap):
    behind, front = (grace, eileen) if swap else (eileen, grace)
    steps = range(0, 361, speed_px)
    results = follow(scene((behind, 140 + s, 175), (front, 500 - s, 185)) for s in steps)
    first, last = (sorted(results[i].faces, key=lambda face: face.box.x) for i in (0, -1))
    assert [face.id for face in last] == [face.id for face in reversed(first)]
    assert len(first) == 2
    assert all(first[1].id in ids for ids in ids_of(results))


def test_a_hidden_face_has_no_row_and_returns_with_its_id(eileen):
    card = np.full((170, 170, 3), (190, 150, 120), np.uint8)
    places = [*range(100, 320, 20), *[320] * 25, *range(320, 600, 20), *[600] * 12]
    ids = ids_of(follow(scene((eileen, 320, 180), (card, x, 180)) for x in places))
    assert ids[0] == ids[-1] == [0]
    assert ids[14:36] == [[]] * 22
    assert {face_id for frame in ids for face_id in frame} == {0}


def test_a_track_does_not_live_on_what_slowly_covers_it(eileen):
    with_face, without = scene((eileen, 320, 180)), backdrop()
    shares = [*np.linspace(0, 1, 60), *[1] * 30]
    ids = ids_of(follow(cv2.addWeighted(with_face, 1 - s, without, s, 0) for s in shares))
    assert ids[0] == [0]
    assert ids[-15:] == [[]] * 15


@pytest.mark.parametrize("arrival", [20, 24, 29])
def test_a_new_face_is_picked_up_within_half_a_second(eileen, grace, arrival):
    one, both = scene((eileen, 160, 180)), scene((eileen, 160, 180), (grace, 480, 180))
    ids = ids_of(follow([one] * arrival + [both] * 15))
    assert ids[arrival - 1] == [0]
    assert ids[-1] == [0, 1]


def test_a_far_face_is_picked_up_and_then_held(eileen, grace):
    one = scene((eileen, 160, 180))
    both = scene(
        (eileen, 160, 180), (cv2.resize(grace, (70, 70), interpolation=cv2.INTER_AREA), 480, 180)
    )
    assert ids_of(follow([both] * 20)) == [[0, 1]] * 20
    assert ids_of(follow([one] * 5 + [both] * 65))[-1] == [0, 1]


@pytest.mark.parametrize("backdrop_seed", [0, 1], ids=["same room", "another room"])
def test_a_cut_ends_tracks_and_is_searched_at_once(eileen, grace, backdrop_seed):
    before, after = scene((eileen, 320, 180)), scene((grace, 320, 180), seed=backdrop_seed)
    assert ids_of(follow([before] * 5 + [after] * 3)) == [[0]] * 5 + [[1]] * 3


def test_a_flash_is_no_cut(eileen):
    frame = scene((eileen, 320, 180))
    flash = cv2.convertScaleAbs(frame, alpha=1.25, beta=20)
    assert ids_of(follow([frame] * 4 + [flash] + [frame] * 4)) == [[0]] * 9


@pytest.mark.parametrize("next_time_s", [0.5, 60.0], ids=["backward", "long gap"])
def test_a_break_in_time_starts_afresh(eileen, next_time_s):
    tracker, frame = Tracker(), scene((eileen, 320, 180))
    assert ids_of(tracker.update(frame, t) for t in (1.0, 1.04, next_time_s)) == [[0], [0], [1]]


def test_max_faces_keeps_the_most_prominent_and_region_overrules_it(eileen, grace):
    frame = scene((cv2.resize(eileen, (110, 110)), 90, 180), (grace, 350, 180))
    (only,) = follow([frame], max_faces=1)[0].faces
    (inside,) = follow([frame], region=(0, 0, 200, 360))[0].faces
    assert only.box.contains(350, 180)
    assert inside.box.contains(90, 180)


def test_a_face_that_leaves_the_picture_ends(eileen):
    ids = ids_of(follow(scene((eileen, x, 180)) for x in range(480, 800, 8)))
    assert ids[0] == [0]
    assert ids[-10:] == [[]] * 10


def test_a_kept_face_outlives_its_buffer_without_holding_it(eileen):
    buffer = scene((eileen, 320, 180))
    (face,) = Tracker().update(buffer).faces
    expected = face.rectified().pixels
    buffer[:] = 0
    alive = weakref.ref(buffer)
    del buffer
    gc.collect()
    assert alive() is None
    assert expected.any()
    np.testing.assert_array_equal(face.rectified().pixels, expected)


def test_bgr_and_grey_frames_agree_with_rgb(eileen):
    rgb = scene((eileen, 320, 180))
    pose = follow([rgb] * 3)[-1].faces[0].pose
    assert follow([rgb[..., ::-1]] * 3, bgr=True)[-1].faces[0].pose.angle_to_deg(pose) < 0.1
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    assert follow([grey] * 3)[-1].faces[0].pose.angle_to_deg(pose) < 4


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3000, 3), (3000, 2), (17, 9, 4)])
def test_frames_of_odd_sizes_have_no_faces(shape):
    frame = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert ids_of(follow([frame] * 2)) == [[], []]


@pytest.mark.parametrize(
    ("image", "time_s", "cause"),
    [
        (np.zeros((9, 9, 3)), 0, "uint8"),
        (np.zeros((3, 9, 9), np.uint8), 0, "shape"),
        (np.zeros((0, 9, 3), np.uint8), 0, "shape"),
        (np.zeros((9, 9, 3), np.uint8), float("nan"), "finite"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(image, time_s, cause):
    with pytest.raises(InputError, match=cause):
        Tracker().update(image, time_s)


def test_a_real_talking_head_keeps_one_id(carphone):
    assert ids_of(sellion.track(carphone, max_faces=1)) == [[0]] * 120


def test_real_blinks_are_seen_and_open_eyes_are_at_rest(shared_data):
    frames = sellion.track(shared_data / "video" / "default.wmv")
    blinks = np.array([frame.faces[0].actions["blink_left"] for frame in frames])
    assert all(blinks[shut - 1 : shut + 2].max() > 0.4 for shut in (19, 79, 113, 153, 250, 282))
    assert np.median(blinks) < 0.1


def test_a_real_cut_to_a_cartoon_leaves_no_track(shared_data):
    ids = ids_of(sellion.track(shared_data / "video" / "face_noface.mov"))
    assert ids == [[0]] * 72 + [[]] * (len(ids) - 72)
