"""The least of an RTSP camera, on loopback: H.264 over the control connection, at a set pace."""

import base64
import re
import socket
import socketserver
import struct
import threading
import time
from fractions import Fraction
from itertools import cycle

import av
import numpy as np

_PAYLOAD_BYTES = 1400
_SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=door\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:one\r\n"
)


def encode(pictures, frames_per_s=30):
    """The NAL units of each picture, without B-frames, as cameras send them."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, frames_per_s)
    encoder.gop_size, encoder.thread_count = frames_per_s, 1
    encoder.options = {"tune": "zerolatency", "preset": "veryfast"}
    units = []
    for index, rgb in enumerate(pictures):
        if not index:
            encoder.height, encoder.width = rgb.shape[:2]
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
        frame.pts = index
        units += [re.split(b"\0\0\0?\1", bytes(packet))[1:] for packet in encoder.encode(frame)]
    return units


class PacedCamera(socketserver.ThreadingTCPServer):
    """Plays `frames` in a loop, from the first for each client. `login` is "user:password"."""

    daemon_threads = True

    def __init__(self, frames, frames_per_s=30, login=None, ticks_per_frame=None):
        super().__init__(("127.0.0.1", 0), _Session)
        self.frames, self.frames_per_s, self.login = frames, frames_per_s, login
        self.ticks_per_frame = ticks_per_frame or 90_000 // frames_per_s
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"rtsp://{self.host}/door"
        self.asked_for, self.clients = [], []
        self.sent_s = []
        """When each frame was sent, by `time.perf_counter`."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.drop()

    def drop(self):
        """Cut every connection."""
        for client in list(self.clients):
            try:
                client.shutdown(socket.SHUT_RDWR)
            except OSError:  # it has just left
                continue

    def handle_error(self, *_):
        """A client that leaves breaks the pipe."""


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.clients.append(self.connection)
        try:
            while request := self._request():
                if self._answer(*request) == "PLAY":
                    self._play()
        finally:
            self.server.clients.remove(self.connection)

    def _request(self):
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        return lines and (*lines[0].split()[:2], dict(line.split(": ", 1) for line in lines[1:]))

    def _answer(self, method, url, headers):
        self.server.asked_for.append(url)
        status, extra, body = "200 OK", "Session: 1\r\n", ""
        login = base64.b64encode((self.server.login or "").encode()).decode()
        if login and headers.get("Authorization") != f"Basic {login}":
            status, extra = "401 Unauthorized", 'WWW-Authenticate: Basic realm="door"\r\n'
        elif "/door" not in url:
            status = "404 Not Found"
        elif method == "DESCRIBE":
            extra, body = "Content-Type: application/sdp\r\n", _SDP
        elif method == "SETUP":
            extra += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        start = f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\n{extra}"
        self.wfile.write(f"{start}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        return method if status == "200 OK" else None

    def _play(self):
        camera, start_s, sequence = self.server, time.perf_counter(), 0
        for index, units in enumerate(cycle(camera.frames)):
            payloads, packets = [part for unit in units for part in _fragments(unit)], []
            for i, payload in enumerate(payloads, 1):
                kind, sequence = 96 | 0x80 * (i == len(payloads)), (sequence + 1) % 2**16
                ticks = (index + 1) * camera.ticks_per_frame
                packet = struct.pack(">BBHII", 0x80, kind, sequence, ticks, 1) + payload
                packets.append(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            time.sleep(max(start_s + index / camera.frames_per_s - time.perf_counter(), 0))
            camera.sent_s.append(time.perf_counter())
            self.wfile.write(b"".join(packets))


def _fragments(unit):
    """A NAL unit whole, or as the FU-A parts of RFC 6184."""
    if len(unit) <= _PAYLOAD_BYTES:
        return [unit]
    starts = range(1, len(unit), _PAYLOAD_BYTES)
    return [
        bytes([unit[0] & 0xE0 | 28, unit[0] & 0x1F | 0x80 * (at == 1) | 0x40 * (at == starts[-1])])
        + unit[at : at + _PAYLOAD_BYTES]
        for at in starts
    ]
