"""`--workers`, `--ray` and `--resume`, with real processes and real kills."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import sellion
from benchmarks.processes import descendants
from benchmarks.ray_cluster import local_cluster
from sellion.cli.app import app
from tests.media.clips import noise, read_clip, write_clip

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds workers through /proc")
LONG = "in/m.h264"


def track(arguments, status=0):
    result = CliRunner().invoke(app, ["track", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def start(arguments, **options):
    command = [sys.executable, "-m", "sellion", "track", *arguments.split()]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def contents(folder):
    """Every file but the two that say how the run was made."""
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name not in ("sellion.json", ".sellion-finished")
    }


def write_long_clip(seconds=40):
    """It comes after the photos and before `in/sub/v.mp4`."""
    Path(LONG).write_bytes(write_clip(Path("second.h264"), noise(25)).read_bytes() * seconds)


def wait_for(find, process):
    while not (found := find()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return found


def reader_of(path, ancestor):
    for pid in descendants(ancestor):
        with suppress(OSError):
            opened = {link.readlink() for link in Path(f"/proc/{pid}/fd").iterdir()}
            if Path(path).resolve() in opened:
                return pid
    return None


def sources_in(patterns):
    tables = [table for pattern in patterns.split() for table in Path().glob(pattern)]
    return {row.split(",")[0] for table in tables for row in table.read_text().splitlines()[1:]}


def is_running(pid):
    with suppress(OSError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


def test_workers_write_the_folder_that_one_process_writes():
    with sellion.Gallery("people.sellion") as gallery:
        gallery.enroll("Eileen", sellion.analyze("in/a.png")[0])
    Path("in/broken.jpg").write_text("broken")
    command = "in --gallery people.sellion -o {0} --overlay {0} --rectified {0} --mesh {0}"
    one = track(command.format("one"), 1)
    Path("many").mkdir()
    for face in (0, 1):
        Path(f"many/a.jpg.face{face}.png").write_text("of an earlier run")
    many = track(command.format("many") + " --workers 2", 1)
    assert many.stderr.splitlines()[:-1] == one.stderr.splitlines()[:-1]
    expected, written = contents("one"), contents("many")
    overlay = Path("sub/v.mp4.overlay.mp4")  # its bytes tell the encoder's number of threads
    assert len(read_clip("many" / overlay)[0]) == 4
    assert written | {overlay: b""} == expected | {overlay: b""}
    assert b"Eileen" in written[Path("a.jpg.csv")]
    assert json.loads(Path("many/sellion.json").read_text())["failed"] == ["in/broken.jpg"]


def test_rows_come_in_order_though_an_early_input_ends_last():
    write_long_clip(8)
    for i in range(60):
        Path(f"in/sub/{i}.jpg").hardlink_to("in/a.jpg")
    assert track("in --format jsonl --workers 2").stdout == track("in --format jsonl").stdout


def test_python_gets_one_parquet_file_and_the_failures():
    track("in -o one.parquet --landmarks five")
    errors = sellion.track_files(
        ["in", Path("missing.mp4")], Path("many.parquet"), landmarks="five"
    )
    assert [str(error) for error in errors] == ["missing.mp4: No such file or directory"]
    assert pq.read_table("many.parquet") == pq.read_table("one.parquet")
    assert sorted(path.name for path in Path().iterdir()) == ["in", "many.parquet", "one.parquet"]


@pytest.mark.parametrize(
    "option", ["format", "angles", "rectified_mask", "mesh_format", "relative_to"]
)
def test_python_is_told_the_choices(option):
    with pytest.raises(sellion.InputError, match=f"{option} is one of"):
        sellion.track_files("in", "out/", **{option: "xlsx"})
    assert not Path("out").exists()


def test_workers_take_no_gallery_or_model_from_memory():
    for options in (
        {"gallery": sellion.Gallery(None)},
        {"head_model": sellion.HeadModel.default()},
    ):
        with pytest.raises(sellion.InputError, match="give its path"):
            sellion.track_files("in", "out/", **options)


def test_resume_redoes_only_what_has_changed():
    for name in ("b.jpg", "c.jpg"):
        shutil.copy("in/a.jpg", f"in/{name}")
    track("in -o out")
    kept = Path("out/sub/v.mp4.csv").stat()
    shutil.copy("in/a.png", "in/a.jpg")
    shutil.copy("in/a.png", "in/new.png")
    Path("out/b.jpg.csv").unlink()
    Path("out/c.jpg.csv").write_text("source,fra")
    assert "4 photos: 4 faces\n2 inputs kept" in track("in -o out/ --resume").stderr
    assert Path("out/sub/v.mp4.csv").stat().st_mtime_ns == kept.st_mtime_ns
    track("in -o fresh")
    assert contents("out") == contents("fresh")
    assert track("in -o out --resume").stderr == "6 inputs kept from an earlier run\n"


def test_resume_keeps_nothing_that_other_options_or_people_made():
    with sellion.Gallery("people.sellion") as gallery:
        track("in/a.png -o out --gallery people.sellion")
        gallery.enroll("Eileen", sellion.analyze("in/a.png")[0])
    before = contents("out")
    assert "begun with gallery" in track("in/a.png -o out --resume", 2).stderr
    assert contents("out") == before
    track("in/a.png -o out --gallery people.sellion --resume")
    assert "Eileen" in Path("out/a.png.csv").read_text()


@needs_proc
@pytest.mark.parametrize(
    ("output", "finished", "number"),
    [
        ("out", "out/[!.]*.csv out/sub/*.csv", signal.SIGKILL),
        ("out.csv", "out.csv.unfinished/*.part", signal.SIGKILL),
        ("out.csv", "out.csv.unfinished/*.part", signal.SIGINT),
    ],
)
def test_resume_goes_on_after_a_kill(output, finished, number):
    write_long_clip(4000)
    track("in/a.jpg in/a.png -o photos.csv")
    with start(f"in -o {output} --workers 2", start_new_session=True) as process:
        wait_for(lambda: len(sources_in(finished)) == 3, process)
        worker = wait_for(lambda: reader_of(LONG, process.pid), process)
        # Ctrl-C goes to the whole group; a kill may hit the parent alone.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        message = process.communicate()[1]
    while is_running(worker):
        time.sleep(0.01)
    if number == signal.SIGINT:
        assert (process.returncode, "--resume" in message) == (130, True)
        assert Path("out.csv").read_text() == Path("photos.csv").read_text()
    else:
        assert not Path("out/m.h264.csv").exists()
        assert not Path("out.csv").exists()
    write_long_clip(1)
    assert "3 inputs kept" in track(f"in -o {output} --resume").stderr
    track(f"in -o fresh/{output}")
    if output == "out":
        assert contents("out") == contents("fresh/out")
    else:
        assert Path("out.csv").read_text() == Path("fresh/out.csv").read_text()
        assert not Path("out.csv.unfinished").exists()


def test_a_photo_that_crashes_its_worker_costs_no_other(monkeypatch):
    for name in ("b.jpg", "d.jpg"):
        shutil.copy("in/a.jpg", f"in/{name}")
    expected = track("in").stdout
    shutil.copy("in/a.jpg", "in/c.jpg")
    # Stands in for a decoder's bug: any new process ends when it opens this photo.
    Path("sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, arguments: event == 'open' "
        "and str(arguments[0]).endswith('c.jpg') and os._exit(139))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    result = track("in --workers 2 --quiet", 1)
    cause = "the worker that read it was lost twice (exit status 139)"
    assert (result.stderr, result.stdout) == (f"sellion: in/c.jpg: {cause}\n", expected)


@needs_proc
def test_a_ray_cluster_of_two_nodes_loses_a_worker_and_no_row():
    write_long_clip()
    Path("in/broken.jpg").write_text("broken")
    with local_cluster() as cluster:
        command = f"in --rectified many --quiet --ray {cluster.address}"
        with start(command, env=cluster.environment, stdout=subprocess.PIPE) as process:
            os.kill(wait_for(lambda: reader_of(LONG, cluster.pid), process), signal.SIGKILL)
            rows, errors = process.communicate()
    one = track("in --rectified one --quiet", 1)
    assert (process.returncode, rows) == (1, one.stdout)
    assert re.findall("(?m)^sellion: .*", errors) == one.stderr.splitlines()
    assert contents("many") == contents("one") != {}


def test_a_cluster_that_is_not_there_is_one_line_and_leaves_nothing():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))  # ours, but not listening
        address = f"127.0.0.1:{server.getsockname()[1]}"
        [line] = track(f"in -o out.csv --ray {address} --quiet", 1).stderr.splitlines()
    assert line.startswith(f"sellion: {address}: cannot join a Ray cluster there")
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_workers_that_read_nothing_leave_the_earlier_output():
    Path("out.csv").write_text("earlier")
    assert "missing.mp4: No such file" in track("--workers missing.mp4 -o out.csv", 1).stderr
    assert Path("out.csv").read_text() == "earlier"


def test_workers_overwrite_no_input():
    Path("out").mkdir()
    Path("out/a.png.overlay.jpg").hardlink_to("in/a.png")
    assert "is an input" in track("in/a.png --overlay out --workers 1", 1).stderr
    assert Path("out/a.png.overlay.jpg").samefile("in/a.png")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--workers 0", "from 1"),
        ("--workers 1.5", "from 1"),
        ("--workers 100000", "at most"),
        ("--resume", "add -o"),
        ("--ray local", "HOST:PORT"),
    ],
)
def test_bad_options_are_refused_in_one_line(arguments, cause):
    [line] = track(f"in {arguments}", 2).stderr.splitlines()
    assert cause in line
