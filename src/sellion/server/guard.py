"""Who may ask, and what a browser may do with the answer."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sellion.errors import InputError

SUBPROTOCOL = "sellion"

_SHORTEST_TOKEN = 16
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([0-9a-z.]+))(?::\d+)?")
# The same for every installation, and needed to ask for the token.
_PUBLIC = re.compile(r"/(docs|openapi\.json|page/[\w.-]+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' data: blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def check_token(token: str) -> None:
    if len(token) < _SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"a token has {_SHORTEST_TOKEN} or more ASCII characters, and no spaces")


class Guard:
    """Keeps out other sites' pages and, if there is a token, whoever lacks it."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # A site can point its own name at this machine, and is then its own origin. It still
        # lacks the token, so with one the server may go by any name.
        if self._token is None and not _names_loopback(host):
            return JSONResponse({"error": "the Host must be localhost or a loopback address"}, 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"error": "the Origin is another site than this server"}, 403)
        is_public = scope.get("method") in ("GET", "HEAD") and _PUBLIC.fullmatch(scope["path"])
        if self._token is None or is_public or _holds(self._token, headers, scope):
            return None
        cause = "the token is missing or wrong; send it as Authorization: Bearer TOKEN"
        return JSONResponse({"error": cause}, 401, {"WWW-Authenticate": "Bearer"})


def _names_loopback(host: str) -> bool:
    """On any port, since a tunnel may bring the server to another."""
    if not (match := _HOST.fullmatch(host)):
        return False
    try:
        return ipaddress.ip_address(match[1] or match[2]).is_loopback
    except ValueError:
        return match[2] == "localhost"


def _holds(token: str, headers: Headers, scope: Scope) -> bool:
    """A page cannot set a WebSocket's headers, and a URL would end up in a proxy's log."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    offers = [(offer, f"bearer.{token.encode().hex()}") for offer in scope.get("subprotocols", ())]
    if scheme.lower() == "bearer":
        offers.append((credentials.strip(), token))
    return any(hmac.compare_digest(given.encode(), right.encode()) for given, right in offers)
