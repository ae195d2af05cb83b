"""Live frames over a WebSocket. A frame that is still waiting gives way to a newer one."""

import asyncio
import io
import time
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

from anyio import to_thread
from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect, status
from PIL import Image
from pydantic import ValidationError

from sellion.errors import InputError
from sellion.imaging import Picture
from sellion.media import Photo
from sellion.server.choices import Choices, Query, describe
from sellion.server.guard import SUBPROTOCOL
from sellion.server.replies import Replier, as_json
from sellion.server.service import Service, Shared
from sellion.tracking import Tracker

router = APIRouter(prefix="/api")

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "PPM")
_LONGEST_REASON = 123  # bytes, in a WebSocket's closing frame


class _Stamp(Query):
    time_s: float


class _Arrival(NamedTuple):
    number: int
    time_s: float
    content: bytes


@router.websocket("/live")
async def live(socket: WebSocket, service: Shared) -> None:
    # A page learns nothing of why a handshake failed, so refusals come after it.
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)
    with suppress(WebSocketDisconnect), ExitStack() as stack:
        try:
            choices = Choices.model_validate(dict(socket.query_params))
            stack.enter_context(service.streams.take())
            # Always with names, since someone may be enrolled while the stream runs.
            lease = service.tracker(choices, names=True)
            tracker = await to_thread.run_sync(stack.enter_context, lease)
            await _Stream(socket, service, tracker, choices).run()
        except HTTPException as error:
            await _close(socket, status.WS_1013_TRY_AGAIN_LATER, error.detail)
        except ValidationError as error:
            await _close(socket, status.WS_1008_POLICY_VIOLATION, describe(error.errors()))
        except InputError as error:
            await _close(socket, status.WS_1008_POLICY_VIOLATION, service.cause(error))


class _Stream:
    def __init__(
        self, socket: WebSocket, service: Service, tracker: Tracker, choices: Choices
    ) -> None:
        self._socket, self._service, self._tracker = socket, service, tracker
        self._replier = Replier(choices, names=True)
        self._waiting: deque[_Arrival] = deque(maxlen=1)
        self._has_news, self._has_ended = asyncio.Event(), False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._answer())
            is_understood = await self._listen()
            # Not cancelled: the tracker goes to someone else next, so its thread must be done.
            self._has_ended = True
            self._has_news.set()
        if not is_understood:
            raise InputError('a frame is a binary message; text must be like {"time_s": 1.5}')

    async def _listen(self) -> bool:
        """Until the client leaves, or sends text that makes no sense."""
        started_s, number, stamp_s = time.monotonic(), 0, None
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            if (content := message.get("bytes")) is None:
                try:
                    stamp_s = _Stamp.model_validate_json(message["text"]).time_s
                except ValidationError:
                    return False
                continue
            time_s = time.monotonic() - started_s if stamp_s is None else stamp_s
            self._waiting.append(_Arrival(number, time_s, content))
            self._has_news.set()
            number, stamp_s = number + 1, None
        return True

    async def _answer(self) -> None:
        loop, threads = asyncio.get_running_loop(), self._service.live_threads
        with suppress(WebSocketDisconnect):
            while not self._has_ended:
                if not self._waiting:
                    self._has_news.clear()
                    await self._has_news.wait()
                    continue
                text = await loop.run_in_executor(threads, self._track_newest)
                if not self._has_ended:
                    await self._socket.send_text(text)

    def _track_newest(self) -> str:
        """Taken only now, since a newer one may have come during the wait for a thread."""
        arrival = self._waiting.pop()
        try:
            picture = _decode(arrival.content, self._service.limits.frame_megapixels)
            frame = self._tracker.update(picture, arrival.time_s)
        except InputError as error:
            return as_json({"frame": arrival.number, "error": self._service.cause(error)})
        frame = replace(frame, index=arrival.number, source="live")
        return as_json(self._replier.reply(picture, frame))


def _decode(content: bytes, most_megapixels: int) -> Picture:
    too_large = InputError(f"the frame: larger than the limit of {most_megapixels} megapixels")
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception:  # noqa: BLE001 - Pillow's parsers raise many types on a damaged header
        cause = f"not one of {', '.join(_FORMATS)}, or damaged" if content else "empty"
        raise InputError(f"the frame: {cause}") from None
    with Photo("the frame", image) as photo:
        if image.width * image.height > most_megapixels * 10**6:
            raise too_large
        return photo.read()


async def _close(socket: WebSocket, code: int, reason: str) -> None:
    await socket.close(code, reason.encode()[:_LONGEST_REASON].decode(errors="ignore"))
