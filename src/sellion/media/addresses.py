"""The names of live sources, and what may be shown of a URL that holds a password."""

import os
import re
from dataclasses import dataclass, field
from itertools import takewhile
from urllib.parse import quote

from sellion.errors import InputError

PASSWORD_VARIABLE = "SELLION_STREAM_PASSWORD"

_MOST_CHARACTERS = 1000  # FFmpeg cuts a longer URL short without a word,
_MOST_LOGIN_BYTES = 127  # and a longer user:password.
_HOST = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?(?=[/?]|$)")
_LIKELY_HOST = re.compile(r"[.:]|^localhost$")
_SECRET_FIELD = re.compile(r"(?i)/[^@]*(pass\w*|pwd?|token|key|auth\w*|secret|user\w*)=")
# Some cameras take the password as a part of the path, and some a long random token.
_PLAIN_PART = re.compile(r"(?![A-Za-z0-9]{16,}$|[0-9a-f-]{32,}$)[\w.-]*")
_URL_IN_TEXT = re.compile(
    r"(?is)(\b[a-z][a-z0-9+]+:/+|\brtsps?:)(?![/\s]|$)(?:.*@)?(\S*?)(?=['\":]*(\s|$))"
)


@dataclass(frozen=True)
class StreamAddress:
    name: str
    """Safe to show: no user, password, query or token."""
    url: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "StreamAddress":
        """Read an RTSP URL whose password is percent-encoded, or typed as it is."""
        scheme, slashes, rest = text.strip().partition("://")
        scheme = scheme.lower()
        if not slashes or scheme not in ("rtsp", "rtsps"):
            raise InputError("a live source is camera:N, or starts with rtsp:// or rtsps://")
        if len(text) > _MOST_CHARACTERS or not rest.isprintable():
            raise InputError(f"a stream's URL is one line of at most {_MOST_CHARACTERS} characters")
        login, host, tail = _split(rest)
        if login and ":" not in login:
            login += ":" + os.environ.get(PASSWORD_VARIABLE, "").replace("%", "%25")
        login = re.sub(r"[/?#@ ]|%(?![0-9A-Fa-f]{2})", lambda odd: quote(odd[0], safe=""), login)
        if len(os.fsencode(login)) > _MOST_LOGIN_BYTES:
            raise InputError(f"a stream's user and password take at most {_MOST_LOGIN_BYTES} bytes")
        url = f"{scheme}://{login}{'@' * bool(login)}{host}{tail.replace(' ', '%20')}"
        return cls(f"{scheme}://{host}{_plain_path(tail)}", url)


def is_live(given: str) -> bool:
    """Whether an input is meant as a camera or a stream, even if it is misspelt after the colon."""
    return re.match(r"(?i)\s*(camera|rtsps?):", given) is not None


def webcam_number(given: str) -> int | None:
    """None for a stream."""
    if not given.strip().lower().startswith("camera:"):
        return None
    # From 100 on, OpenCV reads the number as the choice of a backend.
    if not (match := re.fullmatch(r"(?i)\s*camera:\s*([0-9]{1,2})\s*", given)):
        raise InputError("a camera is named by its number, from camera:0 to camera:99")
    return int(match[1])


def hide_secrets(text: str) -> str:
    """For a message that may quote a URL which was given where none is expected."""

    def shown(match: re.Match[str]) -> str:
        if _SECRET_FIELD.search(match[0].rpartition("@")[0], len(match[1])):
            return f"{match[1]}..."  # what follows that @ is not a host
        host = _HOST.match(match[2])
        return match[1] + (host[0] + _plain_path(match[2][host.end() :]) if host else "...")

    return _URL_IN_TEXT.sub(shown, text)


def _split(rest: str) -> tuple[str, str, str]:
    """The login, the host with its port, and what follows. Any of them may hold an @."""
    readings = []
    for start in (0, *(at.end() for at in re.finditer("@", rest))):
        login, host = rest[: max(start - 1, 0)], _HOST.match(rest, start)
        if host and int(host[2] or 0) < 65536 and not re.match(r"[^:]*[/?]", login):
            readings.append((login, host[0], rest[host.end() :]))
            if _LIKELY_HOST.search(host[0]) and _SECRET_FIELD.match(rest, host.end()):
                break  # any later @ is in a password that follows the host
    # A bare word is more likely a piece of the password than the host that follows it.
    if readings and _LIKELY_HOST.search(readings[-1][1]):
        readings = [r for r in readings if _LIKELY_HOST.search(r[1]) or _SECRET_FIELD.match(r[2])]
    if len(readings) == 1:
        return readings[0]
    # Neither message quotes the URL: which part of it is the password is what is not known.
    if readings:
        raise InputError(
            "the stream's URL can be read in two ways; in its password write / as %2F, "
            "? as %3F and @ as %40, and after its host write @ as %40"
        )
    raise InputError(
        "the stream's URL has no host; after :// comes [USER:PASSWORD@]HOST[:PORT]/PATH"
    )


def _plain_path(tail: str) -> str:
    return "/".join(takewhile(_PLAIN_PART.fullmatch, tail.partition("?")[0].split("/"))).rstrip("/")
