"""The routes, the page and the guard as one ASGI application."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from sellion import __version__
from sellion.errors import InputError
from sellion.server import about, files, live, people
from sellion.server.choices import describe
from sellion.server.guard import Guard, check_token
from sellion.server.service import Service

_PAGE = Path(__file__).parent / "page"
# Not guessed: Windows often registers .js as plain text, which a browser will not run.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DESCRIPTION = """\
Fits a 3D head to every face in an uploaded photo or video, or in live frames. A server that has a \
token needs the header Authorization: Bearer TOKEN.

Live frames go to the WebSocket /api/live, which takes the query parameters of /api/analyze, \
except filename. Send each frame as a binary message that holds a JPEG, PNG, WebP, BMP or PPM \
file. The reply is a Frame, whose frame counts the binary messages from 0. A frame that is still \
waiting when a newer one arrives gets no reply. Send the text {"time_s": 1.5} before a frame to \
give its time; otherwise it has the time of its arrival.
"""


def create_app(service: Service, token: str | None = None) -> ASGIApp:
    """Without a token it answers only to loopback names, and must listen only there."""
    if token is not None:
        check_token(token)
    app = FastAPI(
        title="sellion",
        version=__version__,
        description=_DESCRIPTION,
        # FastAPI's own pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    for routes in (files, live, people, about):
        app.include_router(routes.router)
    _add_file(app, "/", _PAGE / "index.html", "text/html")
    _add_file(app, "/docs", _PAGE / "docs.html", "text/html")
    for path in _PAGE.iterdir():
        if path.suffix in _TYPES:
            _add_file(app, f"/page/{path.name}", path, _TYPES[path.suffix])
    _name_causes(app, service)
    return Guard(app, token)


def _add_file(app: FastAPI, url: str, path: Path, media_type: str) -> None:
    async def send(_: Request) -> Response:
        return FileResponse(path, media_type=media_type)

    app.add_route(url, send, include_in_schema=False)


def _name_causes(app: FastAPI, service: Service) -> None:
    """Every refusal is an object with one line in `error`."""

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    async def bad_query(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"error": describe(error.errors())}, 422)

    @app.exception_handler(InputError)
    async def bad_input(_: Request, error: InputError) -> Response:
        return JSONResponse({"error": service.cause(error)}, 422)

    @app.exception_handler(ClientDisconnect)
    async def left(_: Request, _error: ClientDisconnect) -> Response:
        return JSONResponse({"error": "the upload was cut off"}, 400)
