import csv
import io
import json
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from sellion.head import SCHEMES
from tests.media.clips import read_clip


def track(arguments, status=0):
    result = CliRunner().invoke(app, ["track", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def test_rows_go_to_stdout_and_the_summary_to_stderr():
    result = track("in")
    sources = [row["source"] for row in rows(result.stdout)]
    assert sources == ["in/a.jpg", "in/a.png"] + ["in/sub/v.mp4"] * 4
    assert (
        "in/sub/v.mp4: 4 frames, 1 track\n  face 0: 0.00 to 0.12 s, found in 100%" in result.stderr
    )
    assert "2 photos: 2 faces\n" in result.stderr
    assert track("in --quiet").stderr == ""


def test_options_reach_the_rows():
    [usual], [long] = (rows(track(f"in/a.png --focal {f}").stdout) for f in (500, 1000))
    assert float(long["z_mm"]) > 1.8 * float(usual["z_mm"])
    assert rows(track("in/a.png --region 0,190,40,40").stdout)[0]["found"] == "0"
    assert "lm_4_y" in json.loads(track("in/a.png --format jsonl --landmarks five").stdout)


def test_a_folder_mirrors_the_inputs_and_records_the_run():
    track("in -o out --overlay out --rectified out --mesh out --max-faces 1")
    photo = ["csv", "face0.obj", "face0.png", "overlay.jpg"]
    faces = [f"faces/face0_00000{i}.{kind}" for i in range(4) for kind in ("obj", "png")]
    assert files("out") == [
        ".sellion-finished",
        *[f"a.{kind}.{ending}" for kind in ("jpg", "png") for ending in photo],
        "sellion.json",
        *[f"sub/v.mp4.{ending}" for ending in ("csv", *faces, "overlay.mp4")],
    ]
    record = json.loads(Path("out/sellion.json").read_text())
    assert (record["version"], record["options"]["max_faces"]) == (sellion.__version__, 1)
    assert len(rows(Path("out/sub/v.mp4.csv").read_text())) == 4
    assert read_clip("out/sub/v.mp4.overlay.mp4")[1:] == (
        pytest.approx([0, 0.04, 0.08, 0.12]),
        None,
    )


def test_equal_names_from_two_inputs_do_not_collide():
    shutil.copytree("in", "other/in")
    track("in/a.jpg other/in/a.jpg -o out/ --format parquet")
    assert files("out")[1:] == ["in/a.jpg.parquet", "other/in/a.jpg.parquet", "sellion.json"]


def test_rectified_faces_take_their_options():
    track("in/a.png --rectified r --rectified-size 40x42 --rectified-grey --rectified-mask file")
    assert files("r") == ["a.png.face0.mask.png", "a.png.face0.png"]
    with Image.open("r/a.png.face0.png") as image:
        assert (image.size, image.mode) == ((40, 42), "L")


def test_an_earlier_runs_faces_do_not_stay():
    track("in --rectified r")
    Path("r/sub/v.mp4.faces/notes.txt").touch()
    track("in --rectified r --region 0,190,40,40")
    assert files("r") == ["sub/v.mp4.faces/notes.txt"]


def test_outputs_are_never_read_as_inputs():
    command = "in --overlay in --rectified in/faces"
    first = track(command).stdout
    track("in/a.jpg --overlay in/drawn.png")
    for _ in range(2):
        track("in/sub --overlay in/sub/drawn.mp4")
    assert track(command).stdout == first


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "sub/v.mp4"])
def test_a_broken_file_is_named_and_the_others_are_kept(name):
    path = Path("in", name)
    path.write_bytes(path.read_bytes()[:2000])
    assert f"sellion: {path}: " in track("in -o out.csv", 1).stderr
    sources = {row["source"] for row in rows(Path("out.csv").read_text())}
    assert sources == {"in/a.jpg", "in/a.png", "in/sub/v.mp4"} - {str(path)}


