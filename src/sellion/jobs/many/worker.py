"""What runs in a worker's process, on this machine or on a node of a cluster."""

import os
import platform
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

import cv2
from filelock import FileLock
from numba.core import event
from PIL import Image
from threadpoolctl import threadpool_limits

from sellion import __version__
from sellion.errors import InputError
from sellion.fitting.optimiser import take_step
from sellion.jobs.file_list import FileList
from sellion.jobs.many.batches import Batch
from sellion.jobs.many.stage import Stage
from sellion.jobs.summary import Summary
from sellion.jobs.track_job import track_input
from sellion.jobs.track_setup import TrackOptions, make_tracker, make_writer, open_gallery
from sellion.media import MediaFile
from sellion.tracking import Tracker, needs_compiling


@dataclass(frozen=True)
class Plan:
    """What all batches of a job share, with the settings of the process that began it."""

    options: TrackOptions = field(compare=False)
    stage: Stage = field(compare=False)
    id: str = field(default_factory=lambda: uuid4().hex)
    version: str = field(default_factory=lambda: __version__)
    directory: str = field(default_factory=os.getcwd)
    most_photo_pixels: int | None = field(default_factory=lambda: Image.MAX_IMAGE_PIXELS)
    is_cold: bool = field(default_factory=needs_compiling)


@dataclass
class Done:
    """A batch whose files are on the stage."""

    summary: Summary = field(default_factory=Summary)
    is_video: dict[MediaFile, bool] = field(default_factory=dict)
    """For each input that gave a frame."""
    errors: dict[MediaFile, str] = field(default_factory=dict)


class Crash(NamedTuple):
    """A batch was lost, perhaps through one of its inputs."""

    cause: str


Outcome = Done | Crash | InputError | OSError
"""An error is one that ends the whole job, such as a full disk."""


class Pool(Protocol):
    """Workers that run `track_batch`."""

    def room(self) -> int:
        """How many more batches it would take now."""

    def submit(self, batch: Batch) -> None: ...

    def collect(self, timeout_s: float) -> list[tuple[Batch, Outcome]]:
        """The batches that have ended, after waiting at most this long for one."""

    def close(self) -> None:
        """End all work at once."""


def track_batch(plan: Plan, batch: Batch) -> Outcome:
    try:
        return _track(plan, batch)
    except (InputError, OSError) as error:
        return error
    except Exception as error:  # noqa: BLE001 - whatever one input sets off must cost no other
        _prepare.cache_clear()
        return Crash(f"{type(error).__name__}: {error}".partition("\n")[0])


def _track(plan: Plan, batch: Batch) -> Done:
    tracker, done = _prepare(plan), Done()
    places = {item.file: item.place for item in batch.items}
    outputs = plan.stage.outputs(batch.name)

    def on_error(file: MediaFile, error: InputError) -> None:
        done.errors[file] = str(error)

    with make_writer(plan.options, outputs, places.__getitem__, FileList()) as writer:
        for file in places:
            is_video = track_input(file, tracker, writer, done.summary, partial(on_error, file))
            if is_video is not None:
                done.is_video[file] = is_video
    return done


@lru_cache(1)
def _prepare(plan: Plan) -> Tracker:
    node = platform.node()
    if plan.version != __version__:
        raise InputError(f"{node} has sellion {__version__}, not {plan.version}")
    for folder in (Path(plan.directory, folder) for folder in plan.stage.folders):
        if not (folder.is_dir() and Path(plan.directory).is_dir()):
            raise InputError(
                f"{node} does not see {folder.parent} from {plan.directory}; "
                "every node needs the same files at the same paths"
            )
    os.chdir(plan.directory)
    Image.MAX_IMAGE_PIXELS = plan.most_photo_pixels
    cv2.setNumThreads(1)  # the decoder and the encoder follow this too
    threadpool_limits(1)
    if plan.is_cold or needs_compiling():
        _take_turns_to_compile()
    return make_tracker(plan.options, open_gallery(plan.options))


class _Turns(event.Listener):
    """Numba looks in its cache under its compiler lock, so one who waited finds the kernel."""

    def __init__(self, lock: Path) -> None:
        self._lock = FileLock(lock)

    def on_start(self, _: object) -> None:
        self._lock.acquire()

    def on_end(self, _: object) -> None:
        self._lock.release()


@lru_cache(1)
def _take_turns_to_compile() -> None:
    kernel: Any = take_step
    if kernel.stats.cache_path is None:  # nothing is kept, so there is nothing to wait for
        return
    turns = _Turns(Path(kernel.stats.cache_path, "compiling.lock"))
    event.register("numba:compiler_lock", turns)  # type: ignore[no-untyped-call]
