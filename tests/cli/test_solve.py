import csv
import io
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from sellion.draw.points import GENUINE_COLOUR
from tests.jobs.test_solving import POSE, SIZE, cluttered, marks

AFLW = "--scheme", "aflw21", "--size", "640x480"


def solve(*arguments):
    return CliRunner().invoke(app, ["solve", *map(str, arguments)])


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def write_points(image="one.png", others=("few,0,1,2", "few,1,NA,NA", "none,,,")):
    points_px, types = cluttered(marks(), 1)
    lines = [f"{image},{t},{x:.2f},{y:.2f}" for t, (x, y) in zip(types, points_px, strict=True)]
    Path("p.csv").write_text("\n".join(["image,landmark,x,y", *lines[:9], *others, *lines[9:]]))


def write_pts(path, points_px, stated=None):
    lines = "".join(f"{x + 1} {y + 1}\n" for x, y in points_px)
    Path(path).write_text(f"version: 1\nn_points:  {stated or len(points_px)}\n{{\n{lines}}}\n")


def test_each_image_gets_a_row_and_each_candidate_a_verdict():
    write_points()
    result = solve("p.csv", *AFLW, "--verdicts", "v.csv")
    one, few, none = rows(result.stdout)
    assert result.exit_code == 0
    assert (one["source"], one["found"], one["genuine_landmarks"], one["reason"]) == (
        "one.png",
        "1",
        "21",
        "",
    )
    assert float(one["yaw_deg"]) == pytest.approx(POSE.yaw_deg, abs=2)
    assert (one["blink_left"], float(one["label_radius"]) > 0) == ("", True)
    for row in (few, none):
        assert (row["found"], row["yaw_deg"], row["hypotheses_tried"]) == ("0", "", "0")
        assert "too few" in row["reason"]
    assert [row["genuine"] for row in rows(Path("v.csv").read_text())] == ["1"] * 21 + ["0"] * 22


def test_the_formats_agree():
    write_points()
    for name in ("o.jsonl", "o.parquet"):
        assert solve("p.csv", *AFLW, "-o", name).exit_code == 0
    lines = [json.loads(line) for line in Path("o.jsonl").read_text().splitlines()]
    for line, row in zip(lines, pq.read_table("o.parquet").to_pylist(), strict=True):
        assert line == pytest.approx(row)
    assert lines[0]["blink_left"] is None


def test_a_spreadsheets_dialect_reads_the_same():
    write_points("one")
    clean = solve("p.csv", *AFLW).stdout
    text = Path("p.csv").read_text().replace(",", ";").replace(".", ",")
    Path("p.csv").write_text("My points\n\n" + text.replace("image;landmark", "Image;Landmark"))
    assert solve("p.csv", *AFLW).stdout == clean


def test_pts_counts_pixels_from_one_and_takes_its_photos_size():
    Path("set").mkdir()
    write_pts("set/a.pts", marks("ibug68"))
    Image.new("RGB", SIZE, "navy").save("set/a.png")
    (solution,) = sellion.solve_file("set/a.pts")
    assert solution.points_px == pytest.approx(marks("ibug68"))
    assert solve("set", "--overlay", "o.png").exit_code == 0
    drawn = Image.open("o.png")
    assert drawn.getpixel(tuple(marks("ibug68")[8].round())) == GENUINE_COLOUR
    assert drawn.getpixel((0, 0)) == (0, 0, 128)


@pytest.mark.parametrize("axes", ["xyXYZ", "XYxyz"])
def test_openface_is_read_by_its_pixels_and_its_success(axes):
    header = ["frame", "face_id", "timestamp", "success"]
    header += [f"{axis}_{i}" for axis in axes for i in range(68)]
    points = [*marks("ibug68").T.ravel().round(1), *np.zeros(204)]
    table = header, [1, 2, 0.0, 1, *points], [2, 2, 0.04, 0, *points]
    Path("f.csv").write_text("\n".join(", ".join(map(str, row)) for row in table))
    seen, lost = rows(solve("f.csv", "--size", "640x480").stdout)
    assert (seen["frame"], seen["face_id"], lost["found"], float(lost["time_s"])) == (
        "0",
        "2",
        "0",
        0.04,
    )
    assert float(seen["roll_deg"]) == pytest.approx(POSE.roll_deg, abs=1)


