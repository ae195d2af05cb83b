"""`sellion serve` under live streams, and a photo over HTTP.

The server runs with its defaults, and shares two cores with this process, which plays the
cameras. Each stream sends real footage (`scenes.py`) as 640x480 JPEG of quality 80, encoded
beforehand, at 30 frames a second by the clock, whether or not the last was answered. Streams take
the webcam and the television scene in turn, and start at random moments of the first frame
interval. A frame's delay runs from just before it is sent until its reply is parsed, so it holds
decoding, tracking and JSON. A frame that gave way to a newer one has no reply: its delay is
infinite. The first second, in which trackers are made, is left out. One stream is run for 30 s,
and then 8 for 30 s, first with no one enrolled and then with both people. A stream falls behind
if under 99% of its frames are answered, or if over 1% of its answers take longer than the
interval between two frames. A face must be found in 97% of the answers.

The photo time is the median over 200 LFW photos of a POST on a connection that is kept open, and
of `sellion.analyze` on the same file, in turns.
"""

import asyncio
import itertools
import json
import os
import random
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

import cv2
import numpy as np
from websockets.asyncio.client import ClientConnection, connect

import sellion
from benchmarks import scenes
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.processes import SELLION

RATE_HZ, STREAMS = 30, 8

_LEAST_FOUND = 0.97


class Played(NamedTuple):
    delays_ms: np.ndarray
    """For each frame after the first second."""
    found: np.ndarray
    named: np.ndarray

    @property
    def answered(self) -> np.ndarray:
        return np.isfinite(self.delays_ms)

    @property
    def keeps_up(self) -> bool:
        is_late = self.delays_ms[self.answered] > 1000 / RATE_HZ
        return self.answered.mean() >= 0.99 and is_late.mean() <= 0.01


def run(context: Context) -> list[Figure]:
    count = RATE_HZ * (4 if context.quick else 31)
    clips = [_jpegs(context, scene, count) for scene in (scenes.WEBCAM, scenes.TELEVISION)]
    with _two_cores(), _server() as port:
        (alone,) = _play(port, clips, 1)
        figures = [
            Figure("WebSocket frame to result, median", _percentile([alone], 50), unit=" ms"),
            Figure(
                "WebSocket frame to result, 99th percentile",
                _percentile([alone], 99),
                unit=" ms",
                target=at_most(30),
            ),
            *_crowd_figures(_play(port, clips, STREAMS), ""),
            *_photo_figures(context, port),
        ]
        http = HTTPConnection("127.0.0.1", port)
        for i, clip in enumerate(clips):
            _post(http, f"/api/people?name={i}", clip[0])
        named = _play(port, clips, STREAMS)
        context.log(f"frames with a name: {np.mean([s.named for s in named]):.0%}")
        return figures + _crowd_figures(named, ", with names")


def _crowd_figures(streams: list[Played], kind: str) -> list[Figure]:
    name = f"{STREAMS} streams of 640×480 at {RATE_HZ} a second{kind}"
    keeping_up = sum(stream.keeps_up for stream in streams)
    worst = min(stream.answered.mean() for stream in streams)
    return [
        Figure(f"{name}: streams that keep up", keeping_up, target=at_least(STREAMS)),
        Figure(f"{name}: frames answered in the worst", 100 * worst, unit="%"),
        Figure(f"{name}: delay, 99th percentile", _percentile(streams, 99), unit=" ms"),
    ]


def _photo_figures(context: Context, port: int) -> list[Figure]:
    photos = sorted((context.data / "lfw").rglob("*.jpg"))[: 21 if context.quick else 201]
    http, times_ms = HTTPConnection("127.0.0.1", port), []
    for photo in photos:
        start_s = time.perf_counter()
        served = _post(http, "/api/analyze", photo.read_bytes())["faces"]
        middle_s = time.perf_counter()
        faces = sellion.analyze(photo)
        times_ms.append(1000 * np.diff([start_s, middle_s, time.perf_counter()]))
        if len(served) != len(faces):
            raise RuntimeError(f"{photo}: the server and the library find different faces")
    over_http_ms, in_python_ms = np.median(times_ms[1:], axis=0).tolist()
    return [
        Figure("A 250×250 photo over HTTP", over_http_ms, unit=" ms"),
        Figure("The same by `sellion.analyze`", in_python_ms, unit=" ms"),
    ]


def _play(port: int, clips: list[list[bytes]], streams: int) -> list[Played]:
    async def together() -> list[Played]:
        url, phases = f"ws://127.0.0.1:{port}/api/live", random.Random(0)
        sockets = [await connect(url, proxy=None) for _ in range(streams)]
        start_s = time.perf_counter()
        return await asyncio.gather(
            *(
                _stream(socket, clip, start_s + phases.random() / RATE_HZ)
                for socket, clip in zip(sockets, itertools.cycle(clips))
            )
        )

    played = asyncio.run(together())
    if min(stream.found[stream.answered].mean() for stream in played) < _LEAST_FOUND:
        raise RuntimeError("the server lost a stream's face too often for its time to count")
    return played


async def _stream(socket: ClientConnection, clip: list[bytes], start_s: float) -> Played:
    sent_s, delays_ms = np.zeros(len(clip)), np.full(len(clip), np.inf)
    found, named = np.zeros((2, len(clip)), bool)

    async def send() -> None:
        for i, jpeg in enumerate(clip):
            await asyncio.sleep(start_s + i / RATE_HZ - time.perf_counter())
            sent_s[i] = time.perf_counter()
            await socket.send(jpeg)

    async def receive() -> None:
        i = 0
        while i < len(clip) - 1:
            reply = json.loads(await socket.recv())
            i, faces = reply["frame"], reply["faces"]
            delays_ms[i] = 1000 * (time.perf_counter() - sent_s[i])
            found[i], named[i] = bool(faces), any(face["name"] for face in faces)

    async with socket:
        await asyncio.gather(send(), receive())
    return Played(delays_ms[RATE_HZ:], found[RATE_HZ:], named[RATE_HZ:])


def _percentile(streams: list[Played], share: float) -> float:
    return float(np.percentile([s.delays_ms for s in streams], share, method="higher"))


def _jpegs(context: Context, scene: scenes.Scene, count: int) -> list[bytes]:
    return [
        cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        for rgb in itertools.islice(scenes.frames(context, scene), count)
    ]


def _post(http: HTTPConnection, path: str, content: bytes) -> dict:
    http.request("POST", path, content)
    reply = json.load(http.getresponse())
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply


@contextmanager
def _server() -> Iterator[int]:
    command = [*map(str, SELLION), "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"127\.0\.0\.1:(\d+) ", said)):
                if not (line := process.stderr.readline()):
                    raise RuntimeError(f"the server did not start:\n{said}")
                said += line
            yield int(found[1])
        finally:
            process.terminate()


@contextmanager
def _two_cores() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-2:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
