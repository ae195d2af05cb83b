"""How sellion's hot loops are compiled: by Numba on first use, then cached on disk."""
# mypy: allow-untyped-calls

import hashlib
import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops use SIMD. NaN and infinity keep their meaning, so guards still work.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile a function. Keep it to plain loops: array expressions take long to compile."""
    # Inlined, or a caller would round differently when loaded from the cache than when compiled.
    compiler = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy", forceinline=True)
    compiled: Any = compiler(function)
    try:
        compiled._cache = _Cache(function)  # as `cache=True` does with Numba's own
    except RuntimeError:
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def is_cached(compiled: Any) -> bool:
    """Whether a kernel has been compiled since its source file last changed."""
    if compiled.stats.cache_path is None:
        return False
    source = Path(inspect.getfile(compiled.py_func))
    indexes = Path(compiled.stats.cache_path).glob(f"{source.stem}.{compiled.__name__}-*.nbi")
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)


class _Cache(FunctionCache):
    """Numba's own fails on a full disk, and after an upgrade keeps old callees from other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._function = function

    def load_overload(self, sig: object, target_context: object) -> object:
        return super().load_overload((sig, _digest(self._function)), target_context)

    def save_overload(self, sig: object, data: object) -> None:
        try:
            super().save_overload((sig, _digest(self._function)), data)
        except OSError as error:
            _warn_once(error.strerror)
            with suppress(OSError):
                self.flush()  # the index may now point at older code


class _NoCache(NullCache):
    """For a read-only install and a user without a home, as in many containers."""

    def save_overload(self, *_: object) -> None:
        _warn_once("no folder can be written")


@cache
def _digest(function: Any) -> bytes:
    """Of the source of a kernel, and of every kernel that it calls."""
    digest = hashlib.sha256(Path(inspect.getfile(function)).read_bytes())
    for used in map(function.__globals__.get, function.__code__.co_names):
        if is_jitted(used) and used.py_func is not function:
            digest.update(_digest(used.py_func))
    return digest.digest()


@cache
def _warn_once(cause: str) -> None:
    logging.getLogger("sellion").warning(
        "compiled code cannot be kept (%s), so every start compiles it again; "
        "set NUMBA_CACHE_DIR to a folder for it",
        cause,
    )
