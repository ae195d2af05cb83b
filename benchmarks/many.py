"""Workers against one worker, Ray against workers, and 100,000 photos against 1,000.

Clips: hard links to two 640x480 clips of 1,000 frames, as many as take one worker two minutes.
Each run is one whole command into one CSV file, start-up included, and all must write the same
bytes. The Ray cluster has two nodes of one core and is already running; its own processes share
the two cores. The core-hours are those of two workers, start-up included, for video of 30 frames
a second with one face.

Photos: hard links to 100 LFW photos in one folder, on two workers. A run on 200 photos is taken
off the others, so start-up is left out; the two short runs are medians of five. Memory is each
process's resident peak.
"""

import contextlib
import filecmp
import math
import os
import re
import select
import shutil
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import footage, scenes, timing
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.processes import SELLION, descendants, run_command, started
from benchmarks.ray_cluster import local_cluster

CLIP_FRAMES, FULL_HD_FRAMES = 1000, 500
ONE_WORKER_S, FULL_HD_CORE_S = 120, 50
ARCHIVE_FRAMES = 10_000 * 3600 * 30
DISTINCT_PHOTOS, START_PHOTOS, FEW_PHOTOS, MANY_PHOTOS = 100, 200, 1000, 100_000
FLAT_MB = 10


class Run(NamedTuple):
    wall_s: float
    parent_mb: float
    worker_mb: float


@contextlib.contextmanager
def linked(context: Context, files: Sequence[Path], count: int) -> Iterator[Path]:
    folder = context.work / f"many-{count}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index in range(count):
        file = files[index % len(files)]
        (folder / f"{index:06}{file.suffix}").hardlink_to(file)
    yield folder
    shutil.rmtree(folder)


def track_s(
    source: Path, table: Path, *options: object, environment: Mapping[str, str] | None = None
) -> float:
    start_s = time.perf_counter()
    run_command(timing.our_job(*options)(source, table), environment)
    return time.perf_counter() - start_s


def links_for(context: Context, clips: Sequence[Path], core_s: float) -> int:
    """An even number of each clip that keeps one core busy for about this long."""
    table, tiny = context.work / "timed.csv", scenes.clip(context, scenes.WEBCAM, 30)
    track_s(tiny, table)  # compiles whatever is not cached
    start_s = track_s(tiny, table, "--workers", 1)
    round_s = sum(track_s(clip, table, "--workers", 1) - start_s for clip in clips)
    rounds = math.ceil(core_s / max(round_s, 0.5) / (15 if context.quick else 1) / 2) * 2
    return rounds * len(clips)


def cost_figure(name: str, wall_s: float, frames: int) -> Figure:
    core_h = 2 * wall_s / frames * ARCHIVE_FRAMES / 3600
    return Figure(f"10,000 hours of {name} video", core_h, None, " core-hours")


def clip_figures(context: Context) -> list[Figure]:
    clips = [scenes.clip(context, s, CLIP_FRAMES) for s in (scenes.WEBCAM, scenes.TELEVISION)]
    count = links_for(context, clips, ONE_WORKER_S)
    one, two, ray = (context.work / f"many-{name}.csv" for name in ("one", "two", "ray"))
    with linked(context, clips, count) as folder:
        one_s = track_s(folder, one, "--workers", 1)
        two_s = track_s(folder, two, "--workers", 2)
        with local_cluster() as cluster:
            ray_s = track_s(folder, ray, "--ray", cluster.address, environment=cluster.environment)
    context.log(f"  {count} clips: one {one_s:.1f} s, two {two_s:.1f} s, Ray {ray_s:.1f} s")
    frames = count * CLIP_FRAMES
    if len(timing.count_faces(one)) != frames:
        raise RuntimeError(f"one worker did not write {frames} frames")
    if not all(filecmp.cmp(one, other, shallow=False) for other in (two, ray)):
        raise RuntimeError("one worker, two workers and Ray wrote different rows")
    return [
        Figure("Two workers against one, folder of clips", one_s / two_s, None, "×", at_least(1.7)),
        Figure("… time on Ray against two workers", ray_s / two_s, None, "×", at_most(1.15)),
        cost_figure("640×480", two_s, frames),
        Figure("… its CSV", one.stat().st_size / frames * ARCHIVE_FRAMES / 1e9, None, " GB"),
    ]


def full_hd_figure(context: Context) -> Figure:
    clips = [scenes.clip(context, scenes.FULL_HD, FULL_HD_FRAMES)]
    count = links_for(context, clips, FULL_HD_CORE_S)
    with linked(context, clips, count) as folder:
        wall_s = track_s(folder, context.work / "timed.csv", "--workers", 2)
    return cost_figure("1080p", wall_s, count * FULL_HD_FRAMES)


def watch(folder: Path, table: Path) -> Run:
    peaks_mb, start_s = {}, time.perf_counter()
    with started([*SELLION, "track", folder, "-o", table, "--workers", 2]) as process:
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], 0.2)[0]:
            for pid in (process.pid, *descendants(process.pid)):
                with contextlib.suppress(OSError):
                    status = Path(f"/proc/{pid}/status").read_text()
                    if peak := re.search(r"VmHWM:\s+(\d+) kB", status):
                        peaks_mb[pid] = int(peak[1]) * 1024 / 1e6
        os.close(ended)
        wall_s = time.perf_counter() - start_s
        if process.wait():
            raise RuntimeError(f"tracking {folder} exited with {process.returncode}")
    return Run(wall_s, peaks_mb.pop(process.pid), max(peaks_mb.values()))


def photo_run(context: Context, photos: Sequence[Path], count: int, repeats: int) -> Run:
    table = context.work / "timed.csv"
    with linked(context, photos, count) as folder:
        runs = [watch(folder, table) for _ in range(1 if context.quick else repeats)]
    if len(timing.count_faces(table)) != count:
        raise RuntimeError(f"sellion did not write {count} photos")
    median = Run(*map(statistics.median, zip(*runs, strict=True)))
    context.log(f"  {count} photos: {median}")
    return median


def photo_figures(context: Context) -> list[Figure]:
    lfw = sorted(context.data.glob("lfw/*/*.jpg"))[:DISTINCT_PHOTOS]
    photos = sorted(footage.gather_photos(context, "linked", lfw).iterdir())
    count = MANY_PHOTOS // (25 if context.quick else 1)
    start = photo_run(context, photos, START_PHOTOS, 5)
    few = photo_run(context, photos, START_PHOTOS + FEW_PHOTOS, 5)
    many = photo_run(context, photos, START_PHOTOS + count, 1)
    few_ms = 1000 * (few.wall_s - start.wall_s) / FEW_PHOTOS
    many_ms = 1000 * (many.wall_s - start.wall_s) / count
    flat = at_most(FLAT_MB)
    return [
        Figure(f"Each of {count:,} photos, on two workers", many_ms, None, " ms"),
        Figure(f"… against each of {FEW_PHOTOS:,}", many_ms / few_ms, None, "×", at_most(1.1)),
        Figure("… more memory, main process", many.parent_mb - few.parent_mb, None, " MB", flat),
        Figure("… more memory, a worker", many.worker_mb - few.worker_mb, None, " MB", flat),
        Figure("… a worker's peak", many.worker_mb, None, " MB"),
    ]


def run(context: Context) -> list[Figure]:
    return [*clip_figures(context), full_hd_figure(context), *photo_figures(context)]
