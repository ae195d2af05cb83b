"""Tracking against the truth, on rendered heads that turn, nod, talk and blink.

The shapes are fresh draws of the whole synthesis, each with its own size. The skin comes from
London people whom nothing is fitted on.
"""

import functools
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import sellion
from benchmarks import footage, peer, sightings
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.sightings import Sighting
from sellion.appearance import FaceSampler
from sellion.evaluate import london
from sellion.evaluate.aflw import head_frame_offset
from sellion.evaluate.rendering import render_head
from sellion.fitting import Estimate, HeadFitter
from sellion.geometry import HeadPose, Lens
from sellion.geometry.arrays import Floats, Pixels
from sellion.head import ACTION_NAMES, HeadModel
from sellion.head.model import MODEL_PATH
from sellion.head.survey import read_survey
from sellion.head.synthesis import synthesise
from sellion.imaging import Picture
from sellion.tracking.finder import FaceFinder
from sellion.tracking.follower import Follower, View

HEADS, FRAMES_PER_S, LOOP_FRAMES, LONG_FRAMES = 8, 30, 300, 5100
LENS = Lens(focal_px=700)
CAMERA = LENS.for_size(*footage.VGA_PX)
NOISE_LEVELS, LIGHT = 2, (0.15, -0.15, 0.0)


def true_pose(head: int, frame: int, is_still: bool = False) -> HeadPose:
    """A closed path, which starts facing the camera and has a quick nod in it."""
    turn = 0 if is_still else 2 * np.pi * frame / LOOP_FRAMES
    side = (-1) ** head
    nod_deg = 12 * np.exp(-(((frame % LOOP_FRAMES - 148) / 3) ** 2)) * (not is_still)
    yaw_deg, pitch_deg = 60 * side * np.sin(2 * turn), 15 * np.sin(3 * turn) - nod_deg
    position_mm = (70 * np.sin(turn), 25 * np.sin(4 * turn) - 30, 650 + 120 * side * np.sin(turn))
    return HeadPose.from_angles(yaw_deg, pitch_deg, 8 * np.sin(5 * turn), position_mm, "yaw-first")


def true_actions(frame: int) -> Floats:
    frame %= LOOP_FRAMES
    syllables = np.sin(np.pi * frame / 7.5) ** 2 * np.sin(2 * np.pi * frame / LOOP_FRAMES) ** 2
    blink = np.exp(-(((frame % 75 - 70) / 2) ** 2))
    actions = {
        "jaw_drop": 0.2 * syllables,
        "smile": 0.6 * np.sin(np.pi * frame / LOOP_FRAMES) ** 8,
        "blink_left": blink,
        "blink_right": blink,
    }
    return np.array([actions.get(name, 0) for name in ACTION_NAMES])


@functools.cache
def shapes_mm() -> Floats:
    return synthesise(read_survey(), count=200, seed=2027).vertices_mm(slice(HEADS))


def frames(context: Context, head: int, is_still: bool) -> Iterator[Pixels]:
    model = HeadModel.default()
    person = london.people(context.data / "london", held_out=True)[head]
    portraits = [footage.read_photo(person / f"neutral_{view}.jpg") for view in london.VIEWS]
    photos = london.TexturedHead.fit(FaceFinder(HeadFitter(model)), portraits).photos
    room = footage.packaged_file("scikit-image", "skimage/data/coffee.png")
    background = footage.cover(footage.read_photo(room), footage.VGA_PX)

    def render(frame: int) -> Pixels:
        vertices_mm = shapes_mm()[head] + np.tensordot(true_actions(frame), model.action_mm, 1)
        pose = true_pose(head, frame, is_still)
        return render_head(background, CAMERA, pose, vertices_mm, model.triangles, photos, LIGHT)

    random = np.random.default_rng(head)
    noise = NOISE_LEVELS * random.standard_normal((2 * CAMERA.height_px, CAMERA.width_px, 3))
    noise = noise.round().astype(np.int16)
    for rgb in itertools.cycle(map(render, range(LOOP_FRAMES))):
        top = random.integers(CAMERA.height_px)
        yield (rgb + noise[top : top + CAMERA.height_px]).clip(0, 255).astype(np.uint8)


def clip(context: Context, head: int, count: int = LOOP_FRAMES, is_still: bool = False) -> Path:
    path = [(*true_pose(head, i).as_angles(), *true_actions(i)) for i in range(LOOP_FRAMES)]
    return footage.make_clip(
        context,
        f"rendered-{head}-{count}{'-still' * is_still}",
        [MODEL_PATH, path, NOISE_LEVELS, LIGHT],
        lambda: itertools.islice(frames(context, head, is_still), count),
        FRAMES_PER_S,
        3000,
    )


def tracked(path: Path) -> list[Sighting]:
    results = enumerate(sellion.track(path, camera=LENS))
    return [sightings.of_face(face, i) for i, frame in results for face in frame.faces]