def write_openface(*frames):
    header = ["frame", *(f"{axis}_{i}" for axis in "xy" for i in range(68))]
    table = header, *([frame, *marks("ibug68").T.ravel()] for frame in frames)
    Path("f.csv").write_text("\n".join(",".join(map(str, row)) for row in table))


@pytest.mark.parametrize(("given", "written"), [((0, 1), "01"), ((1, 2), "01"), ((5, 7), "46")])
def test_openfaces_frames_count_from_0(given, written):
    write_openface(*given)
    assert [row["frame"] for row in rows(solve("f.csv", "--size", "640x480").stdout)] == [*written]


@pytest.mark.parametrize("given", [(-1, 0), (1, 0), (0, -1)])
def test_a_frame_before_the_first_is_refused(given):
    write_openface(*given)
    with pytest.raises(sellion.InputError, match="counts from"):
        list(sellion.solve_file("f.csv", size=SIZE))


def test_a_real_openface_file_gives_openfaces_angles(shared_data):
    path = shared_data / "openface_sample.csv"
    theirs = csv.DictReader(io.StringIO(path.read_text()), skipinitialspace=True)
    for solution, row in zip(sellion.solve_file(path, size=SIZE), theirs, strict=True):
        x, y, z = np.degrees([float(row[f"pose_R{axis}"]) for axis in "xyz"])
        assert solution.face.pose.as_angles() == pytest.approx((y, -x, z), abs=4)


def test_an_images_name_stays_text():
    write_points("=../../x")
    assert rows(solve("p.csv", *AFLW, "--overlay", "drawn/").stdout)[0]["source"] == "./=../../x"
    assert sorted(path.name for path in Path("drawn").iterdir()) == [
        f"{stem}.overlay.jpg" for stem in ("few", "none", "x")
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("b,21,1,1", "0 to 20"),
        ("b,1,one,1", "plain number"),
        ("b,1,,1", "x is empty"),
        (",1,1,1", "image"),
        ("b,1,1e9,1", "no picture"),
    ],
)
def test_a_bad_row_is_named_and_other_files_go_on(line, cause):
    write_points(others=[line])
    write_pts("good.pts", marks())
    result = solve("p.csv", "good.pts", *AFLW)
    assert result.exit_code == 1
    assert "p.csv, line 11" in result.stderr
    assert cause in result.stderr
    assert [row["source"] for row in rows(result.stdout)] == ["good.pts"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["p.csv", *AFLW, "--verdicts", "p.csv"], "is an input"),
        (["p.csv", *AFLW, "--overlay", "in/a.png"], "will not be overwritten"),
        (["p.csv", *AFLW, "--overlay", "o.png"], "name a folder"),
        (["p.csv", "--scheme", "aflw21"], "size"),
        (["p.csv", "--size", "640x480"], "name its scheme"),
        (["p.csv", "--size", "640"], "WxH"),
        (["cut.pts", "--size", "640x480"], "n_points is 68"),
        (["absent.csv"], "No such file"),
    ],
)
def test_a_refusal_is_one_line_and_keeps_the_earlier_output(arguments, cause):
    write_points()
    write_pts("cut.pts", marks(), stated=68)
    Path("o.csv").write_text("earlier")
    result = solve(*arguments, "-o", "o.csv")
    (line,) = (line for line in result.stderr.splitlines() if "Compiling" not in line)
    assert (result.exit_code > 0, cause in line, Path("o.csv").read_text()) == (
        True,
        True,
        "earlier",
    )
