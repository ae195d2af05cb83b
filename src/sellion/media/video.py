"""Video files, read to their end whatever is wrong with them."""

import os
from collections.abc import Iterator
from typing import Self

import av
import cv2
from av.stream import Disposition

from sellion.errors import InputError
from sellion.imaging import Picture
from sellion.media.cut_off import is_cut_off
from sellion.media.planes import PictureMaker

MOST_PIXELS = 2**27
# Formats that hold their own pictures. Playlists, which name other files and hosts, are not
# among them. Sound is, so that it can be refused with the right cause.
_FORMATS = (
    "asf,avi,dv,flv,gif,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mxf,nut,obu,ogg,rm,wtv,yuv4mpegpipe,aac,flac,mp3,wav"
)
_MOST_THREADS = 4  # more would only run ahead of the tracker, each holding frames
_ASSUMED_RATE_HZ = 25


class Video:
    """An open video, to be read once."""

    def __init__(self, path: str) -> None:
        self.path = path
        limits = {"max_pixels": str(MOST_PIXELS)}
        try:
            self._container = av.open(
                f"file:{os.path.abspath(path)}",  # noqa: PTH100 - a name is never a URL
                options=limits,
                container_options={"format_whitelist": _FORMATS, "protocol_whitelist": "file"},
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            unreadable = isinstance(error, FileNotFoundError | PermissionError)
            cause = error.strerror if unreadable else "not a video, or cut off before its index"
            raise InputError(f"{path}: {cause}") from error
        try:
            self._stream = self._main_stream()
        except BaseException:
            self.close()
            raise
        decoder = self._stream.codec_context
        decoder.options = limits
        decoder.thread_type = "AUTO"
        decoder.thread_count = min(cv2.getNumThreads(), _MOST_THREADS)
        self._rate_hz = float(self._stream.guessed_rate or _ASSUMED_RATE_HZ)
        self._is_damaged = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    @property
    def software(self) -> str:
        """What the file's comment says; sellion signs its overlays there."""
        return self._container.metadata.get("comment", "")

    @property
    def expected_frames(self) -> int | None:
        """Good enough for a progress bar."""
        duration_s = (self._container.duration or 0) / av.time_base
        return self._stream.frames or round(duration_s * self._rate_hz) or None

    @property
    def is_cut_off(self) -> bool:
        """Whether the file is shorter than it says, which can be known without decoding it."""
        return is_cut_off(self.path, self._container.format.name)

    def read(self) -> Iterator[tuple[Picture, float]]:
        """Every frame that can be decoded, with its time in seconds.

        A cut-off or damaged file raises `InputError` after the last of them.
        """
        try:
            yield from self._read()
        except (OSError, av.FFmpegError) as error:
            raise InputError(f"{self.path}: {error.strerror}") from error

    def _read(self) -> Iterator[tuple[Picture, float]]:
        to_picture: PictureMaker | None = None
        tick_s = float(self._stream.time_base or 0)
        # AVI stores no display times and FFmpeg's guesses come out of order. Decoding times
        # are in order, but late by the decoder's delay.
        by_decoding_time, delay = self._container.format.name == "avi", 0
        count, time_s, damaged_at_s = 0, -1 / self._rate_hz, None
        for frame in self._decode():
            if to_picture is None:
                to_picture = PictureMaker(frame, self._stream.sample_aspect_ratio)
                if by_decoding_time and frame.dts is not None:
                    delay = frame.dts - (self._stream.start_time or 0)
            ticks = frame.dts if by_decoding_time else frame.pts
            time_s = time_s + 1 / self._rate_hz if ticks is None else (ticks - delay) * tick_s
            if damaged_at_s is None and (self._is_damaged or frame.is_corrupt):
                damaged_at_s = time_s
            count += 1
            yield to_picture(frame), time_s
        is_short = self.is_cut_off
        if not count:
            cause = "cut off" if is_short else "empty, damaged or encrypted"
            raise InputError(f"{self.path}: {cause}; no frame could be read")
        kept = f"{count} frames were read, up to {time_s:.2f} s"
        if is_short:
            raise InputError(f"{self.path}: cut off or broken partway; {kept}")
        if self._is_damaged or damaged_at_s is not None:
            where = "" if damaged_at_s is None else f" near {damaged_at_s:.2f} s"
            raise InputError(f"{self.path}: damaged{where}; {kept}")

    def _main_stream(self) -> av.VideoStream:
        streams = self._container.streams
        moving = [s for s in streams.video if not s.disposition & Disposition.attached_pic]
        if not moving:
            cause = "holds sound but no video" if streams.audio else "holds no video"
            raise InputError(f"{self.path}: {cause}")
        stream = max(moving, key=lambda s: bool(s.disposition & Disposition.default))
        decoder: av.VideoCodecContext | None = stream.codec_context
        if decoder is None:
            raise InputError(f"{self.path}: there is no decoder for its video")
        if decoder.width * decoder.height > MOST_PIXELS:
            limit_mp = MOST_PIXELS // 10**6
            raise InputError(f"{self.path}: larger than the limit of {limit_mp} megapixels")
        return stream

    def _decode(self) -> Iterator[av.VideoFrame]:
        decoder = self._stream.codec_context
        # A capture may begin between key frames; what comes before the first is not damage.
        has_begun, latest_sent, latest_shown, frame = False, 0, 0, None
        for packet in self._packets():
            has_begun = has_begun or packet is None or packet.is_keyframe
            if packet is not None and not packet.is_discard:
                latest_sent = max(latest_sent, packet.pts or 0)
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                self._is_damaged |= has_begun
                continue
            for frame in frames:
                latest_shown = max(latest_shown, frame.pts or 0)
                yield frame
        # An error while the threads drain is swallowed, along with the frames behind it.
        # These codecs give a frame for each packet, unless the packets are fields.
        if decoder.name in ("h264", "hevc") and frame is not None and not frame.interlaced_frame:
            self._is_damaged |= latest_shown < latest_sent

    def _packets(self) -> "Iterator[av.Packet[av.VideoStream] | None]":
        """The stream's packets, then the None that drains a decoder."""
        size, count = self._container.size or 0, 0
        try:
            for packet in self._container.demux(self._stream):
                if not packet.size:
                    continue
                count += 1
                if packet.is_corrupt:
                    self._is_damaged = True
                    if (packet.pos or 0) + packet.size >= size:
                        # Half a frame: its error would cost those still in the decoder.
                        continue
                yield packet
        except av.FFmpegError:
            self._is_damaged = True
        if self._container.format.name == "avi":  # whose reader steps over what it cannot parse
            self._is_damaged |= count < sum(e.size > 0 for e in self._stream.index_entries)
        yield None