@pytest.mark.parametrize("source", ["missing.mp4", "broken.mp4", "empty"])
def test_a_run_that_reads_nothing_leaves_the_earlier_output(source):
    Path("broken.mp4").write_text("broken")
    Path("empty").mkdir()
    track("in/sub -o out.csv --overlay out.mp4")
    before = Path("out.csv").read_bytes(), Path("out.mp4").read_bytes()
    assert track(f"{source} -o out.csv --overlay out.mp4", 1).stderr.count("\n") == 1
    assert (Path("out.csv").read_bytes(), Path("out.mp4").read_bytes()) == before


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    ("name", "option", "status"),
    [
        ("out.csv", "-o out.csv", 2),
        ("out.png", "--overlay out.png", 2),
        ("out/sellion.json", "-o out", 2),
        ("out/a.png.csv", "-o out", 1),
        ("out/a.png.overlay.jpg", "--overlay out", 1),
        ("out/a.png.face0.png", "--rectified out", 1),
    ],
)
def test_no_output_overwrites_an_input(link, name, option, status):
    Path("out").mkdir()
    photo = Path("in/a.png").absolute()
    before = photo.read_bytes()
    link(Path(name), photo)
    assert "is an input" in track(f"in/a.png {option}", status).stderr
    assert photo.read_bytes() == before


def test_overlay_taken_for_a_flag_costs_no_video():
    shutil.copy("in/sub/v.mp4", "mine.mp4")
    assert "not an earlier overlay" in track("--overlay mine.mp4 in/sub/v.mp4", 2).stderr
    assert Path("mine.mp4").read_bytes() == Path("in/sub/v.mp4").read_bytes()


def test_two_outputs_are_not_one_file():
    Path("out.csv").touch()
    Path("out.mp4").hardlink_to("out.csv")
    assert "another output" in track("in/sub -o out.csv --overlay out.mp4", 2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in -o out.xlsx", ".csv, .jsonl, .parquet"),
        ("in -o out.csv --format jsonl", "does not suit"),
        ("in -o in/a.jpg/out.csv", "is not a folder"),
        ("in --overlay out.mp4", "give a folder"),
        ("in/a.jpg --overlay out.mp4", "a photo is .jpg"),
        ("in --mesh head.obj", "takes a folder"),
        ("in --landmarks 68", "ibug68"),
        ("in --region 1,2,3", "X,Y,W,H"),
        ("in --region 0,0,nan,5", "above 0"),
        ("in --focal 500 --fov 60", "not both"),
        ("in --rectified out --rectified-size 99999", "8 to 4096"),
        ("in --models nowhere", "nowhere"),
    ],
)
def test_bad_options_are_refused_in_one_line_before_any_work(arguments, cause):
    result = track(arguments, 2)
    [line] = result.stderr.splitlines()
    assert cause in line
    assert (result.stdout, [path.name for path in Path().iterdir()]) == ("", ["in"])


@pytest.mark.parametrize(
    ("module", "option"), [("pyarrow", "-o a.parquet"), ("trimesh", "--mesh m --mesh-format glb")]
)
def test_a_missing_extra_is_named(monkeypatch, module, option):
    monkeypatch.setitem(sys.modules, module, None)
    assert ' extra: in a clone of sellion, run pip install ".[' in track(f"in {option}", 2).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("out.csv", "in -o out.csv"),
        ("out.parquet", "in -o out.parquet"),
        ("out.mp4", "in/sub --overlay out.mp4 -o out.csv"),
        ("out.jpg", "in/a.jpg --overlay out.jpg -o out.csv"),
    ],
)
def test_a_full_disk_is_one_line(name, arguments):
    Path(name).symlink_to("/dev/full")
    assert track(f"{arguments} -q", 1).stderr == f"sellion: {name}: No space left on device\n"


def test_the_help_lists_every_scheme_and_the_version_is_shown():
    assert all(scheme in track("--help").stdout for scheme in SCHEMES)
    assert CliRunner().invoke(app, ["--version"]).stdout == f"sellion {sellion.__version__}\n"
