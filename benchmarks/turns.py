"""A head that turns to full profile on each side and back: one id, and its name throughout.

Rendered: London people whom nothing is fitted on turn 0°, 90°, 0°, -90°, 0° in eight seconds, with
a slight nod, and rest in each profile. The gallery holds another photo of every such person.
Real: each level sweep of Pointing'04, whose photos are 15° apart, with each morphed into the
next. It stands in for a video, and its gallery holds the other series' frontal photos.
Its sitters were asked for 90°, but most turned their eyes for the last 30° or so.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import sellion
from benchmarks import footage, peer
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least
from benchmarks.rendered import CAMERA, FRAMES_PER_S, LENS, LIGHT
from sellion.evaluate import london, pointing
from sellion.evaluate.rendering import render_head
from sellion.fitting import HeadFitter
from sellion.geometry import HeadPose
from sellion.geometry.arrays import Pixels
from sellion.head import HeadModel
from sellion.head.model import MODEL_PATH
from sellion.tracking.finder import FaceFinder

HEADS, FRAMES = 10, 240
PANS_DEG = [*range(0, 90, 15), 90, *range(90, -90, -15), -90, *range(-90, 1, 15), 0]
MORPH_FRAMES = 8
YAW_BANDS_DEG = (0, 30), (30, 60), (60, 91)


def true_pose(frame: int) -> HeadPose:
    turn = 2 * np.pi * frame / FRAMES
    yaw_deg = np.clip(100 * np.sin(turn) ** 3 + 10 * np.sin(turn), -90, 90)
    pose = HeadPose.from_angles(yaw_deg, 6 * np.sin(3 * turn), 0, (0, -30, 740), "yaw-first")
    return HeadPose(pose.camera_from_head, tuple(pose.to_camera_mm(np.array([0, 0, -90.0]))))


def rendered_clip(context: Context, person: Path) -> Path:
    def frames() -> Iterator[Pixels]:
        model = HeadModel.default()
        portraits = [footage.read_photo(person / f"neutral_{view}.jpg") for view in london.VIEWS]
        head = london.TexturedHead.fit(FaceFinder(HeadFitter(model)), portraits)
        room = footage.packaged_file("scikit-image", "skimage/data/coffee.png")
        background = footage.cover(footage.read_photo(room), footage.VGA_PX)
        mesh = model.vertices_mm(head.shape, head.actions), model.triangles
        for frame in range(FRAMES):
            yield render_head(background, CAMERA, true_pose(frame), *mesh, head.photos, LIGHT)

    path = [true_pose(frame).as_angles() for frame in range(FRAMES)]
    name = f"turn-{person.name}"
    return footage.make_clip(context, name, [MODEL_PATH, path], frames, FRAMES_PER_S, 3000)


def level_photos(person: Path, series: int) -> dict[int, Path]:
    shots = {path: pointing.shot(path) for path in person.glob("*.jpg")}
    return {s.pan_deg: path for path, s in shots.items() if s and s[:2] == (series, 0)}


def morph(a: Pixels, b: Pixels) -> Iterator[Pixels]:
    """From one photo up to the next, each moved along the optical flow between them."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    greys = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (a, b)]
    forth_px, back_px = search.calc(*greys, None), search.calc(*greys[::-1], None)
    grid_px = np.indices(a.shape[:2], np.float32)[::-1].transpose(1, 2, 0)

    def moved(rgb: Pixels, flow_px: np.ndarray) -> Pixels:
        return cv2.remap(rgb, grid_px - flow_px, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    for step in range(MORPH_FRAMES):
        share = step / MORPH_FRAMES
        early, late = moved(a, share * forth_px), moved(b, (1 - share) * back_px)
        yield cv2.addWeighted(early, 1 - share, late, share, 0)


def real_clip(context: Context, person: Path) -> Path:
    def frames() -> Iterator[Pixels]:
        photos = level_photos(person, 1)
        for a, b in itertools.pairwise(footage.read_photo(photos[pan]) for pan in PANS_DEG):
            yield from morph(a, b)

    depends_on = [PANS_DEG, MORPH_FRAMES]
    return footage.make_clip(context, f"pan-{person.name}", depends_on, frames, FRAMES_PER_S, 1500)


def tracked(clips: dict[str, Path], portraits: dict[str, Path]) -> dict[str, list[sellion.Frame]]:
    with sellion.Gallery(None) as gallery:
        for name, photo in portraits.items():
            gallery.enroll(name, sellion.analyze(photo)[0])
        return {
            name: list(sellion.track(clip, camera=LENS, gallery=gallery))
            for name, clip in clips.items()
        }


def held(
    context: Context, kind: str, clips: dict[str, Path], runs: dict[str, list[sellion.Frame]]
) -> list[Figure]:
    count = sum(map(len, runs.values()))
    ours = sum(bool(frame.faces) for frames in runs.values() for frame in frames)
    theirs = sum(len({s.frame for s in peer.sightings(context, clip)}) for clip in clips.values())
    ids = [len({face.id for frame in frames for face in frame.faces}) for frames in runs.values()]
    context.log(f"{kind}: ids in each clip {ids}")
    kept, wrong = [], 0
    for name, frames in runs.items():
        names = [[face.name for face in frame.faces] for frame in frames]
        wrong += sum(given not in (name, None) for shown in names for given in shown)
        kept += itertools.dropwhile(lambda shown: not shown, (name in shown for shown in names))
    found = 100 * ours / count, 100 * theirs / count
    one_id = 100 * np.mean(np.equal(ids, 1))
    title = f"Turns to ±90°, {kind}"
    return [
        Figure(f"{title}: frames with the head", *found, "%", at_least(99)),
        Figure(f"{title}: clips with one id, of {len(ids)}", one_id, None, "%", at_least(100)),
        Figure(f"{title}: frames with the name, once given", 100 * np.mean(kept), None, "%"),
        Figure(f"{title}: frames with the name, of all", 100 * sum(kept) / count, None, "%"),
        Figure(f"{title}: frames with a wrong name", wrong),
    ]


def run(context: Context) -> list[Figure]:
    count = 2 if context.quick else HEADS
    people = london.people(context.data / "london", held_out=True)
    clips = {person.name: rendered_clip(context, person) for person in people[:count]}
    runs = tracked(clips, {person.name: person / "smiling_front.jpg" for person in people})
    figures = held(context, "rendered", clips, runs)
    pairs = [
        (true_pose(frame.index), face.pose)
        for frames in runs.values()
        for frame in frames
        for face in frame.faces
    ]
    yaws_deg = np.array([abs(truth.as_angles("yaw-first").yaw_deg) for truth, _ in pairs])
    errors_deg = np.array([truth.angle_to_deg(pose) for truth, pose in pairs])
    for low, high in YAW_BANDS_DEG:
        error_deg = errors_deg[(low <= yaws_deg) & (yaws_deg < high)].mean()
        name = f"Turns to ±90°, rendered: error at a yaw of {low}° to {min(high, 90)}°"
        figures.append(Figure(name, error_deg, None, "°"))

    people = sorted(path for path in (context.data / "pointing04").iterdir() if path.is_dir())
    clips = {person.name: real_clip(context, person) for person in people[:count]}
    runs = tracked(clips, {person.name: level_photos(person, 2)[0] for person in people})
    return figures + held(context, "as asked of Pointing'04", clips, runs)
