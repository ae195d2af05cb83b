"""Frames a second on one core: from video to CSV, and on frames in memory."""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks import peer, scenes, timing
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least
from benchmarks.processes import Command, one_core, run_command, time_command_s
from benchmarks.scenes import Scene
from benchmarks.timing import Job, Run, Workload

SHORT_FRAMES = 30
IN_MEMORY_FRAMES = 900
ONE_FACE, DEFAULTS = ("--max-faces", 1), ()
# For each scene: its length, and how many times the peer's rate each set of options must reach.
TO_CSV = {
    scenes.WEBCAM: (3000, {ONE_FACE: 2.5, DEFAULTS: 1.5}),
    scenes.TELEVISION: (3000, {ONE_FACE: 2.5, DEFAULTS: 1.5}),
    scenes.FULL_HD: (900, {DEFAULTS: 1.5}),
    scenes.FOUR_FACES: (1200, {DEFAULTS: 1.5}),
}
IN_MEMORY = {ONE_FACE: 5, DEFAULTS: None}


def peer_job(context: Context, scene: Scene, clip: Path) -> Job:
    """The peer, told how many faces there are, on whichever decoder is fastest for this clip."""

    def job(decoder: str, source: Path, table: Path) -> Command:
        options = "-o", table, "--max-faces", len(scene.shots), "--decoder", decoder
        return peer.command(context, "track", source, *options)

    def best_s(decoder: str) -> float:
        command = job(decoder, clip, context.work / "timed.csv")
        return min(time_command_s(command) for _ in range(1 if context.quick else 2))

    with one_core():
        times_s = {decoder: round(best_s(decoder), 2) for decoder in peer.DECODERS}
    context.log(f"  the peer's seconds by decoder: {times_s}")
    return partial(job, min(times_s, key=times_s.get))


def run_updates(command: Command) -> Run:
    return Run(**json.loads(run_command(command).stdout))


def compare(name: str, scene: Scene, targets: dict, runs: list[Run]) -> list[Figure]:
    """The last run is the peer's. A rate means nothing unless the faces were found."""
    *ours, theirs = runs
    figures = [
        Figure(
            f"{name}, {scene.name}, {'`--max-faces 1`' if options else 'default options'}",
            our.frames_per_s,
            theirs.frames_per_s,
            "/s",
            times and at_least(times, times_peer=True),
        )
        for (options, times), our in zip(targets.items(), ours, strict=True)
    ]
    *our_found, their_found = (timing.found_percent(run, len(scene.shots)) for run in runs)
    if their_found < 97:
        raise RuntimeError(f"the peer found {their_found:.0f}% of {scene.name}: no fair contest")
    return [*figures, Figure("… faces found", min(our_found), their_found, "%", at_least(97))]


def to_csv(context: Context, scene: Scene) -> list[Figure]:
    context.log(f"{scene.name} to CSV")
    frame_count, targets = TO_CSV[scene]
    frame_count //= 5 if context.quick else 1
    short, long = (scenes.clip(context, scene, count) for count in (SHORT_FRAMES, frame_count))
    workload = Workload(short, long, frame_count - SHORT_FRAMES)
    jobs = [timing.our_job(*options) for options in targets]
    run_command(jobs[-1](long, context.work / "timed.csv"))  # Compiles whatever is not cached.
    jobs.append(peer_job(context, scene, long))
    runs = timing.in_turns(context, (partial(timing.run_job, context, j, workload) for j in jobs))
    return compare("H.264 to CSV", scene, targets, runs)


def in_memory(context: Context, scene: Scene) -> list[Figure]:
    context.log(f"{scene.name} in memory")
    clip = scenes.clip(context, scene, IN_MEMORY_FRAMES // (5 if context.quick else 1))
    commands = [[sys.executable, "-m", "benchmarks.updates", clip, *o] for o in IN_MEMORY]
    run_command(commands[-1])  # Compiles whatever is not cached.
    commands.append(peer.command(context, "update", clip))
    runs = timing.in_turns(context, (partial(run_updates, command) for command in commands))
    return compare("`Tracker.update`", scene, IN_MEMORY, runs)


def run(context: Context) -> list[Figure]:
    groups = [to_csv(context, scene) for scene in TO_CSV]
    groups += [in_memory(context, scene) for scene in (scenes.WEBCAM, scenes.TELEVISION)]
    return [figure for group in groups for figure in group]
