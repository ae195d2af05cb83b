"""What all requests share: the gallery, idle trackers, threads and limits."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
from anyio import CapacityLimiter
from fastapi import Depends, HTTPException
from fastapi.requests import HTTPConnection

from sellion.errors import InputError
from sellion.geometry import Camera, Lens
from sellion.head import HeadModel
from sellion.identity.decisions import DEFAULT_FAR
from sellion.jobs import Gallery
from sellion.server.choices import Choices
from sellion.tracking import Tracker

_MOST_IDLE_TRACKERS = 8


@dataclass(frozen=True)
class Limits:
    upload_mb: int = 5000
    uploads: int = 32
    """At once."""
    stall_s: float = 60
    """How long an upload may send nothing."""
    streams: int = 32
    frame_mb: int = 32
    frame_megapixels: int = 36


class Places:
    """Counts what is in progress. Only the event loop uses it."""

    def __init__(self, most: int, what: str) -> None:
        self.taken = 0
        self._most, self._what = most, what

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.taken >= self._most:
            cause = f"the limit of {self._most} {self._what} at once is reached; try again"
            raise HTTPException(429, cause, {"Retry-After": "1"})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class _Kind(NamedTuple):
    camera: Camera | Lens | None = None
    pupil_distance_mm: float | None = None
    max_faces: int | None = None
    every_frame: bool = False
    names: bool = False


class Service:
    """The arguments are those of `Tracker`. Without a gallery, people are kept in memory."""

    def __init__(
        self,
        camera: Camera | Lens | None = None,
        *,
        gallery: Gallery | None = None,
        far: float = DEFAULT_FAR,
        models: Path | None = None,
        head_model: HeadModel | None = None,
        limits: Limits | None = None,
    ) -> None:
        self.limits = limits or Limits()
        self.gallery = gallery or Gallery(None)
        self.gallery.require_calibration()
        self.head_model = head_model or HeadModel.default()
        self.uploads = Places(self.limits.uploads, "uploads")
        self.streams = Places(self.limits.streams, "live streams")
        # Apart, so that a live frame never queues behind a file, nor a file behind an enrolment.
        cores = cv2.getNumberOfCPUs()
        self.live_threads = ThreadPoolExecutor(cores)
        self.file_threads, self.enrolment_threads = CapacityLimiter(cores), CapacityLimiter(cores)
        self.camera, self._far, self._models = camera, far, models
        self._idle: deque[tuple[_Kind, Tracker]] = deque(maxlen=_MOST_IDLE_TRACKERS)
        self._lock = threading.Lock()

    @property
    def has_names(self) -> bool:
        """Whether a file's rows have names, as the command's do with a gallery."""
        return self.gallery.is_on_disk or bool(self.gallery.people)

    def cause(self, error: InputError) -> str:
        """The message, without saying where the gallery is."""
        return str(error).replace(f"{self.gallery.path}: ", "the gallery: ")

    def tracker(self, choices: Choices, *, names: bool) -> AbstractContextManager[Tracker]:
        has_lens = choices.focal_px or choices.fov_deg
        camera = Lens(choices.focal_px, choices.fov_deg) if has_lens else self.camera
        return self._lend(
            _Kind(camera, choices.pupil_distance_mm, choices.max_faces, choices.every_frame, names)
        )

    def enrolling_tracker(self) -> AbstractContextManager[Tracker]:
        """As `sellion enroll` has: people's own photos are not from the server's camera."""
        return self._lend(_Kind())

    @contextmanager
    def _lend(self, kind: _Kind) -> Iterator[Tracker]:
        """Trackers are used again, since a new one takes many times as long as a photo does."""
        tracker = self._take_idle(kind) or Tracker(
            kind.camera,
            pupil_distance_mm=kind.pupil_distance_mm,
            gallery=self.gallery if kind.names else None,
            far=self._far,
            max_faces=kind.max_faces,
            every_frame=kind.every_frame,
            models=self._models,
            head_model=self.head_model,
        )
        try:
            yield tracker
        finally:
            tracker.reset()
            with self._lock:
                self._idle.append((kind, tracker))

    def _take_idle(self, kind: _Kind) -> Tracker | None:
        with self._lock:
            for entry in reversed(self._idle):
                if entry[0] == kind:
                    self._idle.remove(entry)
                    return entry[1]
        return None


async def _service_of(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Shared = Annotated[Service, Depends(_service_of)]
