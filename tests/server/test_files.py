"""Uploads: their results, their refusals, and what they leave behind."""

import asyncio
import base64
import csv
import io
import json
import socket
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from sellion.server import Limits, Service, create_app, schema
from tests.media.clips import noise, write_clip
from tests.server.running import CLIP, encoded, wait_for


def command_table(name, content, *options):
    Path(name).write_bytes(content)
    result = CliRunner().invoke(app, ["track", name, "-q", "-o", "table.csv", *options])
    assert result.exit_code == 0
    return Path("table.csv").read_bytes()


def begin_upload(server, path, length, first_bytes):
    connection = socket.create_connection(("127.0.0.1", server.port), 30)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + first_bytes)
    return connection


def image_in(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_photo_has_the_commands_numbers_as_a_body_or_a_form(server, photo):
    reply = server.http.post("/api/analyze", content=photo).json()
    assert reply == server.http.post("/api/analyze", files={"file": ("a.jpg", photo)}).json()
    (row,) = csv.DictReader(command_table("a.jpg", photo).decode().splitlines())
    (face,) = reply["faces"]
    assert list(face) == [name for name in list(row)[3:] if name != "found"]
    assert face.pop("expression") == row["expression"]
    assert face == {name: float(row[name]) for name in face}


def test_a_turned_photo_with_a_lens_is_read_as_the_command_reads_it(server, astronaut, photo):
    exif = Image.Exif()
    exif[0x0112], exif.get_ifd(0x8769)[0xA405] = 6, 85
    turned = encoded(np.rot90(astronaut[:384]), exif=exif)
    reply = server.http.post("/api/track?format=csv&filename=a.jpg", content=turned)
    assert reply.content == command_table("a.jpg", turned)
    near, far = (server.http.post("/api/analyze", content=p).json() for p in (photo, turned))
    assert far["faces"][0]["z_mm"] > 2 * near["faces"][0]["z_mm"]


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("", ""),
        ("pupil_distance_mm=58&max_faces=1", "--pupil-distance=58 --max-faces=1"),
        (
            "angles=yaw-first&fov_deg=40&landmarks=five&relative_to=neutral",
            "--angles=yaw-first --fov=40 --landmarks=five --relative-to=neutral",
        ),
    ],
)
def test_a_videos_table_is_the_commands(server, query, options):
    name, clip = "=é, 1.mp4", CLIP.read_bytes()
    expected = command_table(name, clip, *options.split())
    table = server.http.post(f"/api/track?format=csv&{query}", files={"file": (name, clip)})
    assert table.content == expected
    lines = server.http.post(f"/api/track?csv=1&{query}", files={"file": (name, clip)}).iter_lines()
    frames = [json.loads(line) for line in lines]
    assert "".join(frame["csv"] for frame in frames).encode() == expected
    rows = csv.DictReader(expected.decode().splitlines())
    assert [f["faces"][0]["yaw_deg"] for f in frames] == [float(row["yaw_deg"]) for row in rows]
    assert frames[0]["expected_frames"] == len(frames) == 120


def test_costly_parts_come_only_when_asked_for_and_are_the_librarys(server, astronaut):
    png, (face,) = encoded(astronaut, "PNG"), sellion.analyze(astronaut)
    assert len(server.http.post("/api/analyze", content=png).content) < 1000
    query = "wireframe=1&mesh=1&rectified=1&picture_px=128&csv=1"
    reply = server.http.post(f"/api/analyze?{query}", content=png).json()
    assert schema.Frame.model_validate(reply, extra="forbid").width_px == 512
    (sent,) = reply["faces"]
    assert np.allclose(sent["vertices_mm"], face.mesh().vertices_mm, atol=0.006)
    assert server.http.get("/api/triangles").json() == face.mesh().triangles.tolist()
    assert np.array_equal(np.asarray(image_in(sent["rectified"]))[..., :3], face.rectified().pixels)
    assert image_in(reply["picture"]).size == (128, 128)
    sellion_px = face.camera.project_px(np.array(face.pose.position_mm))
    assert np.allclose(np.array(sent["wireframe"]["axes_px"])[:, :2], sellion_px, atol=0.06)


def test_images_can_be_thinned_out(server):
    reply = server.http.post(
        "/api/track?rectified=1&images_every_s=0.99", content=CLIP.read_bytes()
    )
    frames = [json.loads(line) for line in reply.iter_lines()]
    assert [f["frame"] for f in frames if "rectified" in f["faces"][0]] == [0, 30, 60, 90]


