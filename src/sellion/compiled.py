"""How sellion's hot loops are compiled: by Numba on first use, then cached on disk."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops use SIMD. NaN and infinity keep their meaning, so guards still work.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile a function. Keep it to plain loops: array expressions take long to compile."""
    compiler = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Function, compiler(function))


def is_cached(compiled: Any) -> bool:
    """Whether a kernel has been compiled since its source file last changed."""
    source = Path(inspect.getfile(compiled.py_func))
    indexes = Path(compiled.stats.cache_path).glob(f"{source.stem}.{compiled.__name__}-*.nbi")
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)
