"""From a job's errors to one line and an exit status."""

import logging
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from sellion.cli.console import INTERRUPTED, Console
from sellion.errors import InputError

if TYPE_CHECKING:
    from sellion.jobs import LiveJob, TrackJob

FAILED, REFUSED = 1, 2

Result = TypeVar("Result")

_BROKEN_PIPE = 141
_MOST_PHOTO_PIXELS = 256_000_000  # phones reach 200 million, which is past Pillow's own limit


@contextmanager
def command(*, quiet: bool, rows_on_stdout: bool = False) -> Iterator[Console]:
    """An `InputError` in here, but outside `run`, is a refusal to start."""
    with Console(quiet=quiet, rows_on_stdout=rows_on_stdout) as console:
        _configure_libraries()
        log, notes = logging.getLogger("sellion"), _Notes(console)
        log.setLevel(logging.INFO)
        log.addHandler(notes)
        try:
            yield console
        except InputError as error:
            console.on_error(error)
            raise typer.Exit(REFUSED) from None
        finally:
            log.removeHandler(notes)


def run(work: Callable[[], Result], console: Console, must_compile: bool | None = None) -> Result:
    """Do the work, and exit if it cannot go on. `must_compile` is for kernels not the tracker's."""
    from sellion.jobs.destinations import STANDARD_OUTPUT
    from sellion.tracking import needs_compiling

    if needs_compiling() if must_compile is None else must_compile:
        console.note("Compiling for this machine, as a first run must. This takes up to 30 s.")
    try:
        result = work()
    except InputError as error:
        console.on_error(error)
        raise typer.Exit(FAILED) from None
    except OSError as error:
        if error.filename == STANDARD_OUTPUT:
            # Python flushes it again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(_BROKEN_PIPE) from None
        console.on_error(f"{error.filename}: {error.strerror}")
        raise typer.Exit(FAILED) from None
    console.hide_bar()
    return result


def finish(console: Console, *, has_failures: bool, kept: str) -> None:
    """Exit unless all went well. `kept` says what an interrupted job leaves."""
    if console.wants_stop:
        console.on_error(f"interrupted; {kept}")
        raise typer.Exit(INTERRUPTED)
    if has_failures:
        raise typer.Exit(FAILED)


def run_tracking(job: "TrackJob | LiveJob", console: Console) -> None:
    started_s = time.monotonic()
    run(job.run, console)
    for line in job.summary.lines():
        console.note(line)
    if job.summary.frames and not console.wants_stop:
        console.note(f"Done in {time.monotonic() - started_s:.1f} s")
    has_failures = job.summary.failures > 0
    finish(console, has_failures=has_failures, kept=job.kept_if_stopped)


class _Notes(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        is_error = record.levelno >= logging.WARNING
        (self._console.on_error if is_error else self._console.note)(record.getMessage())


def _configure_libraries() -> None:
    """Settings that belong to the whole process, which the library therefore leaves alone."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = _MOST_PHOTO_PIXELS // 2  # it warns here and refuses at twice this
    warnings.filterwarnings("ignore", module=r"PIL\.")
    logging.getLogger("PIL").addHandler(logging.NullHandler())
