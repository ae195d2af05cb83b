import json
import logging
import shutil
import socket
import subprocess
import threading
import time
import traceback
from contextlib import contextmanager
from itertools import islice, pairwise

import av.logging
import cv2
import numpy as np
import pytest

import sellion
from sellion.media import connections
from tests.media.paced_camera import PacedCamera, encode

PASSWORD = "top@se/cret #1?%"


@pytest.fixture(scope="module")
def head(astronaut):
    return astronaut[:240, 100:340]


@pytest.fixture(scope="module")
def still(head):
    sellion.Tracker().update(head)  # so that no stream waits for the kernels
    return encode([head] * 30)


def wait_until(condition):
    end_s = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < end_s
        time.sleep(0.01)


def test_a_stream_is_tracked_under_a_name_without_its_password(still):
    with PacedCamera(still, login=f"me:{PASSWORD}") as camera:
        frames = list(islice(sellion.track(f"rtsp://me:{PASSWORD}@{camera.host}/door?key=a@b"), 8))
        wait_until(lambda: not camera.clients)  # leaving the loop hangs up
    assert camera.asked_for[0] == f"{camera.url}?key=a@b"
    assert {frame.source for frame in frames} == {camera.url}
    assert [len(frame.faces) for frame in frames] == [1] * 8
    assert (frames[0].index, frames[0].time_s) == (0, 0)
    # The camera's clock, not the time of arrival.
    steps = [(b.time_s - a.time_s) / (b.index - a.index) for a, b in pairwise(frames[2:])]
    assert steps == pytest.approx([1 / 30] * 5)


def test_a_slow_reader_is_given_the_newest_frame():
    greys = encode([np.full((48, 64, 3), 4 * i, np.uint8) for i in range(60)])
    with PacedCamera(greys, frames_per_s=60) as camera:
        source = sellion.LiveSource(camera.url)
        frames = source.read()
        first = next(frames)
        wait_until(lambda: len(camera.sent_s) > first.picture.to_rgb().mean() / 4 + 30)
        later = next(frames)
        frames.close()
    assert later.number > 10
    assert later.time_s > 0.1
    shown = (later.picture.to_rgb().mean() - first.picture.to_rgb().mean()) / 4
    assert (shown - later.number + 30) % 60 == pytest.approx(30, abs=0.6)
    with pytest.raises(sellion.InputError, match="has been read"):
        next(source.read())


def test_a_decoder_that_cannot_keep_up_skips_to_key_frames(monkeypatch):
    monkeypatch.setattr(connections, "_MOST_BACKLOG_S", 0.001)
    noise = encode(np.random.default_rng(0).integers(0, 256, (30, 240, 320, 3), np.uint8))
    # The stamps say 9,000 frames a second, which no decoder of noise reaches.
    with PacedCamera(noise, frames_per_s=300, ticks_per_frame=10) as camera:
        for frame in sellion.LiveSource(camera.url).read():  # noqa: B007
            if len(camera.sent_s) > 150:
                break
    assert 0 < frame.number < 75


def test_after_a_drop_it_reconnects_and_starts_tracks_afresh(still, caplog):
    caplog.set_level(logging.INFO, "sellion")
    with PacedCamera(still) as camera:
        frames, stream = [], sellion.track(camera.url)
        frames += islice(stream, 4)
        camera.drop()
        wait_until(lambda: len(caplog.messages) == 2)
        frames += islice(stream, 4)
        stream.close()
    assert caplog.messages[0].endswith("; reconnecting")
    assert caplog.messages[1] == f"{camera.url}: connected again"
    assert frames[-1].faces[0].id == frames[3].faces[0].id + 1
    assert all(a.time_s < b.time_s and a.index < b.index for a, b in pairwise(frames))


def test_a_login_that_is_refused_later_is_not_tried_again(still):
    with PacedCamera(still, login="me:old") as camera:
        stream = sellion.track(f"rtsp://me:old@{camera.host}/door")
        next(stream)
        camera.login = "me:new"
        camera.drop()
        with pytest.raises(sellion.InputError, match="password was refused"):
            list(stream)


def test_it_ends_after_its_duration_or_when_stopped_while_it_waits(still):
    with PacedCamera(still) as camera:
        assert (
            next(reversed(list(sellion.LiveSource(camera.url, duration_s=0.3).read()))).time_s < 1
        )
        source = sellion.LiveSource(camera.url)
        stream = sellion.track(source)
        next(stream)
        camera.frames = []  # from now on it connects and sends nothing
        camera.drop()
        threading.Timer(0.3, source.stop).start()
        assert len(list(stream)) < 100


