"""Frames over the WebSocket."""

import json

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

import sellion
from tests.media.clips import read_clip
from tests.server.running import CLIP, encoded


def ask(socket, content, time_s=None):
    if time_s is not None:
        socket.send(json.dumps({"time_s": time_s}))
    socket.send(content)
    return json.loads(socket.recv(30))


def closing_of(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(30)
    return closed.value.rcvd.code, closed.value.rcvd.reason


def test_each_stream_has_the_results_of_a_tracker_of_its_own(server):
    pictures = read_clip(CLIP)[0][:12]
    clips = pictures, [rgb[:, ::-1] for rgb in pictures]
    trackers = sellion.Tracker(), sellion.Tracker()
    with server.live() as first, server.live() as second:
        for i in range(len(pictures)):
            for socket, clip, tracker in zip((first, second), clips, trackers, strict=True):
                reply = ask(socket, encoded(clip[i], "BMP"), i / 30)
                (sent,), (face,) = reply["faces"], tracker.update(clip[i], i / 30).faces
                assert (reply["frame"], sent["face_id"]) == (i, 0)
                assert sent["roll_deg"] == round(face.pose.roll_deg, 3)


def test_the_newest_frame_wins(server, astronaut):
    slow = encoded(np.tile(astronaut[::8, ::8] // 64 * 64, (40, 40, 1)), "PNG", compress_level=1)
    with server.live() as socket:
        for _ in range(40):
            socket.send(slow)
        answered = [-1]
        while answered[-1] < 39:
            answered.append(json.loads(socket.recv(30))["frame"])
    assert answered == sorted(set(answered))
    assert len(answered) < 30


def test_a_bad_frame_gets_its_cause_and_the_stream_goes_on(server, photo):
    huge = encoded(np.zeros((6100, 6100), np.uint8))
    bad = {b"": "empty", b"words": "not one of JPEG", photo[:9000]: "cut off", huge: "megapixels"}
    with server.live() as socket:
        for number, (content, cause) in enumerate(bad.items()):
            reply = ask(socket, content)
            assert reply["frame"] == number
            assert cause in reply["error"]
        assert len(ask(socket, photo)["faces"]) == 1


@pytest.mark.parametrize("text", [str(CLIP), '{"time_s": NaN}', '{"path": "a.jpg"}'])
def test_text_that_is_no_time_closes_the_stream(server, text):
    with server.live() as socket:
        socket.send(text)
        code, reason = closing_of(socket)
    assert code == 1008
    assert "binary" in reason


@pytest.mark.parametrize(
    ("query", "cause"),
    [("mseh=1", "mseh: no such"), ("fov_deg=9&focal_px=9", "not both"), ("%C3%A9" * 99, "ééé")],
)
def test_a_bad_query_closes_the_stream_with_its_cause(server, query, cause):
    with server.live(query) as socket:
        code, reason = closing_of(socket)
    assert code == 1008
    assert cause in reason


def test_streams_past_the_limit_are_told_to_try_later(server, photo):
    with server.live() as first, server.live() as second:
        assert ask(first, photo)["faces"] == ask(second, photo)["faces"]
        with server.live() as third:
            code, reason = closing_of(third)
    assert code == 1013
    assert "2 live streams" in reason


def test_a_running_stream_follows_enrolling_and_forgetting(server, photo):
    with server.live() as socket:
        assert ask(socket, photo, 0.0)["faces"][0]["name"] is None
        server.http.post("/api/people?name=Eileen", content=photo)
        assert ask(socket, photo, 0.1)["faces"][0]["name"] == "Eileen"
        server.http.delete("/api/people?name=Eileen")
        assert ask(socket, photo, 0.2)["faces"][0]["name"] is None


def test_a_message_past_the_limit_closes_the_stream(server, photo):
    with server.live() as socket:
        socket.send(photo)
        with pytest.raises(ConnectionClosed):  # noqa: PT012 - either call may be the one to see it
            socket.send(bytes(33 * 10**6))
            while True:
                socket.recv(30)
