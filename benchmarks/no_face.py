"""Clips with no face, and one whose face leaves at a cut: nothing should be tracked."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import footage, peer, sightings
from benchmarks.context import Context
from benchmarks.figures import Figure, at_most
from sellion.geometry.arrays import Pixels

SCENES = ("coffee.png", "motorcycle_left.png", "rocket.jpg", "coins.png", "gravel.png")
FRAMES_PER_SCENE = 80
# In face_noface.mov, the first frame of the cartoon title that follows the man.
FIRST_FRAME_AFTER_CUT = 72


def pans(photos: list[Path]) -> Iterator[Pixels]:
    width, height = footage.VGA_PX
    for photo in photos:
        size_px = width + 4 * FRAMES_PER_SCENE, height + 2 * FRAMES_PER_SCENE
        rgb = footage.cover(footage.read_photo(photo), size_px)
        for step in range(FRAMES_PER_SCENE):
            yield rgb[2 * step : 2 * step + height, 4 * step : 4 * step + width].copy()


def run(context: Context) -> list[Figure]:
    photos = [footage.packaged_file("scikit-image", f"skimage/data/{name}") for name in SCENES]
    depends_on = [*photos, FRAMES_PER_SCENE]
    scenes = footage.make_clip(context, "scenes", depends_on, lambda: pans(photos), 25, 1500)
    cases = [
        ("a cartoon title", context.data / "video" / "no_face.mp4", 0),
        ("pans over five photos of things", scenes, 0),
        ("after a cut", context.data / "video" / "face_noface.mov", FIRST_FRAME_AFTER_CUT),
    ]
    figures = []
    for name, clip, first_frame in cases:
        sides = sightings.of_video(clip), peer.sightings(context, clip)
        counts = (sum(face.frame >= first_frame for face in faces) for faces in sides)
        figures.append(Figure(f"No face, {name}: faces reported", *counts, "", at_most(0)))
    return figures
