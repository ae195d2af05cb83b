"""The routes that track an uploaded photo or video."""

import time
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Self, cast

from anyio import to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from sellion.errors import InputError
from sellion.imaging import Picture
from sellion.jobs.frames import raise_error, tracked_frames
from sellion.media import MediaFile, Photo, Video
from sellion.server import schema
from sellion.server.choices import Choices, PhotoChoices, TrackChoices
from sellion.server.replies import Replier, as_json
from sellion.server.service import Shared
from sellion.server.uploads import Upload, received
from sellion.tracking import Frame

router = APIRouter(prefix="/api", responses=schema.REFUSALS)

_Tracked = Iterator[tuple[Photo | Video, Picture, Frame]]
_TURN_S = 0.05
_LINES = "application/x-ndjson"


async def _until_sent() -> AsyncIterator[AsyncExitStack]:
    """What a streamed reply still needs after its route has returned."""
    async with AsyncExitStack() as stack:
        yield stack


@router.post("/analyze", responses={200: {"model": schema.Frame}}, openapi_extra=schema.UPLOAD)
async def analyze(
    request: Request, choices: Annotated[PhotoChoices, Query()], service: Shared
) -> Response:
    """The faces of one photo, most prominent first."""
    async with received(request, service, choices.filename) as upload:
        text = await to_thread.run_sync(_photo, upload, choices, limiter=service.file_threads)
    return Response(text, media_type="application/json")


@router.post(
    "/track",
    response_class=StreamingResponse,
    responses={
        200: {
            "description": "A line for each frame, or a table.",
            "content": {_LINES: {"schema": {"$ref": "#/components/schemas/Frame"}}, "text/csv": {}},
        }
    },
    openapi_extra=schema.UPLOAD,
)
async def track(
    request: Request,
    choices: Annotated[TrackChoices, Query()],
    service: Shared,
    stack: Annotated[AsyncExitStack, Depends(_until_sent)],
) -> Response:
    """Every frame of a video, or a photo.

    Lines are sent as they are tracked. Damage that shows only partway ends them with a line that
    holds an error. A table has no place for one, so it is sent once it is whole, or refused.
    """
    upload = await stack.enter_async_context(received(request, service, choices.filename))
    turns = stack.enter_context(_Turns(upload, choices))
    if choices.format == "frames":
        # The first frame decides between a reply and a refusal.
        return StreamingResponse(_lines(await turns.take(0), turns, upload), media_type=_LINES)
    try:
        table = stack.enter_context(TemporaryFile())  # noqa: SIM115 - the stack closes it
        while rows := await turns.take():
            await to_thread.run_sync(table.write, rows)
        table.seek(0)
    except OSError as error:
        raise HTTPException(507, f"the table could not be stored: {error.strerror}") from error
    return StreamingResponse(_chunks(table), media_type="text/csv")


class _Turns:
    """Tracks an upload in short turns, so that a long video shares the threads with others."""

    def __init__(self, upload: Upload, choices: TrackChoices) -> None:
        self._upload, self._pieces = upload, _pieces(upload, choices)
        self._error: InputError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pieces.close()

    async def take(self, turn_s: float = _TURN_S) -> bytes:
        """The text of the next frames; none at the end, or once the client has left."""
        threads = self._upload.service.file_threads
        return await to_thread.run_sync(self._run, turn_s, limiter=threads)

    def _run(self, turn_s: float) -> bytes:
        if self._upload.client_left.is_set():
            return b""
        pieces, until_s = [], time.monotonic() + turn_s
        try:
            for piece in self._pieces:
                pieces.append(piece)
                if time.monotonic() >= until_s:
                    break
        except InputError as error:
            self._error = error
        if self._error and not pieces:
            raise self._error
        return b"".join(pieces)


def _photo(upload: Upload, choices: Choices) -> str:
    with _tracked(upload, choices) as (frames, replier):
        media, picture, frame = next(frames)
        if isinstance(media, Video):
            raise InputError(f"{upload.path}: a video, not a photo; send it to /api/track")
        return as_json(replier.reply(picture, replace(frame, source=upload.name)))


def _pieces(upload: Upload, choices: TrackChoices) -> Generator[bytes]:
    with _tracked(upload, choices) as (frames, replier):
        for media, picture, frame in frames:
            about = {}
            if frame.index == 0 and isinstance(media, Video):
                if media.is_cut_off:
                    raise InputError(f"{upload.path}: cut off or broken partway")
                about["expected_frames"] = media.expected_frames
            named = replace(frame, source=upload.name)
            if choices.format == "csv":
                yield replier.csv.rows(named)
            else:
                yield f"{as_json(replier.reply(picture, named) | about)}\n".encode()


@contextmanager
def _tracked(upload: Upload, choices: Choices) -> Iterator[tuple[_Tracked, Replier]]:
    names, file = upload.service.has_names, MediaFile(upload.path, upload.path)
    with (
        upload.service.tracker(choices, names=names) as tracker,
        closing(cast(Generator[Any], tracked_frames(file, tracker, raise_error))) as frames,
    ):
        yield frames, Replier(choices, names=names)


async def _lines(first: bytes, turns: _Turns, upload: Upload) -> AsyncIterator[bytes]:
    yield first
    try:
        while lines := await turns.take():
            yield lines
    except InputError as error:
        yield f"{as_json({'error': upload.cause(error)})}\n".encode()


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(1 << 18), b"")
