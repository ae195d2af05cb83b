"""The one error that sellion raises for something a user gave it."""

from importlib.util import find_spec


class InputError(ValueError):
    """A file, array or option that cannot be used. The message is one line: what, and why."""


def require_extra(module: str, extra: str, what: str) -> None:
    """Refuse in one line if an optional library is not installed."""
    if find_spec(module) is None:
        raise InputError(
            f'{what} needs the {extra} extra: in a clone of sellion, run pip install ".[{extra}]"'
        )
