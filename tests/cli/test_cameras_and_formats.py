import io
import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from tests.media.clips import read_clip
from tests.media.paced_camera import PacedCamera, encode
from tests.media.test_calibration import ROS

ANGLES = ["yaw_deg", "pitch_deg", "roll_deg"]


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def table(line):
    return pd.read_csv(io.StringIO(run(line).stdout))


@pytest.fixture(scope="module")
def camera(astronaut):
    sellion.Tracker().update(astronaut)  # so that no stream waits for the kernels
    with PacedCamera(encode([astronaut[:240, 100:340]] * 30), login="me:se@cr/et") as camera:
        camera.secret_url = f"rtsp://me:se@cr/et@{camera.host}/door?token=se@cr"
        yield camera


def test_a_stream_into_a_folder_leaves_its_password_nowhere(camera):
    result = run(f"track {camera.secret_url} --duration 0.5 -o o --overlay o --plot o --mesh o")
    [rows], [overlay] = Path("o").glob("*.live.csv"), Path("o").glob("*.live.overlay.mp4")
    assert rows.name.startswith(f"{camera.host.replace(':', '_')}_door.")
    assert set(pd.read_csv(rows)["source"]) == {camera.url}
    assert len(read_clip(overlay)[0]) == len(pd.read_csv(rows))
    assert json.loads(Path("o/sellion.json").read_text())["inputs"] == [camera.url]
    assert "found in 100% of that" in result.stderr
    for path in Path("o").rglob("*"):
        assert "se@cr" not in f"{path}{result.stderr}"
        assert path.is_dir() or b"se@cr" not in path.read_bytes()
    assert "holds no photos or videos" in run("track o", 1).stderr


def test_watch_and_opentrack_take_a_stream(camera):
    run("enroll g.sellion --name Eileen in/a.png")
    watched = table(f"watch g.sellion {camera.secret_url} --duration 1 --far 1 --hit-rate 1")
    assert set(watched["name"]) == {"Eileen"}
    with socket.socket(type=socket.SOCK_DGRAM) as ours:
        ours.bind(("127.0.0.1", 0))
        to = f"127.0.0.1:{ours.getsockname()[1]}"
        rows = table(
            f"track {camera.secret_url} --duration 0.2 --opentrack {to} --angles yaw-first"
        )
        assert np.frombuffer(ours.recv(99))[3:] == pytest.approx(
            list(rows[ANGLES].iloc[0]), abs=1e-3
        )


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_rows_come_at_once_and_a_signal_during_a_drop_leaves_valid_output(astronaut):
    with PacedCamera(encode([astronaut[:240, 100:340]] * 30)) as camera:
        command = [sys.executable, "-m", "sellion", "track", camera.url, "--overlay", "o.mp4"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as process:
            lines = [process.stdout.readline() for _ in range(4)]
            camera.frames = []
            camera.drop()
            assert any("reconnecting" in line for line in process.stderr)
            process.send_signal(signal.SIGTERM)
            lines += process.stdout.readlines()
    assert process.returncode == 130
    assert len(read_clip("o.mp4")[0]) == len(pd.read_csv(io.StringIO("".join(lines)))) >= 3


def test_a_stream_that_never_connects_leaves_earlier_output(camera):
    Path("o.csv").write_text("earlier")
    result = run(f"track rtsp://me:wrong@{camera.host}/door -o o.csv", 1)
    assert result.stderr == f"sellion: {camera.url}: the user name or password was refused\n"
    assert Path("o.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("track rstp://{} in/a.jpg -o o", 1),
        ("track http://{} in/a.jpg -o o", 1),
        ("track rtsp://{} in/a.jpg", 2),
        ("track in/a.jpg --camera rtsp://{}", 2),
        ("watch rtsp://{} in/a.jpg", 2),
        ("solve rtsp://{}", 1),
    ],
)
def test_a_url_in_the_wrong_place_is_not_shown_either(camera, line, status):
    said = run(line.format(f"me:se/cr@et@{camera.host}/door?pwd=se/cr"), status).stderr
    assert "se/cr" not in said + "".join(path.read_text() for path in Path().glob("o/*.json"))