def rotations(head: int, seen: list[Sighting], is_peer: bool) -> tuple[Rotation, Rotation]:
    """Measured and true. The peer, being orthographic, is given the true line of sight."""
    truth = [true_pose(head, s.frame) for s in seen]
    measured = sightings.rotations(s.camera_from_head for s in seen)
    if is_peer:
        sight = [Rotation.align_vectors([p.position_mm], [[0, 0, 1]])[0] for p in truth]
        measured = Rotation.concatenate(sight) * measured
    return measured, sightings.rotations(p.camera_from_head for p in truth)


def score(runs: dict[int, list[Sighting]], is_peer: bool) -> list[float]:
    """Share found, geodesic error, and how three-frame changes of angle follow the truth."""
    pairs = [rotations(head, seen, is_peer) for head, seen in runs.items()]
    measured, truth = (Rotation.concatenate(side) for side in zip(*pairs, strict=True))
    if is_peer:  # its head frame is its own; ours must be right as it is
        measured = measured * head_frame_offset(measured, truth)
    frame = np.array([s.frame for seen in runs.values() for s in seen])
    angles = np.stack([r.as_euler("YXZ")[:, :2] for r in (measured, truth)], axis=-1)
    changes = (angles[3:] - angles[:-3])[frame[3:] - frame[:-3] == 3]
    return [
        100 * len(frame) / (len(runs) * LOOP_FRAMES),
        np.degrees((measured.inv() * truth).magnitude()).mean(),
        *(np.corrcoef(changes[:, axis].T)[0, 1] for axis in (0, 1)),
    ]


def spread_deg(seen: list[Sighting]) -> float:
    measured = sightings.rotations(s.camera_from_head for s in seen)
    return np.degrees((measured * measured.mean().inv()).magnitude()).mean()


def appearance_alone(path: Path, head: int, size_px: tuple[int, int]) -> tuple[float, Floats]:
    """The median ms for a frame, and each frame's error, after one fit at the true pose."""
    model = HeadModel.default()
    views = (View(Picture.from_array(rgb), CAMERA, 0) for rgb in footage.read_frames(path))
    first = next(views)
    fit = next(FaceFinder(HeadFitter(model)).search(first.picture, CAMERA, 192, None, [])).fit
    start = Estimate(np.eye(3), *fit.estimate[1:])
    follower = Follower(FaceSampler(model, size_px), first, start, fit.person.shape)
    times_s, errors_deg = [], []
    for frame, view in enumerate(views, 1):
        start_s = time.perf_counter()
        follower.follow(view)
        follower.learn(verified=False)
        times_s.append(time.perf_counter() - start_s)
        errors_deg.append(follower.estimate.as_pose().angle_to_deg(true_pose(head, frame)))
    return 1000 * np.median(times_s), np.array(errors_deg)


def run(context: Context) -> list[Figure]:
    clips = {head: clip(context, head) for head in range(2 if context.quick else HEADS)}
    ours = {head: tracked(path) for head, path in clips.items()}
    theirs = {head: peer.sightings(context, path) for head, path in clips.items()}
    rows = [
        ("frames with the head", "%", at_least(99)),
        ("rotation error", "°", at_most(3)),
        ("correlation of yaw changes with the truth", "", None),
        ("correlation of pitch changes with the truth", "", None),
    ]
    scores = zip(rows, score(ours, is_peer=False), score(theirs, is_peer=True), strict=True)
    figures = [
        Figure(f"Rendered: {name}", a, b, unit, target) for (name, unit, target), a, b in scores
    ]
    depths = [s.depth / true_pose(h, s.frame).position_mm[2] for h in ours for s in ours[h]]
    distance_percent = 100 * np.abs(np.subtract(depths, 1)).mean()
    figures.append(Figure("Rendered: distance error", distance_percent, None, "%", at_most(6)))

    still = [clip(context, head, is_still=True) for head in list(clips)[:4]]
    sides = [tracked(path) for path in still], [peer.sightings(context, path) for path in still]
    spreads_deg = (np.mean([spread_deg(seen) for seen in side]) for side in sides)
    name = "Rendered: a still head that talks, smiles and blinks moves by"
    figures.append(Figure(name, *spreads_deg, "°", at_most(0.5, times_peer=True)))

    long = tracked(clip(context, 0, 3 * LOOP_FRAMES if context.quick else LONG_FRAMES))
    measured, truth = rotations(0, long, is_peer=False)
    errors_deg = np.degrees((measured.inv() * truth).magnitude())
    drift_deg = errors_deg[-LOOP_FRAMES:].mean() - errors_deg[:LOOP_FRAMES].mean()
    name = f"Rendered: growth of the error over {len(long):,} frames"
    figures.append(Figure(name, drift_deg, None, "°", at_most(0.5)))

    for size_px in (40, 42), (80, 84):
        alone = [appearance_alone(path, head, size_px) for head, path in clips.items()]
        times_ms, errors_deg = (np.array(column) for column in zip(*alone, strict=True))
        name = f"Appearance tracker alone, {size_px[0]}×{size_px[1]}"
        figures += [
            Figure(f"{name}: a frame (the paper: 40 ms at 80×84)", times_ms.mean(), None, " ms"),
            Figure(f"{name}: error, turning to 45°", errors_deg[:, :20].mean(), None, "°"),
            Figure(f"{name}: median error, 10 s to ±60°", np.median(errors_deg), None, "°"),
        ]
    return figures
