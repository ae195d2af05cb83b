"""Photos a second on one core, from a folder of JPEG files to CSV."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import footage, peer, timing
from benchmarks.context import Context
from benchmarks.figures import Figure, Target, at_least
from benchmarks.processes import run_command
from benchmarks.timing import Workload

SHORT_COUNT = 4
SMALL_COUNT, LARGE_COUNT = 800, 40
LARGE_PX = (3000, 4000)


def enlarge(context: Context, photo: Path) -> Path:
    """A 12 MP photo with grain, which gives its file the size and decoding cost of a phone's."""

    def make(path: Path) -> None:
        rgb = footage.cover(footage.read_photo(photo), LARGE_PX)
        grain = 3 * np.random.default_rng(0).standard_normal((*rgb.shape[:2], 1), np.float32)
        Image.fromarray((rgb + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)

    return context.cached(f"large-{photo.name}", [photo, LARGE_PX], make)


def compare(context: Context, name: str, photos: list[Path], target: Target | None) -> list[Figure]:
    context.log(name)
    short, long = (
        footage.gather_photos(context, "timed", p) for p in (photos[:SHORT_COUNT], photos)
    )
    workload = Workload(short, long, len(photos) - SHORT_COUNT)
    jobs = (
        timing.our_job(),
        lambda source, table: peer.command(context, "track", source, "-o", table),
    )
    for job in jobs:  # Compiles whatever is not cached, and reads the files into the disk cache.
        run_command(job(long, context.work / "timed.csv"))
    runs = timing.in_turns(context, (partial(timing.run_job, context, j, workload) for j in jobs))
    return [
        Figure(f"Photos to CSV, {name}", *(run.frames_per_s for run in runs), "/s", target),
        Figure("… photos with a face", *map(timing.found_percent, runs), "%"),
    ]


def run(context: Context) -> list[Figure]:
    divisor = 4 if context.quick else 1
    aflw = sorted(context.data.glob("aflw2000/*.jpg"))[: SMALL_COUNT // divisor]
    lfw = sorted(context.data.glob("lfw/*/*.jpg"))[: SMALL_COUNT // divisor]
    large = [enlarge(context, photo) for photo in lfw[: LARGE_COUNT // divisor]]
    as_fast = at_least(1, times_peer=True)
    return [
        *compare(context, "AFLW2000 (450×450)", aflw, as_fast),
        *compare(context, "LFW (250×250)", lfw, as_fast),
        *compare(context, "12 MP", large, None),
    ]
