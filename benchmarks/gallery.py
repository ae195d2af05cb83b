"""Names along tracks, what a gallery costs `track`, and a gallery of 100,000 templates."""

import functools
import itertools
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sellion
from benchmarks import footage, rendered, scenes, timing
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.processes import run_command
from sellion.evaluate import lfw, london, pointing
from sellion.identity.coverings import is_covered
from sellion.identity.recognisers import Recogniser, load_recogniser
from sellion.tracking import Face, Frame
from sellion.tracking.naming import Namer

LARGE_GALLERY, WIDEST_TEMPLATE = 100_000, 512
POINTING_STEP_S = 0.4
LONG_TRACK_S = 600

Clip = list[Frame]


class Remembering:
    """A recogniser that makes each template once, as the same faces meet many galleries."""

    def __init__(self, spec: str) -> None:
        self._recogniser = load_recogniser(spec)
        self.template = functools.cache(self._recogniser.template)

    def __getattr__(self, name: str) -> object:
        return getattr(self._recogniser, name)


class Footage(NamedTuple):
    web: dict[str, Face]
    """One LFW photo of each person, but not of those in the clips."""
    clips: list[Clip]
    studio: dict[str, Face]
    """The smiling portrait of each London person whom nothing is fitted on."""
    heads: dict[str, Clip]
    """Their heads, rendered from their other portraits, turning to 60 degrees."""
    frontal: dict[tuple[str, int], Face]
    """By Pointing'04 person and series."""
    sweeps: dict[tuple[str, int], Clip]


def dlib_weights() -> str:
    name = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"
    return str(footage.packaged_file("face-recognition-models", name))


def gallery_of(path: Path, recogniser: Recogniser, people: dict[str, Face]) -> sellion.Gallery:
    path.unlink(missing_ok=True)
    kind = type("Gallery", (sellion.Gallery,), {"recogniser": recogniser})
    gallery = kind(path, recogniser.spec)
    for name, face in people.items():
        if not is_covered(face):  # as `sellion enroll` goes on past one that it refuses
            gallery.enroll(name, face)
    return gallery


