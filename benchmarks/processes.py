"""Running and timing either side as a process of its own."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

Command = list[object]
CHECKOUT = Path(__file__).resolve().parents[1]
# What the installed `sellion` script does, without relying on where it was put.
SELLION: Command = [sys.executable, "-c", "import sys, sellion.cli; sys.exit(sellion.cli.main())"]


def run_command(
    command: Command, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run to the end with the output captured; a failure raises with what the command said."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, text=True, check=False, cwd=CHECKOUT, env=environment
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr}")
    return done


@contextlib.contextmanager
def started(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    """A running process with its output piped; it is ended on leaving the block."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def descendants(pid: int) -> Iterator[int]:
    """The children of a process, theirs, and so on."""
    with contextlib.suppress(OSError):  # it has just ended
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                yield child
                yield from descendants(child)


def time_command_s(command: Command) -> float:
    start_s = time.perf_counter()
    run_command(command)
    return time.perf_counter() - start_s


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Processes started inside the block, and all their threads, share a single core."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
