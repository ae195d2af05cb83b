"""What only a real process shows: signals, pipes and what libraries print."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from PIL import Image

from tests.media.clips import noise, read_clip, write_clip

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and pipes")


def start(arguments):
    command = [sys.executable, "-m", "sellion", "track", "--quiet", *arguments.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def long_clip():
    second = write_clip(Path("second.h264"), noise(25)).read_bytes()
    Path("long.h264").write_bytes(second * 400)


@pytest.mark.usefixtures("long_clip")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_outputs_that_end_on_the_same_frame(number):
    with start("long.h264 -o out.parquet --overlay out.mp4") as process:
        while not Path("out.mp4").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.communicate()[1].startswith("sellion: interrupted")
    assert process.returncode == 130
    pictures, _, error = read_clip("out.mp4")
    assert error is None
    assert 0 < len(pictures) == pq.read_table("out.parquet").num_rows < 10_000


@pytest.mark.usefixtures("long_clip")
def test_a_closed_pipe_ends_the_run_quietly():
    with start("long.h264") as process:
        assert process.stdout.readline().startswith("source,")
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141


def test_damaged_files_get_a_line_each_and_no_library_speaks():
    Image.fromarray(noise(1)[0]).save("in/b.tif", compression="tiff_lzw")
    write_clip("in/c.mp4", noise())
    for path in (Path("in/b.tif"), Path("in/c.mp4")):
        content = path.read_bytes()
        path.write_bytes(content[:2000] + b"\xff" * 3000 + content[5000:])
    with start("in --overlay out") as process:
        lines = process.communicate()[1].splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        ["sellion", "in/b.tif"],
        ["sellion", "in/c.mp4"],
    ]
