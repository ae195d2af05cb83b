"""One connection to a webcam or an RTSP camera, as pictures in the order they come."""

import errno
import ssl
import time
from collections.abc import Generator, Iterator

import av
import av.logging
import cv2

from sellion.imaging import Picture
from sellion.media.addresses import StreamAddress
from sellion.media.planes import PictureMaker
from sellion.media.video import MOST_PIXELS

Connection = Generator[tuple[Picture, float | None], None, None]
"""Pictures, each with the camera's own time in seconds if it tells one."""

_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 10.0, 5.0
_KEY_FRAME_TIMEOUT_S = 30.0
_MOST_BACKLOG_S = 0.5
_NO_PICTURE = "it sends no picture that can be decoded"
_CAUSES: dict[type, str] = {
    av.HTTPNotFoundError: "the server has no stream at this path",
    av.ExitError: "no answer in time",
    av.InvalidDataError: "the answer is not an RTSP video stream",
    av.EOFError: "the server closed the connection",
}


class LinkError(Exception):
    """Why a connection failed or ended. The message never holds the URL."""


class LoginError(LinkError):
    """Trying again would only make the camera lock the account."""


def open_webcam(number: int, size_px: tuple[int, int] | None) -> Connection:
    """Opens at once, since macOS asks for the user's permission only on the main thread."""
    capture = cv2.VideoCapture(number)
    if not capture.isOpened():
        raise LinkError("no such camera, or it is in use, or this program may not use it")
    if size_px is not None:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])

    def pictures() -> Connection:
        try:
            while (shot := capture.read())[0]:
                yield Picture.from_array(shot[1], bgr=True), None
        finally:
            capture.release()
        raise LinkError("the camera gives no picture")

    return pictures()


def open_rtsp(address: StreamAddress, verify_tls: bool) -> Connection:
    """Connects when the first picture is asked for."""
    options = {
        "rtsp_transport": "tcp",  # over UDP, lost packets smear the picture
        "allowed_media_types": "video",
        "protocol_whitelist": "tcp,tls",
        "probesize": "32",  # the decoder learns the rest; probing would hold frames back
        "tls_verify": str(int(verify_tls)),
    }
    if roots := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = roots
    # FFmpeg's log lines and its errors both quote the URL, so neither leaves this function.
    with av.logging.Capture() as log:
        try:
            with av.open(
                address.url,
                format="rtsp",
                container_options=options,
                metadata_errors="replace",
                timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
            ) as container:
                for timed_picture in _decode(container):
                    log.clear()
                    yield timed_picture
            failure = LinkError("the stream ended")
        except av.FFmpegError as error:
            failure = _explain(error, verify_tls and address.name.startswith("rtsps"))
    raise failure


def _decode(container: av.container.InputContainer) -> Iterator[tuple[Picture, float | None]]:
    stream = next(iter(container.streams.video), None)
    decoder: av.VideoCodecContext | None = stream.codec_context if stream else None
    if stream is None or decoder is None:
        raise LinkError(_NO_PICTURE)
    decoder.options = {"max_pixels": str(MOST_PIXELS)}
    decoder.thread_type = "SLICE"  # each frame thread would add a frame of delay
    to_picture: PictureMaker | None = None
    tick_s, backlog, shown_s = float(stream.time_base or 0), _Backlog(), time.monotonic()
    for packet in container.demux(stream):
        if (started_s := time.monotonic()) - shown_s > _KEY_FRAME_TIMEOUT_S:
            raise LinkError(_NO_PICTURE)
        if not backlog.admits(None if packet.pts is None else packet.pts * tick_s, packet):
            continue
        try:
            frames = decoder.decode(packet)
        except av.InvalidDataError:  # as when joining between key frames
            continue
        backlog.seconds += time.monotonic() - started_s
        for frame in frames:
            if not frame.is_corrupt:
                to_picture = to_picture or PictureMaker(frame, decoder.sample_aspect_ratio)
                shown_s = started_s
                yield to_picture(frame), None if frame.pts is None else frame.pts * tick_s


class _Backlog:
    """How far decoding is behind the camera. A machine that is too slow skips to key frames."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._time_s: float | None = None
        self._is_skipping = False

    def admits(self, time_s: float | None, packet: "av.Packet[av.VideoStream]") -> bool:
        if time_s is None or self._time_s is None or abs(time_s - self._time_s) > _READ_TIMEOUT_S:
            self.seconds, self._time_s = 0.0, time_s
        elif time_s > self._time_s:  # B-frames step back
            self.seconds, self._time_s = max(self.seconds - time_s + self._time_s, 0), time_s
        # Frames after a skipped one cannot be decoded until the next key frame.
        is_late = self.seconds > _MOST_BACKLOG_S
        self._is_skipping = is_late or (self._is_skipping and not packet.is_keyframe)
        return not self._is_skipping


def _explain(error: av.FFmpegError, checks_certificate: bool) -> LinkError:
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return LoginError("the user name or password was refused")
    if error.errno == errno.EIO:  # all that FFmpeg says of any of these
        certificate = ", or its TLS certificate is not trusted" * checks_certificate
        return LinkError(f"the host's name is unknown, or the connection broke{certificate}")
    return LinkError(_CAUSES.get(type(error), error.strerror))
