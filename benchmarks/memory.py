"""Resident memory over a very long video, in which tracks keep starting and ending."""

import itertools
import re
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from benchmarks import footage, peer, scenes, timing
from benchmarks.context import Context
from benchmarks.figures import Figure, at_most
from benchmarks.processes import Command, run_command, started
from sellion.geometry.arrays import Pixels

SCENES = (scenes.WEBCAM, scenes.TELEVISION, scenes.FOUR_FACES)
FRAMES_PER_SCENE, BLACK_FRAMES = 300, 100
ROUND_FRAMES = len(SCENES) * FRAMES_PER_SCENE + BLACK_FRAMES
FRAME_COUNT = 100_000
FRAMES_PER_S, KILOBITS_PER_S = 25, 400
FLAT_MB = 10


def one_round(context: Context) -> Iterator[Pixels]:
    for scene in SCENES:
        yield from itertools.islice(scenes.frames(context, scene), FRAMES_PER_SCENE)
    yield from itertools.repeat(np.zeros((*footage.VGA_PX[::-1], 3), np.uint8), BLACK_FRAMES)


def repeat_packets(clip: Path, rounds: int, path: Path) -> None:
    """Write the clip many times over, without encoding it again."""
    with av.open(str(path), "w") as output:
        for index in range(rounds):
            with av.open(str(clip)) as source:
                video = source.streams.video[0]
                if index == 0:
                    stream = output.add_stream_from_template(video)
                shift = round(index * ROUND_FRAMES / FRAMES_PER_S / video.time_base)
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)


def watch_mb(command: Command) -> tuple[float, float]:
    """The peak, and the growth from the second tenth of the run to the last."""
    samples_kib = []
    with started(command) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            # A process that has just ended shows neither field.
            if fields := re.findall(r"Vm(?:HWM|RSS):\s+(\d+) kB", status):
                samples_kib.append([int(field) for field in fields])
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"{command} exited with {process.returncode}")
    peaks_mb, resident_mb = np.transpose(samples_kib) * 1024 / 1e6
    tenths_mb = [np.median(tenth) for tenth in np.array_split(resident_mb, 10)]
    return peaks_mb.max(), tenths_mb[-1] - tenths_mb[1]


def run(context: Context) -> list[Figure]:
    frame_count = FRAME_COUNT // (20 if context.quick else 1)
    recipe = [SCENES, FRAMES_PER_SCENE, BLACK_FRAMES]
    short = footage.make_clip(
        context, "round", recipe, lambda: one_round(context), FRAMES_PER_S, KILOBITS_PER_S
    )
    long = context.cached(
        f"rounds-{frame_count}.mp4",
        [short],
        lambda path: repeat_packets(short, frame_count // ROUND_FRAMES, path),
    )
    table, job = context.work / "timed.csv", timing.our_job()
    run_command(job(short, table))  # The one-time compile is not part of the figure.
    ours = watch_mb(job(long, table))
    if (done := len(timing.count_faces(table))) != frame_count:
        raise RuntimeError(f"sellion wrote {done} frames of {frame_count}")
    peaks_mb, growths_mb = zip(
        ours, watch_mb(peer.command(context, "track", long, "-o", table)), strict=True
    )
    return [
        Figure(f"Memory over {frame_count:,} frames: peak", *peaks_mb, " MB", at_most(400)),
        Figure("… growth, second tenth to last", *growths_mb, " MB", at_most(FLAT_MB)),
    ]
