"""`sellion.track` and `sellion.analyze`."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from sellion.errors import InputError
from sellion.geometry import Camera, Lens
from sellion.geometry.arrays import Pixels
from sellion.identity.decisions import DEFAULT_FAR
from sellion.imaging import Picture
from sellion.jobs.frames import OnError, list_inputs, tracked_frames
from sellion.jobs.gallery import Gallery
from sellion.jobs.head_models import ModelSource, as_model
from sellion.jobs.live_frames import live_frames, live_input
from sellion.media import LiveSource, Video, open_media
from sellion.tracking import Face, Frame, Tracker
from sellion.tracking.naming import Namer

Source = str | os.PathLike[str]
Region = tuple[float, float, float, float]
_ERRORS_NAMED = 3


def track(
    source: Source | Iterable[Source] | LiveSource,
    *,
    camera: Camera | Lens | None = None,
    max_faces: int | None = None,
    region: Region | None = None,
    every_frame: bool = False,
    models: Path | None = None,
    head_model: ModelSource = None,
    gallery: Gallery | None = None,
    far: float = DEFAULT_FAR,
    pupil_distance_mm: float | None = None,
    on_error: OnError | None = None,
) -> Iterator[Frame]:
    """Yield a `Frame` for each photo and each video frame in one or more files and folders.

    A file that cannot be read to its end does not stop the others. Its `InputError` goes to
    `on_error` at once; without that, it is raised after the last frame. The other arguments
    are those of `Tracker`.

    `camera:0`, an RTSP URL or a `LiveSource` yields its newest frame each time, without end.
    """
    source = _as_inputs(source)  # in its place, so that no traceback shows a password
    tracker = Tracker(
        camera,
        max_faces=max_faces,
        region=region,
        every_frame=every_frame,
        models=models,
        head_model=head_model,
        gallery=gallery,
        far=far,
        pupil_distance_mm=pupil_distance_mm,
    )
    if isinstance(source, LiveSource):
        return _live_frames(source, tracker, on_error)
    return _frames(source, tracker, on_error)


def analyze(
    image: Source | Pixels,
    *,
    camera: Camera | Lens | None = None,
    max_faces: int | None = None,
    region: Region | None = None,
    models: Path | None = None,
    head_model: ModelSource = None,
    gallery: Gallery | None = None,
    far: float = DEFAULT_FAR,
    pupil_distance_mm: float | None = None,
    bgr: bool = False,
) -> list[Face]:
    """The faces in one photo, most prominent first. Threads may call this at the same time.

    `image` is a path, or an array of uint8 that is grey, RGB or, with `bgr`, BGR.
    """
    if isinstance(image, str | os.PathLike):
        with open_media(os.fspath(image)) as media:
            if isinstance(media, Video):
                raise InputError(f"{media.path}: a video, not a photo; use sellion.track")
            picture = media.read()
            camera = camera or media.lens
    else:
        picture = Picture.from_array(image, bgr)
    head_model = as_model(head_model)
    idle = _idle_trackers(
        max_faces, region and tuple(region), models, head_model, pupil_distance_mm
    )
    try:
        tracker = idle.pop()
    except IndexError:
        tracker = Tracker(
            max_faces=max_faces,
            region=region,
            models=models,
            head_model=head_model,
            pupil_distance_mm=pupil_distance_mm,
        )
    try:
        faces = tracker.analyze(picture, camera).faces
    finally:
        idle.append(tracker)
    return list(faces) if gallery is None else list(Namer(gallery, far).name_photo(faces))


@lru_cache(8)
def _idle_trackers(*_options: object) -> deque[Tracker]:
    """A tracker serves one call at a time, and keeps its networks loaded for the next."""
    return deque()


def _as_inputs(source: Source | Iterable[Source] | LiveSource) -> list[str] | LiveSource:
    if isinstance(source, LiveSource):
        return source
    if isinstance(source, str | os.PathLike) or not isinstance(source, Iterable):
        source = [source]
    inputs = [_as_path(one) for one in source]
    return LiveSource(live) if (live := live_input(inputs)) else inputs


def _as_path(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "sellion.track takes paths, camera:N or an RTSP URL; "
            "give arrays to sellion.analyze or a Tracker"
        )
    return os.fsdecode(source)


def _live_frames(source: LiveSource, tracker: Tracker, on_error: OnError | None) -> Iterator[Frame]:
    try:
        for _, frame in live_frames(source, tracker):
            yield frame
    except InputError as error:
        if on_error is None:
            raise
        on_error(error)


def _frames(inputs: list[str], tracker: Tracker, on_error: OnError | None) -> Iterator[Frame]:
    causes: list[str] = []  # not the errors, whose tracebacks hold pixels
    report = on_error or (lambda error: causes.append(str(error)))
    for file in list_inputs(inputs, report):
        for _, _, frame in tracked_frames(file, tracker, report):
            yield frame
    if causes:
        more = f" (and {len(causes) - _ERRORS_NAMED} more)" if len(causes) > _ERRORS_NAMED else ""
        raise InputError(" | ".join(causes[:_ERRORS_NAMED]) + more)
