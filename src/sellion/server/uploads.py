"""From a request's body to a private file that lasts as long as the request."""

import asyncio
import shutil
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from anyio import to_thread
from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import Message

from sellion.errors import InputError
from sellion.media import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from sellion.server.service import Limits, Service

_WRITE_BYTES = 1 << 21  # worth a trip to a thread, where a slow disk holds up no one else


@dataclass(frozen=True)
class Upload:
    path: str
    name: str
    """What the client calls it. It is never used as a path."""
    service: Service
    client_left: threading.Event = field(default_factory=threading.Event)

    def cause(self, error: InputError) -> str:
        return self.service.cause(error).replace(self.path, self.name)


@asynccontextmanager
async def received(request: Request, service: Service, name: str | None) -> AsyncIterator[Upload]:
    """An `InputError` inside becomes a refusal that names the upload as the client does."""
    limited = _limited(request, service.limits)
    with service.uploads.take(), TemporaryDirectory(prefix="sellion-") as folder:
        path = Path(folder, "upload")
        try:
            with path.open("wb") as file:
                name_in_form = await _save(limited, file)
        except OSError as error:
            raise HTTPException(507, f"the upload could not be stored: {error.strerror}") from error
        name = name or name_in_form or "upload"
        # Some formats are known only by their suffix.
        suffix = next((s for s in PHOTO_SUFFIXES + VIDEO_SUFFIXES if name.lower().endswith(s)), "")
        upload = Upload(str(path.rename(path.with_suffix(suffix))), name, service)
        watch = asyncio.create_task(_watch(request, upload.client_left))
        try:
            yield upload
        except InputError as error:
            raise HTTPException(422, upload.cause(error)) from error
        finally:
            watch.cancel()


def _limited(request: Request, limits: Limits) -> Request:
    """The same request, refused as soon as its body is known to be too large, or stalls."""
    left = limits.upload_mb * 10**6
    too_large = HTTPException(413, f"the upload is larger than the limit of {limits.upload_mb} MB")
    if int(request.headers.get("content-length", 0)) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        try:
            async with asyncio.timeout(limits.stall_s):
                message = await request.receive()
        except TimeoutError:
            cause = f"the upload was cut off: nothing came for {limits.stall_s:g} s"
            raise HTTPException(408, cause) from None
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    return Request(request.scope, receive)


async def _save(request: Request, file: BinaryIO) -> str | None:
    """Returns the name that a form gives its file."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        pending = bytearray()
        async for chunk in request.stream():
            pending += chunk
            if len(pending) >= _WRITE_BYTES:
                await to_thread.run_sync(file.write, pending)
                pending.clear()
        file.write(pending)
        return None
    async with request.form(max_files=1, max_fields=8, max_part_size=10_000) as form:
        parts = [part for _, part in form.multi_items()]
        if len(parts) != 1 or not isinstance(parts[0], UploadFile):
            cause = "the form is cut off, or holds more than its one file; options go in the URL"
            raise HTTPException(422, cause)
        await to_thread.run_sync(shutil.copyfileobj, parts[0].file, file)
        return parts[0].filename


async def _watch(request: Request, client_left: threading.Event) -> None:
    """After the body, the only message left is the end of the connection."""
    await request.receive()
    client_left.set()
