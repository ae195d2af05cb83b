"""Darkness, a mask, glasses and a hand, drawn on real photos and clips.

Each is drawn where sellion finds the face in the clean picture, and the pose that it finds there
is the reference. So this measures what a hardship changes, not the whole error. A result may be
right, absent or unsure. It is misleading if it is over 15° from the reference at a confidence of
0.7 or more, which stands for an error of about 6.5°, or over 20° at 0.5, which stands for 10°.

Photos are AFLW2000's, of the faces with a clean confidence of at least 0.7. In clips the hardship
comes and goes every second, and only the frames that have it count. Names are of LFW's people,
enrolled from one clean photo each: no name is a refusal, and another person's name is wrong. Last,
`sellion verify` compares every two of those people while both have the same hardship.
"""

import tempfile
from collections.abc import Callable, Iterator
from itertools import combinations, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from typer.testing import CliRunner

import sellion
from benchmarks import footage
from benchmarks.context import Context
from benchmarks.figures import Figure, at_most
from sellion.cli.app import app
from sellion.evaluate import lfw
from sellion.geometry.arrays import Floats, Pixels
from sellion.identity.coverings import is_covered
from sellion.media import open_media

CONFIDENT = 0.7
MOST_DEG_BY_CONFIDENCE = {CONFIDENT: 15, 0.5: 20}
PHOTOS, PEOPLE, FRAMES, FRAMES_PER_SPELL = 80, 30, 100, 25
CLIPS = (
    "0244_03_004_anderson_cooper.avi",
    "0417_02_003_bill_clinton.avi",
    "1192_01_006_julia_roberts.avi",
)

Hardship = Callable[[Pixels, Floats, np.random.Generator], Pixels]
"""From a picture and its face's 68 landmarks."""
Outcome = tuple[float, float]
"""The confidence and the angle from the reference; NaN where the face was not found."""


def darkness(gain: float) -> Hardship:
    def darken(rgb, _points_px, rng):
        noise = 2 * rng.standard_normal(rgb.shape, np.float32)
        return (gain * rgb.astype(np.float32) + noise).round().clip(0, 255).astype(np.uint8)

    return darken


def mask(rgb, points_px, _rng):
    rgb, blue = rgb.copy(), (140, 185, 220)
    corners_px = points_px[[*range(1, 16), 28, 30]].astype(np.int32)
    cv2.fillConvexPoly(rgb, cv2.convexHull(corners_px), blue, cv2.LINE_AA)
    for left, middle, right in ((2, 33, 14), (3, 62, 13), (4, 57, 12)):
        pleat_px = points_px[[left, middle, right]].astype(np.int32)
        cv2.polylines(rgb, [pleat_px], False, (110, 150, 190), _width(points_px, 0.02), cv2.LINE_AA)
    return rgb


def glasses(tint: float) -> Hardship:
    def wear(rgb, points_px, _rng):
        eyes_px = points_px[36:42].mean(axis=0), points_px[42:48].mean(axis=0)
        across = eyes_px[1] - eyes_px[0]
        axes = int(0.43 * np.hypot(*across)), _width(points_px, 0.17)
        angle_deg = int(np.degrees(np.arctan2(across[1], across[0])))
        rims = [cv2.ellipse2Poly(_whole(eye), axes, angle_deg, 0, 360, 10) for eye in eyes_px]
        lenses = cv2.fillPoly(rgb.copy(), rims, (10, 10, 15), cv2.LINE_AA)
        rgb = cv2.addWeighted(lenses, tint, rgb, 1 - tint, 0)
        bridge = np.int32([eyes_px[0] + 0.43 * across, eyes_px[1] - 0.43 * across])
        width = _width(points_px, 0.03)
        return cv2.polylines(rgb, [*rims, bridge], True, (25, 20, 20), width, cv2.LINE_AA)

    return wear


def hand(landmark: int, size: float) -> Hardship:
    """An upright hand of the face's own colour, with its knuckles on a landmark."""

    def cover(rgb, points_px, _rng):
        skin = np.median(cv2.getRectSubPix(rgb, (9, 9), _whole(points_px[29])), axis=(0, 1))
        up = size * (points_px[27] - points_px[8])
        side, middle = np.array([-up[1], up[0]]), points_px[landmark]
        fingers = [
            ((x, 0), (1.25 * x, 0.55 - abs(x) / 2), 0.17) for x in (-0.24, -0.08, 0.08, 0.24)
        ]
        arm, palm = ((0, -0.5), (0.1, -2), 0.45), ((0, -0.15), (0, -0.4), 0.66)
        rgb = rgb.copy()
        for *ends, thickness in (arm, ((0.25, -0.4), (0.55, 0), 0.18), *fingers, palm):
            start, end = (_whole(middle + x * side + y * up) for x, y in ends)
            for shade, share in ((0.65, 1), (0.85, 0.85), (1, 0.6)):
                width = _width(points_px, size * thickness * share)
                cv2.line(rgb, start, end, (shade * skin).tolist(), width, cv2.LINE_AA)
        return rgb

    return cover


HARDSHIPS: dict[str, Hardship] = {
    "a dim room": darkness(0.15),
    "near darkness": darkness(0.04),
    "a mask": mask,
    "glasses": glasses(0.1),
    "sunglasses": glasses(0.95),
    "a hand over the mouth": hand(57, 1.0),
    "a hand over one side": hand(41, 0.9),
    "a hand over the face": hand(29, 1.3),
}