@pytest.mark.parametrize("route", ["track?", "track?format=csv&", "people?name=Ada&"])
def test_bad_uploads_are_refused_with_their_name_and_cause(server, photo, route):
    bomb = bytearray(photo)
    size_at = bomb.index(b"\xff\xc0") + 5
    bomb[size_at : size_at + 4] = b"\xff\x00\xff\x00"
    for name, content, cause in [
        ("a.jpg", b"", "empty"),
        ("a.jpg", photo[: len(photo) // 2], "cut off"),
        ("a.mp4", CLIP.read_bytes()[:-9000], "cut off"),
        ("a.mp4", CLIP.read_bytes()[:600], "cut off"),
        ("a.png", b"name,age\n" * 99, "not a photo"),
        ("../../a.txt", b"name,age\n" * 99, "not a video"),
        ("a.jpg", bytes(bomb), "limit of 256 megapixels"),
    ]:
        reply = server.http.post(f"/api/{route}filename={name}", content=content)
        assert reply.status_code == 422
        assert reply.json()["error"].startswith(f"{name}: ")
        assert cause in reply.json()["error"]
        assert str(server.temporary) not in reply.text


def test_damage_partway_ends_the_lines_with_an_error_and_refuses_the_table(server):
    content = bytearray(write_clip(Path("a.mp4"), noise()).read_bytes())
    middle = len(content) // 2
    content[middle : middle + 6000] = b"\xff" * 6000
    reply = server.http.post("/api/track?filename=a.mp4", content=bytes(content))
    *frames, last = (json.loads(line) for line in reply.iter_lines())
    assert last["error"].startswith("a.mp4: damaged")
    assert f"{len(frames)} frames were read" in last["error"]
    table = server.http.post("/api/track?filename=a.mp4&format=csv", content=bytes(content))
    assert (table.status_code, table.json()) == (422, last)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (f"path={CLIP}", "path: no such parameter"),
        ("fov_deg=nan", "fov_deg"),
        ("max_faces=0", "max_faces"),
        ("fov_deg=60&focal_px=500", "not both"),
    ],
)
def test_a_bad_query_is_refused(server, photo, query, cause):
    reply = server.http.post(f"/api/analyze?{query}", content=photo)
    assert reply.status_code == 422
    assert cause in reply.json()["error"]


def test_what_is_not_one_photo_is_not_analysed(server, photo):
    one, form = ("file", ("a.jpg", photo)), {"Content-Type": "multipart/form-data; boundary=b"}
    cut_off = b'--b\r\nContent-Disposition: form-data; name="f"; filename="a.jpg"\r\n\r\n' + photo
    for request, cause in [
        ({"content": CLIP.read_bytes()}, "a video, not a photo"),
        ({"files": [one, one]}, "Too many files"),
        ({"files": [one], "data": {"fov_deg": "40"}}, "options go in the URL"),
        ({"content": cut_off, "headers": form}, "cut off"),
    ]:
        reply = server.http.post("/api/analyze", **request)
        assert reply.is_client_error
        assert cause in reply.json()["error"]


@pytest.mark.parametrize("name", ["a.m3u8", "a.ffconcat", "a.mp4", "upload"])
def test_an_uploaded_playlist_opens_nothing(server, name):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        for target in (CLIP, f"http://127.0.0.1:{bait.getsockname()[1]}/a.mp4"):
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile '{target}'\n",
                str(target),
            ):
                reply = server.http.post(f"/api/track?filename={name}", content=text)
                assert reply.status_code == 422
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()


def test_a_large_upload_is_refused_before_its_end(server):
    with begin_upload(server, "/api/track", 10**12, b"") as connection:
        assert connection.recv(99).startswith(b"HTTP/1.1 413")
    of_unstated_length = (bytes(10**6) for _ in range(9))
    reply = server.http.post("/api/track", content=of_unstated_length)
    assert reply.status_code == 413
    assert "limit of 8 MB" in reply.json()["error"]


def test_uploads_past_the_most_at_once_are_refused_until_others_leave(server, photo):
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(begin_upload(server, "/api/track", len(photo), photo[:99]))
        wait_for(lambda: len(list(server.temporary.iterdir())) == 3)
        reply = server.http.post("/api/analyze", content=photo)
        assert reply.status_code == 429
        assert "3 uploads at once" in reply.json()["error"]
    server.wait_until_idle()
    assert server.http.post("/api/analyze", content=photo).is_success


@pytest.mark.parametrize("path", ["/api/track", "/api/track?format=csv", "/api/people?name=Ada"])
def test_a_client_that_leaves_stops_its_work(server, path):
    black = write_clip(Path("a.h264"), np.zeros((250, 48, 64, 3), np.uint8)).read_bytes()
    hours = black * (7 * 10**6 // len(black))  # which would take far longer than the wait
    with begin_upload(server, path, len(hours), hours) as connection:
        wait_for(lambda: [f.stat().st_size for f in server.temporary.glob("*/*")] == [len(hours)])
        if path == "/api/track":
            assert connection.recv(99).startswith(b"HTTP/1.1 200")
        assert server.load() == (1, 0)
    server.wait_until_idle()


def test_an_upload_that_stalls_is_given_up():
    served = create_app(Service(limits=Limits(stall_s=0.01)))

    async def with_a_silent_client(scope, _receive, send):
        await served(scope, asyncio.Event().wait, send)

    reply = TestClient(with_a_silent_client, "http://localhost").post("/api/track")
    assert reply.status_code == 408
    assert "cut off" in reply.json()["error"]
