"""The terminal's side of a job: messages, the progress bar and Ctrl-C."""

import math
import os
import signal
import sys
import time
from contextlib import ExitStack, redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sellion.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

INTERRUPTED = 130
_REDRAW_EVERY_S = 0.25


class Console:
    """All of it goes to standard error, which leaves standard output to the rows."""

    def __init__(self, *, quiet: bool, rows_on_stdout: bool) -> None:
        self.wants_stop = False
        self._quiet = quiet
        self._has_output = False
        self._bar: Progress | None = None
        wants_bar = not quiet and sys.stderr.isatty()
        # Rows on their way to the screen, perhaps through a pipe, would tear the bar.
        wants_bar &= not rows_on_stdout or (sys.stdout.seekable() and not sys.stdout.isatty())
        self._redraw_at_s = 0.0 if wants_bar else float("inf")

    def __enter__(self) -> Self:
        self._undo = undo = ExitStack()
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.signal(number, self._on_signal))
        if sys.stderr is sys.__stderr__:
            # C libraries such as libtiff print what they also raise. Keep the stream for ours.
            copy = os.fdopen(os.dup(2), "w", 1, errors="backslashreplace")
            undo.enter_context(redirect_stderr(undo.enter_context(copy)))
            undo.callback(os.dup2, copy.fileno(), 2)
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        undo.callback(self.hide_bar)
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def note(self, line: str) -> None:
        if not self._quiet:
            self._print(line)

    def on_error(self, error: InputError | str) -> None:
        from sellion.media.addresses import hide_secrets

        self._print(f"sellion: {hide_secrets(str(error))}")

    def defer_signals(self) -> None:
        """From now on Ctrl-C sets `wants_stop`, and only a second one ends the process."""
        self._has_output = True

    def on_frame(self, source: str, share_done: float) -> None:
        self.defer_signals()
        if (now_s := time.monotonic()) < self._redraw_at_s or math.isnan(share_done):
            return  # a live source may have no end to show
        self._redraw_at_s = now_s + _REDRAW_EVERY_S
        bar = self._bar = self._bar or _start_bar()
        name = _printable(Path(source).name)[:32]
        bar.update(bar.task_ids[0], description=name, completed=share_done, refresh=True)

    def hide_bar(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _print(self, line: str) -> None:
        if self._bar is None:
            print(_printable(line), file=sys.stderr)
        else:
            self._bar.console.out(_printable(line), highlight=False)

    def _on_signal(self, *_: object) -> None:
        """Stop between frames, so that every output ends on the same whole frame."""
        if not self._has_output:
            # There is nothing to finish, and the compiler would swallow an exception.
            os._exit(INTERRUPTED)
        if self.wants_stop:
            raise KeyboardInterrupt
        self.wants_stop = True


def _start_bar() -> "Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=1)
    bar.start()
    return bar


def _printable(text: str) -> str:
    """A file's name may hold line breaks and terminal escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
