import csv
import io
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from tests.identity.people import portrait, scene
from tests.media.clips import read_clip, write_clip


def run(arguments, status=0):
    result = CliRunner().invoke(app, shlex.split(arguments), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def save(rgb, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path)


def detail(rgb, x_px):
    return cv2.Laplacian(rgb[150:230, x_px + 70 : x_px + 130], cv2.CV_32F).std()


@pytest.fixture(scope="module")
def portraits(astronaut, grace_hopper):
    return portrait(astronaut), portrait(grace_hopper)


@pytest.fixture(autouse=True)
def photos(inputs, astronaut, grace_hopper, portraits):  # noqa: ARG001 - it sets the folder
    save(astronaut, "people/Eileen Ç/1.png")
    save(grace_hopper, "people/Grace/old/1.png")
    save(scene((portraits[0], 80), (portraits[1], 360)), "both.png")


def test_enrol_list_rename_track_and_forget():
    assert "Enrolled 2 faces of 2 people\n" in run("enroll g people").stderr
    assert "Enrolled no one; skipped 2 repeats\n" in run("enroll g people").stderr
    run("gallery rename g Grace =Grace")
    assert run("gallery list g").stdout == "name,faces\n'=Grace,1\nEileen Ç,1\n"
    result = run("track in/sub/v.mp4 both.png --gallery g")
    assert sorted(row["name"] for row in rows(result.stdout)) == ["'=Grace"] + ["Eileen Ç"] * 5
    assert "px wide, Eileen Ç\n" in result.stderr
    run("gallery forget g 'Eileen Ç'")
    [row] = rows(run("track in/a.jpg --gallery g").stdout)
    assert row["name"] == ""
    assert float(row["match_score"]) < 0.5


def test_unclear_photos_are_refused_and_the_others_enrolled():
    save(scene(), "wall.png")
    stderr = run("enroll g --name Eileen both.png wall.png gone.jpg in/a.jpg", 1).stderr
    assert "both.png: it is unclear which of its 2 faces is meant" in stderr
    assert "wall.png: no face" in stderr
    assert "Enrolled 1 face of 1 person; refused 3 inputs" in stderr


def test_files_need_a_name():
    assert "--name" in run("enroll g in/a.jpg", 1).stderr
    assert not Path("g").exists()
    assert "in/a.jpg: whose is it?" in run("enroll g in", 1).stderr


def test_a_video_gives_its_sharp_frames(portraits):
    sharp = scene((portraits[0], 200))
    blurred = [cv2.GaussianBlur(sharp, (0, 0), s) for s in np.linspace(2.5, 0.3, 8)]
    write_clip("v.mp4", [*blurred, sharp, sharp, *blurred[::-1]])
    run("enroll g --name Eileen v.mp4")
    with closing(sqlite3.connect("g")) as db:
        jpegs = db.execute("SELECT jpeg FROM faces").fetchall()
    [face] = sellion.analyze(sharp)
    crops = [face.picture.to_rgb(), *(np.asarray(Image.open(io.BytesIO(j))) for (j,) in jpegs)]
    best, *kept = (cv2.Laplacian(crop, cv2.CV_32F).std() for crop in crops)
    assert min(kept) > 0.5 * best


def test_a_real_video_gives_several_poses(carphone):
    run(f"enroll g --name Driver {shlex.quote(str(carphone))}")
    assert 2 <= int(rows(run("gallery list g").stdout)[0]["faces"]) <= 8


@pytest.mark.parametrize("together", [True, False])
def test_a_video_of_two_people_is_refused(portraits, together):
    both = [scene((portraits[0], 80), (portraits[1], 360))] * 6
    write_clip("v.mp4", both if together else [scene((portraits[i // 6], 200)) for i in range(12)])
    assert "v.mp4: it is unclear who is meant" in run("enroll g --name Eileen v.mp4", 1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("track in --gallery typo", "typo: No such file"),
        ("watch typo in", "typo: No such file"),
        ("gallery list typo", "typo: No such file"),
        ("enroll typo people --recogniser best", "best: a recogniser is"),
        ("enroll in/a.jpg people", "in/a.jpg: not a sellion gallery"),
        ("track in --far 0.1", "add --gallery"),
        ("track in --blur-unknown", "add --overlay"),
        ("track in --head-model typo", "typo: No such file"),
        ("verify in/a.jpg", "give two photos"),
        ("verify in/a.jpg in/a.png --far 2", "at most 1"),
        ("verify in/a.jpg in/a.png -o in/a.png", ".csv"),
    ],
)
def test_refusals_are_one_line(arguments, cause):
    [line] = run(arguments, 2).stderr.splitlines()
    assert cause in line
    assert not Path("typo").exists()


def test_calibration_needs_many_people_and_keeps_no_face(portraits):
    run("enroll g people")
    assert "at least 20 people" in run("gallery calibrate g people", 1).stderr
    for i in range(20):
        save(np.roll(portraits[i % 2], i, axis=1), f"crowd/{i}/1.png")
    assert "Calibrated on 20 people" in run("gallery calibrate g crowd").stderr
    assert len(rows(run("gallery list g").stdout)) == 2
    # Those "strangers" were as alike as can be, so now no score is high enough.
    assert rows(run("track in/a.jpg --gallery g").stdout)[0]["name"] == ""
    assert rows(run("verify in/a.jpg in/a.png --gallery g").stdout)[0]["same"] == "0"


def test_verify_keeps_the_order_and_gives_no_score_without_a_face():
    save(scene(), "in/wall.png")
    grace = "people/Grace/old/1.png"
    pairs = [("a.jpg", grace), ("a.jpg", "a.png"), ("wall.png", "a.png"), ("a.png", "a.jpg")]
    Path("in/pairs.csv").write_text("My pairs\nA;B\n" + "".join(f"{a};{b}\n" for a, b in pairs))
    run("verify --pairs in/pairs.csv -o out.csv")
    other, same, faceless, swapped = table = rows(Path("out.csv").read_text())
    assert [(row["a"], row["b"]) for row in table] == pairs
    assert [row["same"] for row in table] == ["0", "1", "0", "1"]
    assert float(other["score"]) < float(same["score"]) == float(swapped["score"])
    assert faceless["score"] == ""
    assert "is an input" in run("verify --pairs in/pairs.csv -o in/pairs.csv", 2).stderr
    run("verify gone.jpg lost.jpg -o out.csv", 1)
    assert rows(Path("out.csv").read_text()) == table


def test_watch_writes_nothing_about_strangers():
    run("enroll g --name Eileen in/a.png")
    result = run("watch g both.png people/Grace in/sub/v.mp4 --hit-rate 0.999")
    written = [(row["source"], row["name"]) for row in rows(result.stdout)]
    assert written == [("both.png", "Eileen")] + [("in/sub/v.mp4", "Eileen")] * 4
    assert "4 faces, 2 matched\n  Eileen: 2\n2 never recognised" in result.stderr
    assert "Grace" not in result.stdout + result.stderr
    assert "ruled out 1 of" in run("watch g people/Grace --hit-rate 0.01").stderr


@pytest.mark.parametrize("command", ["watch g", "track --gallery g --blur-unknown --max-faces 1"])
def test_a_stranger_is_hidden_from_the_frame_in_which_they_appear(portraits, command):
    run("enroll g --name Eileen in/a.png")
    frames = [scene((portraits[0], 80), *[(portraits[1], 360)] * (i >= 2)) for i in range(5)]
    write_clip("v.mp4", frames)
    run(f"{command} v.mp4 --overlay o.mp4")
    for drawn in read_clip("o.mp4")[0][2:]:
        assert detail(drawn, 360) < 0.15 * detail(frames[-1], 360)
        assert detail(drawn, 80) > 0.7 * detail(frames[-1], 80)


def test_enroll_and_verify_take_the_focal_length_from_exif_as_track_does(astronaut):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 200
    Image.fromarray(astronaut[:300, :400]).save("long.jpg", exif=exif)
    run("enroll g --name Eileen long.jpg")
    with sellion.Gallery("g") as gallery:
        (face,) = sellion.analyze("long.jpg", gallery=gallery)
        other = gallery.recogniser.template(sellion.analyze("in/a.png")[0])
        expected = float(gallery.recogniser.template(face) @ other)
    assert face.match_score > 0.999
    (row,) = rows(run("verify long.jpg in/a.png").stdout)
    assert float(row["score"]) == pytest.approx(expected, abs=1e-4)


def masked(rgb):
    points_px = sellion.analyze(rgb)[0].landmarks_px("ibug68")[[*range(2, 15), 29]]
    return cv2.fillConvexPoly(rgb.copy(), cv2.convexHull(np.int32(points_px)), (170, 200, 225))


def test_a_mask_does_not_make_strangers_one_person(astronaut, grace_hopper):
    save(masked(astronaut), "a.png")
    save(masked(grace_hopper), "b.png")
    write_clip("a.mp4", [masked(astronaut)] * 4)
    assert run("enroll g --name Eileen a.png a.mp4", 1).stderr.count("hide the face") == 2
    with sellion.Gallery("g") as gallery, pytest.raises(sellion.InputError, match="mask"):
        gallery.enroll("Eileen", sellion.analyze("a.png")[0])
    verdicts = [rows(run(f"verify a.png b.png --far {far}").stdout)[0]["same"] for far in (0.5, 1)]
    assert verdicts == ["0", "1"]
    assert "no one is enrolled" in run("watch g in/a.jpg").stderr


def test_two_profiles_are_not_judged_the_same(shared_data):
    photo = shared_data / "london/004/neutral_left_profile.jpg"
    assert rows(run(f"verify '{photo}' '{photo}'").stdout)[0]["same"] == "0"
