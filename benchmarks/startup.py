"""How long a user waits: for the import, for help, for the first row, and for the compile."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

from benchmarks import peer, scenes
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.processes import SELLION, Command, run_command, started, time_command_s

REPEATS = 7
# Long enough that a first row which waited for the end of the clip would miss its target.
CLIP_FRAMES = 3000


def time_first_row_s(command: Command) -> float:
    start_s = time.perf_counter()
    with started(command) as process:
        _header, row = process.stdout.readline(), process.stdout.readline()
        if not row:
            raise RuntimeError(f"{command} wrote no row")
        return time.perf_counter() - start_s


def compile_afresh(command: Command) -> list[Figure]:
    with tempfile.TemporaryDirectory() as empty:
        start_s = time.perf_counter()
        said = run_command(command, os.environ | {"NUMBA_CACHE_DIR": empty}).stderr
        elapsed_s = time.perf_counter() - start_s
    return [
        Figure("A first run, with the one-time compile", elapsed_s, unit=" s", target=at_most(30)),
        Figure("… lines that announce it", said.lower().count("compil"), target=at_least(1)),
    ]


def run(context: Context) -> list[Figure]:
    def median_s(measure: Callable[[Command], float], command: Command) -> float:
        measure(command)  # Fills the caches.
        return statistics.median(measure(command) for _ in range(1 if context.quick else REPEATS))

    clip = scenes.clip(context, scenes.WEBCAM, CLIP_FRAMES // (5 if context.quick else 1))
    tracks = [*SELLION, "track", clip], peer.command(context, "track", clip)
    imports = (
        [sys.executable, "-c", "import sellion"],
        [peer.python(context), "-c", "import mediapipe"],
    )
    first_rows_s = [median_s(time_first_row_s, command) for command in tracks]
    imports_s = [median_s(time_command_s, command) for command in imports]
    help_s = median_s(time_command_s, [*SELLION, "--help"])
    short = scenes.clip(context, scenes.WEBCAM, 60)
    return [
        Figure("Start to first row", *first_rows_s, " s", at_most(1.5)),
        Figure("Start Python and import", *imports_s, " s", at_most(0.3)),
        Figure("`sellion --help`", help_s, unit=" s", target=at_most(0.3)),
        *compile_afresh([*SELLION, "track", short, "-o", context.work / "timed.csv"]),
    ]