def test_a_calibration_file_reaches_track_and_solve():
    square = ROS.replace("640", "480").replace("318.25", "238")
    Path("c.yaml").write_text(square)
    [face] = sellion.analyze("in/a.png", camera=sellion.read_camera("c.yaml"))
    assert table("track in/a.png --camera c.yaml")["z_mm"][0] == round(face.pose.position_mm[2], 2)
    run("track in/a.png --camera c.yaml --format openface -o of.csv")
    solved = table("solve of.csv --camera c.yaml --size 240x240")
    [solution] = sellion.solve_file("of.csv", camera=face.camera)
    assert solved["z_mm"][0] == round(solution.face.pose.position_mm[2], 2)
    Path("c.yaml").write_text(ROS)
    assert "another shape" in run("track in/a.png --camera c.yaml", 1).stderr


def test_a_pupil_distance_scales_the_position():
    small, large = (table(f"track in/a.png --pupil-distance {mm}")["z_mm"][0] for mm in (50, 70))
    assert large / small == pytest.approx(1.4, rel=1e-3)
    [face], [frame] = (
        sellion.analyze("in/a.png", pupil_distance_mm=50),
        sellion.track("in/a.png", pupil_distance_mm=50),
    )
    assert (
        face.pose.position_mm[2]
        == frame.faces[0].pose.position_mm[2]
        == pytest.approx(small, abs=0.01)
    )


def test_angles_from_sight_or_neutral_leave_the_position():
    plain, [face] = table("track in/a.png --angles yaw-first").iloc[0], sellion.analyze("in/a.png")
    neutral = ",".join(map(str, plain[ANGLES]))
    given = table(f"track in/a.png --angles yaw-first --neutral {neutral}").iloc[0]
    assert list(given[[*ANGLES, "qw", "z_mm"]]) == pytest.approx([0, 0, 0, 1, plain.z_mm], abs=2e-3)
    sight = list(table("track in/a.png --relative-to sight")[ANGLES].iloc[0])
    assert sight == pytest.approx(face.pose.relative_to("sight").as_angles(), abs=1e-3)
    assert list(table("track in/sub --relative-to neutral")[ANGLES].iloc[0]) == [0, 0, 0]


def test_openface_files_and_plots_mirror_a_folder():
    run("track in -o o --format openface --plot o")
    assert pd.read_csv("o/sub/v.mp4.csv")["frame"].tolist() == [1, 2, 3, 4]
    assert [path.name for path in Path("o").rglob("*.png")] == ["v.mp4.plot.png"]
    assert table("track in --format openface")["source"][:2].tolist() == ["in/a.jpg", "in/a.png"]
    for _ in range(2):
        assert len(table("track in/sub --plot in/sub/angles.png")) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("in --duration 1", "live source"),
        ("camera:0 --duration 0", "above 0"),
        ("camera:0 --workers 2", "does not go with"),
        ("camera:0 --overlay a.jpg", "is .mp4"),
        ("in --camera none.yaml", "none.yaml"),
        ("in --camera c.yaml --fov 60", "leave out"),
        ("in --pupil-distance 6.3", "pupil distance"),
        ("in --relative-to neutral", "a photo has no track"),
        ("in --relative-to sight --neutral 1,2,3", "does not go with"),
        ("in --neutral 1,2", "YAW,PITCH,ROLL"),
        ("in --neutral 1,2,nan", "finite"),
        ("in --format openface --relative-to sight", "its own angles"),
        ("in --format openface -o a.jsonl", "does not suit"),
        ("in --plot a.png", "give a folder"),
        ("in/a.jpg --plot a.png", "of a video"),
        ("in/sub --plot a.gif", "a plot is"),
        ("in/sub --plot in/a.png", "will not be overwritten"),
        ("in --opentrack 4242", "HOST:PORT"),
    ],
)
def test_bad_options_are_refused_in_one_line(options, cause):
    [line] = run(f"track {options}", 2).stderr.splitlines()
    assert cause in line
