"""Rates of two commands on one core, taken in turns, with start-up left out."""

import csv
import statistics
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.context import Context
from benchmarks.processes import SELLION, Command, one_core, time_command_s

REPEATS = 5
Job = Callable[[Path, Path], Command]
"""The command that tracks an input into a CSV file."""


class Workload(NamedTuple):
    """A long input and its own beginning. Both pay for start-up, so their difference does not."""

    short: Path
    long: Path
    extra_frames: int


class Run(NamedTuple):
    frames_per_s: float
    faces: list[int]
    """How many were found in each frame."""


def our_job(*options: object) -> Job:
    return lambda source, table: [*SELLION, "track", source, "-o", table, "--quiet", *options]


def run_job(context: Context, job: Job, workload: Workload) -> Run:
    table = context.work / "timed.csv"
    short_s = time_command_s(job(workload.short, table))
    long_s = time_command_s(job(workload.long, table))
    return Run(workload.extra_frames / (long_s - short_s), count_faces(table))


def count_faces(table: Path) -> list[int]:
    """The number of faces in each frame of either side's CSV file."""
    faces = Counter()
    with table.open(newline="") as file:
        for row in csv.DictReader(file):
            faces[row.get("source"), row["frame"]] += int(row["found"])
    return list(faces.values())


def in_turns(context: Context, contestants: Iterable[Callable[[], Run]]) -> list[Run]:
    """Each one's median run. Taking turns lets a slow spell of the machine fall on all alike."""
    contestants = list(contestants)
    with one_core():
        rounds = [[run() for run in contestants] for _ in range(1 if context.quick else REPEATS)]
    medians = []
    for runs in zip(*rounds, strict=True):
        rates = sorted(run.frames_per_s for run in runs)
        context.log("  frames/s " + " ".join(f"{rate:.1f}" for rate in rates))
        medians.append(Run(statistics.median(rates), runs[0].faces))
    return medians


def found_percent(run: Run, faces_per_frame: int = 1) -> float:
    return 100 * statistics.mean(min(count / faces_per_frame, 1) for count in run.faces)