@pytest.mark.parametrize(
    ("path", "login", "cause"),
    [("door", "me:other", "password was refused"), ("window", None, "no stream at this path")],
)
def test_a_failure_names_its_cause_and_never_the_password(still, caplog, path, login, cause):
    caplog.set_level(1)
    av.logging.set_level(av.logging.TRACE)
    try:
        with PacedCamera(still, login=login) as camera:
            stream = sellion.track(f"rtsp://me:secret@{camera.host}/{path}?pwd=secret")
            with pytest.raises(sellion.InputError, match=f"/{path}: .*{cause}") as raised:
                next(stream)
    finally:
        av.logging.set_level(None)
    report = traceback.TracebackException.from_exception(raised.value, capture_locals=True)
    assert "secret" not in "".join(report.format()) + caplog.text


def test_a_port_on_which_nothing_listens_is_reported():
    errors = []
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"rtsp://127.0.0.1:{ours.getsockname()[1]}/door"
        assert not list(sellion.track(url, on_error=errors.append))
    assert [str(error) for error in errors] == [f"{url}: Connection refused"]


def test_a_live_source_is_the_only_input():
    with pytest.raises(sellion.InputError, match="only input"):
        sellion.track(["a.mp4", "camera:0"])


@pytest.fixture
def webcams(monkeypatch, head):
    """Each capture that was opened. Camera 0 gives five pictures and is then unplugged."""
    opened = []

    class Capture:
        def __init__(self, number):
            self.is_open, self.left, self.settings = number == 0, 5, {}
            self.thread = threading.current_thread()
            self.set = self.settings.__setitem__
            opened.append(self)

        def isOpened(self):  # noqa: N802
            return self.is_open

        def read(self):
            time.sleep(0.02)
            self.left -= 1
            return (True, head[..., ::-1].copy()) if self.left >= 0 else (False, None)

        def release(self):
            self.is_open = False

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    return opened


def test_a_webcam_is_read_as_bgr_at_its_calibrated_size_and_opened_again(webcams):
    for frame in sellion.track("camera:0", camera=sellion.Camera.from_focal(240, 240, 300)):
        if frame.faces[0].id == 1:
            break
    assert frame.source == "camera:0"
    red, _, blue = frame.faces[0].rectified().pixels.mean((0, 1))
    assert red > blue
    assert webcams[0].thread is threading.main_thread()
    assert webcams[1].settings == {cv2.CAP_PROP_FRAME_WIDTH: 240, cv2.CAP_PROP_FRAME_HEIGHT: 240}
    wait_until(lambda: not any(capture.is_open for capture in webcams))
    with pytest.raises(sellion.InputError, match="camera:1: no such camera"):
        next(sellion.track("camera:1"))


@contextmanager
def mediamtx(folder, settings):
    path = folder / "mediamtx.yml"
    path.write_text(json.dumps(settings))
    with subprocess.Popen(["mediamtx", path], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("ready" in line or "available" in line for line in server.stdout)
            yield
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs the RTSP server mediamtx")
def test_a_real_server_with_digest_login_that_is_restarted(still, tmp_path):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{spare.getsockname()[1]}"
    with PacedCamera(still) as camera:
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": host,
            "rtspTransports": ["tcp"],
            "rtspAuthMethods": ["digest"],
            "authInternalUsers": [
                {"user": "me", "pass": "top@se#cret+1", "permissions": [{"action": "read"}]}
            ],
            "paths": {"hall": {"source": camera.url, "rtspTransport": "tcp"}},
        }
        stream = sellion.track(f"rtsp://me:top@se#cret+1@{host}/hall")
        with mediamtx(tmp_path, settings):
            before = list(islice(stream, 5))[-1]
            with pytest.raises(sellion.InputError, match="password was refused"):
                next(sellion.track(f"rtsp://me:wrong@{host}/hall"))
        with mediamtx(tmp_path, settings):
            after = list(islice(stream, 5))[-1]
            stream.close()
    assert after.source == f"rtsp://{host}/hall"
    assert after.faces[0].id > before.faces[0].id
    assert after.faces[0].pose.angle_to_deg(before.faces[0].pose) < 2
