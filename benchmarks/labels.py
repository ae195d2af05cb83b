"""Soft labels on LFW and along tracks, expressions on GENKI, and the time to build a model."""

import math
import subprocess
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

import sellion
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from sellion.evaluate.expression import evaluate_expression
from sellion.evaluate.labels import evaluate_labels
from sellion.labels import Label
from sellion.media import open_media

QUICK_PEOPLE = 60
# Clips in which one person is seen throughout.
CLIPS = "[0-9]*.avi", "default.wmv", "single_face.mp4"


def run(context: Context) -> list[Figure]:
    return [*on_lfw(context), *along_tracks(context), *on_genki(context), build_time(context)]


def on_lfw(context: Context) -> list[Figure]:
    folder = context.data / "lfw"
    if context.quick:
        folder = context.cached("lfw", [QUICK_PEOPLE], lambda path: _link_some(folder, path))
    found = evaluate_labels(folder).figures
    radii, plain = found["penetration"], found["penetration_by_plain_distance"]
    hits = found["hits_at_shipped_threshold"]
    return [
        Figure("LFW: photos labelled", 100 * found["labelled"], unit="%", target=at_least(97)),
        Figure("LFW: penetration at 99% hits", radii["at_99"], target=at_most(0.75)),
        Figure("LFW: penetration at 95% hits", radii["at_95"], target=at_most(0.55)),
        Figure("LFW: penetration at 99% hits, plain distance", plain["at_99"]),
        Figure("LFW: penetration at 95% hits, plain distance", plain["at_95"]),
        Figure("LFW: hits at the shipped threshold for 99%", 100 * hits["at_99"], unit="%"),
        Figure("LFW: stability", found["stability"], target=at_least(0.88)),
        Figure("LFW: stability of random labels", found["random_stability"]),
        Figure("LFW: discriminability", found["discriminability"], target=at_least(0.9)),
    ]


def along_tracks(context: Context) -> list[Figure]:
    """Each half of a clip is tracked on its own, so the second knows nothing of the first."""
    clips = [clip for pattern in CLIPS for clip in sorted((context.data / "video").glob(pattern))]
    apart = []
    for clip in clips[:2] if context.quick else clips:
        first, second = _labels_of_halves(clip)
        apart.append(math.dist(first.position, second.position))
        context.log(f"{clip.name}: {apart[-1]:.2f} cells, radius {second.radius:.1f}")
    name = "Labels of a clip's two halves"
    return [
        Figure(f"{name}: median", float(np.median(apart)), unit=" cells", target=at_most(1)),
        Figure(f"{name}: mean", float(np.mean(apart)), unit=" cells", target=at_most(1)),
        Figure(f"{name}: worst", max(apart), unit=" cells"),
    ]


def on_genki(context: Context) -> list[Figure]:
    found = evaluate_expression(context.data / "genki").figures
    ours, paper = (100 * found[key]["accuracy"] for key in ("from_actions", "by_cell"))
    return [
        Figure("GENKI: neutral or happy", ours, unit="%", target=at_least(90)),
        Figure("GENKI: by cell, as in the paper", paper, unit="%"),
    ]


def build_time(context: Context) -> Figure:
    command = [sys.executable, "-m", "sellion", "build", "-q", "-o", context.work / "built.npz"]
    started_s = time.monotonic()
    subprocess.run(command, check=True)
    return Figure("sellion build", time.monotonic() - started_s, unit=" s", target=at_most(120))


def _labels_of_halves(clip: Path) -> list[Label]:
    """For each half, the last label of its longest track."""
    with open_media(str(clip)) as video:
        half = sum(1 for _ in video.read()) // 2
    labels = []
    with open_media(str(clip)) as video:
        frames = video.read()
        for _ in range(2):
            tracker = sellion.Tracker(max_faces=1)
            seen = [
                (f.id, f.label) for at in islice(frames, half) for f in tracker.update(*at).faces
            ]
            longest = Counter(face_id for face_id, _ in seen).most_common(1)[0][0]
            labels.append(dict(seen)[longest])
    return labels


def _link_some(lfw: Path, folder: Path) -> None:
    folder.mkdir()
    for person in sorted(path for path in lfw.iterdir() if path.is_dir())[:QUICK_PEOPLE]:
        (folder / person.name).symlink_to(person.resolve())
