"""One clear line for a library that is not installed."""

from importlib.util import find_spec

from sellion.errors import InputError


def require_extra(module: str, extra: str, what: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{what} needs the {extra} extra: pip install {module}")
