"""A camera or a stream, read so that its reader is always given the newest frame."""

import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from sellion.errors import InputError
from sellion.imaging import Picture
from sellion.media.addresses import StreamAddress, webcam_number
from sellion.media.connections import Connection, LinkError, open_rtsp, open_webcam

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 2.0
_POLL_S = 0.1
_MOST_AHEAD_S = 1.0  # a camera's clock that jumps further ahead of ours is not believed

_log = logging.getLogger("sellion")


class LiveFrame(NamedTuple):
    picture: Picture
    number: int
    """Counts the frames that came, skipped ones included."""
    time_s: float
    """Since the first frame. It always rises, also across a drop."""
    connection: int
    """Rises after each drop."""
    decoded_s: float
    """By `time.perf_counter`."""


class LiveSource:
    """`camera:N`, or an `rtsp://` or `rtsps://` URL, for `sellion.track`. It is read once.

    Args:
        duration_s: end this long after the first frame. Without it, go on until stopped.
        verify_tls: refuse an `rtsps://` server whose certificate is not trusted.
    """

    def __init__(
        self, source: str, *, duration_s: float | None = None, verify_tls: bool = True
    ) -> None:
        number = webcam_number(source)
        self._target = StreamAddress.parse(source) if number is None else number
        del source  # some tracebacks show local variables
        if duration_s is not None and not duration_s > 0:
            raise InputError(f"the duration must be above 0 seconds, not {duration_s}")
        self.duration_s, self._verify_tls = duration_s, verify_tls
        self._changed, self._stopped = threading.Condition(), threading.Event()
        self._newest: LiveFrame | None = None
        self._failure: Exception | None = None
        self._started_s = self._decoded_s = math.nan

    @property
    def name(self) -> str:
        """Without user, password or query."""
        target = self._target
        return target.name if isinstance(target, StreamAddress) else f"camera:{target}"

    def __repr__(self) -> str:
        return f"LiveSource({self.name!r})"

    @property
    def age_s(self) -> float:
        """How long ago the frame that was last handed out left the decoder."""
        return time.perf_counter() - self._decoded_s

    def stop(self) -> None:
        """End the loop over the frames, even while it waits. Any thread may call this."""
        self._stopped.set()

    def read(
        self, size_px: tuple[int, int] | None = None, wants_stop: Callable[[], bool] = bool
    ) -> Generator[LiveFrame, None, None]:
        """The newest frame each time; those that came meanwhile are skipped.

        A webcam is asked for `size_px`. If the first connection fails, or the login is refused
        later, this raises `InputError`.
        """
        if self._newest or self._failure:
            raise InputError(f"{self.name}: this LiveSource has been read; make a new one")
        try:
            first = self._connect(size_px)
        except LinkError as error:
            raise InputError(f"{self.name}: {error}") from None
        reader = threading.Thread(target=self._receive, args=(first, size_px), daemon=True)
        reader.start()
        try:
            yield from self._hand_out(wants_stop)
        finally:
            self.stop()
            reader.join(1.0)  # frees the camera; a reader that waits for the network ends later

    def _hand_out(self, wants_stop: Callable[[], bool]) -> Iterator[LiveFrame]:
        first: LiveFrame | None = None
        last, end_s = None, math.inf
        while not (self._stopped.is_set() or wants_stop() or time.perf_counter() >= end_s):
            with self._changed:
                if self._newest is last and self._failure is None:
                    self._changed.wait(_POLL_S)
                frame, failure = self._newest, self._failure
            if frame is not None and frame is not last:
                first, last, self._decoded_s = first or frame, frame, frame.decoded_s
                end_s = first.decoded_s + (self.duration_s or math.inf)
                if frame.decoded_s < end_s:
                    number, time_s = frame.number - first.number, frame.time_s - first.time_s
                    yield frame._replace(number=number, time_s=time_s)
            elif isinstance(failure, LinkError):
                raise InputError(f"{self.name}: {failure}")
            elif failure is not None:
                raise failure

    def _connect(self, size_px: tuple[int, int] | None) -> Connection:
        if isinstance(self._target, StreamAddress):
            return open_rtsp(self._target, self._verify_tls)
        return open_webcam(self._target, size_px)

    def _receive(self, first: Connection, size_px: tuple[int, int] | None) -> None:
        """The reader thread: connection after connection."""
        waiting, number, retry_s = [first], 0, _FIRST_RETRY_S
        while not self._stopped.is_set():
            before = self._newest
            try:
                with closing(waiting.pop() if waiting else self._connect(size_px)) as connection:
                    self._publish(connection, number)
            except Exception as error:  # noqa: BLE001 - it is raised on the caller's thread
                if self._newest is None or type(error) is not LinkError:
                    with self._changed:
                        self._failure = error
                        self._changed.notify()
                    return
                if self._newest is not before and not self._stopped.is_set():
                    _log.warning("%s: %s; reconnecting", self.name, error)
                    number, retry_s = number + 1, _FIRST_RETRY_S
            self._stopped.wait(retry_s)
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    def _publish(self, connection: Connection, number: int) -> None:
        last_stamp_s: float | None = None
        for picture, stamp_s in connection:
            if self._stopped.is_set():
                return
            now_s, last = time.perf_counter(), self._newest
            if last is None:
                frame, self._started_s = LiveFrame(picture, 0, 0.0, number, now_s), now_s
            else:
                if last.connection != number:
                    _log.info("%s: connected again", self.name)
                # The camera's clock is free of the network's jitter, where there is one.
                step_s = 0.0 if stamp_s is None or last_stamp_s is None else stamp_s - last_stamp_s
                behind_s = max(now_s - self._started_s - last.time_s, 0)
                if not 0 < step_s <= behind_s + _MOST_AHEAD_S:
                    step_s = now_s - last.decoded_s
                frame = LiveFrame(picture, last.number + 1, last.time_s + step_s, number, now_s)
            last_stamp_s = stamp_s
            with self._changed:
                self._newest = frame
                self._changed.notify()