def run(context: Context) -> list[Figure]:
    share = 10 if context.quick else 1
    photos = list(islice(clean_photos(context.data / "aflw2000"), PHOTOS // share))
    clips = [clean_clip(context.data / "video" / name) for name in CLIPS[: max(3 // share, 1)]]
    gallery, probes = enrolled(context.data / "lfw", PEOPLE // share)
    figures, wrong_names = [], 0
    for name, hardship in HARDSHIPS.items():
        rng = np.random.default_rng(0)
        for kind, outcomes in (
            ("photos", [in_photo(rgb, face, hardship, rng) for rgb, face in photos]),
            ("frames", [one for clip in clips for one in in_clip(clip, hardship, rng)]),
        ):
            confidence, error_deg = np.transpose(outcomes)
            found = ~np.isnan(confidence)
            limits = MOST_DEG_BY_CONFIDENCE.items()
            is_wrong = [(confidence >= least) & (error_deg > most) for least, most in limits]
            misleading = 100 * np.any(is_wrong, axis=0).mean()
            medians = np.median([confidence[found], error_deg[found]], 1) if found.any() else (0, 0)
            context.log(
                f"{name}, {len(found)} {kind}: {found.mean():.0%} found, "
                f"median confidence {medians[0]:.2f} and change {medians[1]:.1f}°"
            )
            title = f"Hardships, {name}: {kind} with a misleading pose"
            figures.append(Figure(title, misleading, None, "%", at_most(0)))
        altered = [hardship(rgb, _points(clean), rng) for _, rgb, clean in probes]
        for (person, _, clean), rgb in zip(probes, altered, strict=True):
            face = _same_face(sellion.analyze(rgb, gallery=gallery), clean)
            wrong_names += bool(face and face.name not in (None, person))
        title = f"Hardships, {name}: two strangers who both have it judged the same"
        figures.append(Figure(title, percent_same(altered), None, "%", at_most(0.3)))
    rate = 100 * wrong_names / (len(probes) * len(HARDSHIPS))
    return [*figures, Figure("Hardships: given another's name", rate, None, "%", at_most(0.3))]


def clean_photos(folder: Path) -> Iterator[tuple[Pixels, sellion.Face]]:
    for path in sorted(folder.glob("*.jpg")):
        rgb = footage.read_photo(path)
        if (faces := sellion.analyze(rgb)) and faces[0].confidence >= CONFIDENT:
            yield rgb, faces[0]


def clean_clip(path: Path) -> list[tuple[Pixels, float, sellion.Face | None]]:
    tracker, frames = sellion.Tracker(), []
    with open_media(str(path)) as video:
        for picture, time_s in islice(video.read(), FRAMES):
            rgb = picture.to_rgb()
            frames.append((rgb, time_s, next(iter(tracker.update(rgb, time_s).faces), None)))
    return frames


def enrolled(
    folder: Path, people: int
) -> tuple[sellion.Gallery, list[tuple[str, Pixels, sellion.Face]]]:
    """A gallery of each person's first photo, and their second."""
    gallery, probes = sellion.Gallery(None), []
    for second in sorted(folder.glob("*/*_0002.jpg")):
        photos = sorted(second.parent.glob("*.jpg"))[:2]
        if len(probes) < people and len(photos) == 2:
            first, probe = map(lfw.subject, photos)
            if first and probe and not is_covered(first):
                gallery.enroll(second.parent.name, first)
                probes.append((second.parent.name, footage.read_photo(photos[1]), probe))
    return gallery, probes


def percent_same(strangers: list[Pixels]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        photos = [Path(folder, f"{i}.bmp") for i in range(len(strangers))]
        for photo, rgb in zip(photos, strangers, strict=True):
            Image.fromarray(rgb).save(photo)
        pairs = "".join(f"{a},{b}\n" for a, b in combinations(photos, 2))
        (table := Path(folder, "pairs.csv")).write_text(f"a,b\n{pairs}")
        rows = CliRunner().invoke(app, ["verify", "--pairs", str(table)]).stdout.splitlines()
    return 100 * np.mean([row.endswith(",1") for row in rows[1:]])


def in_photo(rgb: Pixels, clean: sellion.Face, hardship: Hardship, rng) -> Outcome:
    return _outcome(sellion.analyze(hardship(rgb, _points(clean), rng)), clean)


def in_clip(frames, hardship: Hardship, rng) -> Iterator[Outcome]:
    tracker = sellion.Tracker()
    for i, (rgb, time_s, clean) in enumerate(frames):
        if clean and i // FRAMES_PER_SPELL % 2:
            yield _outcome(tracker.update(hardship(rgb, _points(clean), rng), time_s).faces, clean)
        else:
            tracker.update(rgb, time_s)


def _outcome(faces, clean: sellion.Face) -> Outcome:
    face = _same_face(faces, clean)
    return (face.confidence, face.pose.angle_to_deg(clean.pose)) if face else (np.nan, np.nan)


def _same_face(faces, clean: sellion.Face) -> sellion.Face | None:
    near = [face for face in faces if face.box.overlap(clean.box) > 0.2]
    return max(near, key=lambda face: face.box.overlap(clean.box), default=None)


def _points(face: sellion.Face) -> Floats:
    return face.landmarks_px("ibug68")


def _width(points_px: Floats, share: float) -> int:
    """This share of the length from the eyes to the chin."""
    return max(round(share * np.hypot(*(points_px[27] - points_px[8]))), 1)


def _whole(point_px: Floats) -> tuple[int, int]:
    return round(point_px[0]), round(point_px[1])