def sweep(photos: Sequence[Path]) -> Clip:
    """A series as a track: row by row, there and back, starting from a corner."""

    def order(photo: Path) -> tuple[int, int]:
        _, tilt_deg, pan_deg = pointing.shot(photo)
        return tilt_deg, pan_deg * (-1) ** (tilt_deg // 15)

    faces = [face for photo in sorted(photos, key=order) for face in sellion.analyze(photo)[:1]]
    return [Frame(i, i * POINTING_STEP_S, (face,), face.camera) for i, face in enumerate(faces)]


def gather(context: Context) -> Footage:
    videos = sorted((context.data / "video").iterdir())
    in_clips = " ".join(video.stem.lower() for video in videos)
    folders = [f for f in sorted((context.data / "lfw").iterdir()) if f.is_dir()]
    folders = [f for f in folders if f.name.lower() not in in_clips][
        : 100 if context.quick else 1000
    ]
    web = {f.name: face for f in folders if (face := lfw.subject(min(f.glob("*.jpg"))))}
    people = london.people(context.data / "london", held_out=True)
    studio = {p.name: sellion.analyze(p / "smiling_front.jpg")[0] for p in people}
    heads = {
        people[head].name: list(sellion.track(rendered.clip(context, head), camera=rendered.LENS))
        for head in range(2 if context.quick else rendered.HEADS)
    }
    series: dict[tuple[str, int], list[Path]] = {}
    frontal = {}
    for photo in sorted((context.data / "pointing04").rglob("*.jpg")):
        if (shot := pointing.shot(photo)) and shot.turn_deg <= pointing.MAX_TURN_DEG:
            series.setdefault((photo.parent.name, shot.series), []).append(photo)
            if shot.turn_deg == 0:
                frontal[photo.parent.name, shot.series] = sellion.analyze(photo)[0]
    clips = [clip for video in videos if tracks_in(clip := list(sellion.track(video)))]
    sweeps = {key: sweep(photos) for key, photos in series.items()}
    return Footage(web, clips, studio, heads, frontal, sweeps)


def tracks_in(clip: Clip) -> int:
    return len({face.id for frame in clip for face in frame.faces})


def along(clip: Clip, gallery: sellion.Gallery, far: float = 0.001) -> list[Face]:
    namer = Namer(gallery, far)
    return [face for frame in clip for face in namer.name_frame(frame.faces, frame.time_s)]


def alone(clip: Clip, gallery: sellion.Gallery, far: float = 0.001) -> list[Face]:
    return [face for frame in clip for face in gallery.identify(frame.faces, far)]


def lengthened(clip: Clip, duration_s: float) -> Clip:
    step_s = (clip[-1].time_s - clip[0].time_s) / (len(clip) - 1)
    frames = itertools.islice(footage.there_and_back(clip), round(duration_s / step_s))
    return [replace(frame, time_s=i * step_s) for i, frame in enumerate(frames)]


def stranger_trials(seen: Footage) -> Iterator[tuple[str, dict[str, Face], list[Clip]]]:
    """A kind of trial, who is enrolled, and clips in which none of them appears."""
    web = list(seen.web.items())
    for size, count in (1, 30), (10, 30), (100, 10), (len(web), 1):
        for start in range(0, len(web), size)[:count]:
            yield "real clips against web photos", dict(web[start : start + size]), seen.clips
    kind = "the same room and camera as the gallery"
    for key, face in seen.frontal.items():
        yield kind, {key[0]: face}, [clip for k, clip in seen.sweeps.items() if k[0] != key[0]]
    for key, clip in seen.sweeps.items():
        yield kind, {k[0]: f for k, f in seen.frontal.items() if k[0] != key[0]}, [clip]
    for name, face in seen.studio.items():
        yield kind, {name: face}, [clip for other, clip in seen.heads.items() if other != name]
    for start in range(0, len(web), 100)[:3]:
        clips = [lengthened(clip, LONG_TRACK_S) for clip in seen.sweeps.values()]
        yield "ten minutes each, against 100 web photos", dict(web[start : start + 100]), clips


def strangers(context: Context, seen: Footage, recogniser: Recogniser, path: Path) -> list[Figure]:
    counts: dict[str, np.ndarray] = {}
    for kind, people, clips in stranger_trials(seen):
        with gallery_of(path, recogniser, people) as gallery:
            for clip in clips:
                named = {face.id for face in along(clip, gallery) if face.name}
                counts[kind] = counts.get(kind, 0) + np.array([len(named), tracks_in(clip)])
    context.log(
        f"  strangers' tracks named, of all: { ({k: v.tolist() for k, v in counts.items()}) }"
    )
    return [
        Figure(
            f"strangers named, of {tracks:,} tracks: {kind}",
            100 * named / tracks,
            None,
            "%",
            at_most(0.3),
        )
        for kind, (named, tracks) in counts.items()
    ]


def cuts(seen: Footage, recogniser: Recogniser, path: Path) -> Figure:
    """The worst case: one id, framing and room, and a stranger in place of the named person."""
    sets = [seen.studio, *({n: f for (n, s), f in seen.frontal.items() if s == i} for i in (1, 2))]
    passed = []
    for people in sets:
        for name, face in people.items():
            with gallery_of(path, recogniser, {name: face}) as gallery:
                for stranger in (other for other in people.values() if other is not face):
                    shown = [face, stranger]
                    clip = [Frame(i, i / 25, (shown[i // 10],), face.camera) for i in range(20)]
                    passed.append(any(f.name for f in along(clip, gallery)[10:]))
    name = f"names passed to a stranger, of {len(passed)} cuts that the tracker misses"
    return Figure(name, 100 * statistics.mean(passed), None, "%", at_most(0.3))


def known(seen: Footage, recogniser: Recogniser, path: Path) -> list[Figure]:
    """The peer here is the same faces, each named as a photo."""
    sets = {
        "Pointing'04, one frontal photo and then the other series": [
            (
                {name: face for (name, s), face in seen.frontal.items() if s == series},
                {name: clip for (name, s), clip in seen.sweeps.items() if s != series},
            )
            for series in (1, 2)
        ],
        "rendered heads against one smiling photo": [(seen.studio, seen.heads)],
    }
    figures = []
    for (title, trials), far in itertools.product(sets.items(), (0.001, 1)):
        right = {along: [], alone: []}
        for people, clips in trials:
            with gallery_of(path, recogniser, people) as gallery:
                for (name, clip), way in itertools.product(clips.items(), right):
                    right[way] += [face.name == name for face in way(clip, gallery, far)]
        shares = (100 * statistics.mean(hits) for hits in right.values())
        name = f"frames named rightly at `--far {far}`, as a track and singly: {title}"
        figures.append(Figure(name, *shares, "%", at_least(1, times_peer=True)))
    return figures


def speed(context: Context, seen: Footage, galleries: dict[str, Recogniser]) -> list[Figure]:
    """A hundred people are enrolled. The webcam shows one of them, the television a stranger."""
    figures = []
    for scene in scenes.WEBCAM, scenes.TELEVISION:
        frame_count = 600 if context.quick else 3000
        short, long = (scenes.clip(context, scene, count) for count in (30, frame_count))
        people = dict(itertools.islice(seen.web.items(), 100))
        if scene is scenes.WEBCAM:
            people["webcam"] = next(f for frame in sellion.track(short) for f in frame.faces)
        jobs = [timing.our_job()]
        for label, recogniser in galleries.items():
            gallery_of(context.work / f"{label}.sellion", recogniser, people).close()
            jobs.append(timing.our_job("--gallery", context.work / f"{label}.sellion"))
        run_command(jobs[-1](short, context.work / "timed.csv"))  # Compiles whatever is not cached.
        workload = timing.Workload(short, long, frame_count - 30)
        contestants = (functools.partial(timing.run_job, context, job, workload) for job in jobs)
        plain, *runs = timing.in_turns(context, contestants)
        figures += [
            Figure(
                f"{label}: `track --gallery` beside plain `track`, {scene.name}",
                run.frames_per_s,
                plain.frames_per_s,
                "/s",
                at_least(0.8, times_peer=True),
            )
            for label, run in zip(galleries, runs, strict=True)
        ]
    return figures


def large(context: Context, face: Face, folder: Path) -> list[Figure]:
    """Each made-up person has a real crop, and a random template as wide as any recogniser's."""
    path, count = folder / "large.sellion", LARGE_GALLERY // (10 if context.quick else 1)
    with sellion.Gallery(path) as gallery:
        gallery.enroll("first", face)
    random = np.random.default_rng(0)
    with closing(sqlite3.connect(path)) as db, db:
        ids = [(i,) for i in range(2, count + 1)]
        db.executemany("INSERT INTO people VALUES (?1, 'person ' || ?1)", ids)
        db.executemany(
            "INSERT INTO faces SELECT ?1, ?1, placement, jpeg FROM faces WHERE id = 1", ids
        )
        db.executemany(
            "REPLACE INTO templates SELECT ?, space, ?, label FROM templates WHERE face = 1",
            ((i, random.bytes(WIDEST_TEMPLATE)) for i in range(1, count + 1)),
        )
    opening_s, search_ms = [], []
    for _ in range(3):
        start_s = time.perf_counter()
        with sellion.Gallery(path) as gallery:
            gallery.roster(face.head_model)
            opening_s.append(time.perf_counter() - start_s)
            for probe in random.standard_normal((10, WIDEST_TEMPLATE), np.float32):
                start_s = time.perf_counter()
                index = gallery.roster(face.head_model).index
                index.best(index.scores(probe))
                search_ms.append(1000 * (time.perf_counter() - start_s))
    name = f"{len(index):,} templates of {WIDEST_TEMPLATE} numbers"
    return [
        Figure(f"{name}: opening", statistics.median(opening_s), None, " s", at_most(1)),
        Figure(f"{name}: a search", statistics.median(search_ms), None, " ms", at_most(10)),
    ]


def run(context: Context) -> list[Figure]:
    seen = gather(context)
    recognisers = {"Embedded": Remembering("embedded"), "dlib": Remembering(dlib_weights())}
    figures = []
    with tempfile.TemporaryDirectory(dir=context.work) as folder:
        path = Path(folder, "trial.sellion")
        for label, recogniser in recognisers.items():
            rows = strangers(context, seen, recogniser, path) + known(seen, recogniser, path)
            rows.append(cuts(seen, recogniser, path))
            figures += [replace(row, name=f"{label}: {row.name}") for row in rows]
        figures += large(context, next(iter(seen.web.values())), Path(folder))
    return figures + speed(context, seen, recognisers)
