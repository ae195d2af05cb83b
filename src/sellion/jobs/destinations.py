"""Where an output goes: file, folder or standard output, and whether it can be written."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from sellion.errors import InputError

STANDARD_OUTPUT = "standard output"


def is_folder(path: str) -> bool:
    """A folder is one that exists, or a new name that has no suffix or ends with a slash."""
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises where it may not look
        return Path(path).is_dir()
    return path.endswith(("/", os.sep)) or not Path(path).suffix[1:2].isalpha()


def is_device(path: str) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or is_folder(path))  # noqa: PTH110, PTH113


def check_writable(path: str) -> None:
    if not path:
        raise InputError("an output's name is empty")
    target = Path(path).absolute()
    nearest = next(p for p in (target, *target.parents) if os.path.exists(p))  # noqa: PTH110
    if nearest != target and not nearest.is_dir():
        raise InputError(f"{path}: cannot be written, as {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot be written, as {nearest} is read-only")


def prepare_file(path: Path) -> None:
    """For a file that is written after long work: make its folder, or refuse it now."""
    check_writable(str(path))
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def open_output(path: str | None, stack: ExitStack) -> BinaryIO:
    """A new file, or standard output. `stack` closes it, and names it in a failed write."""
    stack.enter_context(naming_errors(path or STANDARD_OUTPUT))
    if path is None:
        return sys.stdout.buffer
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return stack.enter_context(Path(path).open("wb"))


@contextmanager
def naming_errors(path: str | Path) -> Iterator[None]:
    """A full disk is reported without the file's name; add it."""
    try:
        yield
    except OSError as error:
        if type(error).__module__ == "builtins" and error.filename:
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
