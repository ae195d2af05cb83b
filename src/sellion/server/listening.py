"""The socket, and Uvicorn on it."""

import asyncio
import ipaddress
import os
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from sellion.errors import InputError
from sellion.server.guard import check_token
from sellion.server.service import Limits

_GRACE_S = 1.0


class Address:
    """Where to listen. Without a token, anywhere but loopback is refused before it is bound."""

    def __init__(self, host: str, port: int, token: str | None) -> None:
        if token is not None:
            check_token(token)
        try:
            found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise InputError(f"--host {host!r} is no address, nor a name that has one") from None
        first = min(found, key=lambda one: one[0] != socket.AF_INET)
        self._family, self._place = first[0], first[4]
        self.is_loopback = ipaddress.ip_address(self._place[0]).is_loopback
        if token is None and not self.is_loopback:
            raise InputError(
                f"--host {host} lets other machines in, so it needs a token: set SELLION_TOKEN"
            )

    def listen(self) -> socket.socket:
        try:
            return socket.create_server(self._place, family=self._family)
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise InputError(
                f"cannot listen on {_joined(self._place)}: {cause}; choose another --port or --host"
            ) from None


def serve_forever(
    app: ASGIApp, listener: socket.socket, limits: Limits, on_ready: Callable[[str], None]
) -> None:
    """Until Ctrl-C or SIGTERM. `on_ready` is given the page's URL."""
    # asyncio sets this only on sockets that it made. Without it, a reply's body waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # URLs hold the names of people and files
        log_level="error",
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=limits.frame_mb * 10**6,
        ws_per_message_deflate=False,  # frames are compressed already
    )
    url = f"http://{_joined(listener.getsockname())}"
    _Server(config, lambda: on_ready(url)).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(_GRACE_S, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        """Each request then ends as if its client had left, and removes its files."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def _joined(place: tuple[object, ...]) -> str:
    host, port, *_ = place
    return f"[{host}]:{port}" if ":" in str(host) else f"{host}:{port}"
