"""Steadiness: photos rolled about the optical axis under sensor noise, so the truth is known."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks import footage, peer, sightings
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.sightings import Sighting
from sellion.geometry.arrays import Pixels

FRAMES_PER_S, FRAME_COUNT = 30, 270
AMPLITUDE_DEG, PERIOD_S = 12, 1.5
NOISE_LEVELS = 4
# High enough that the codec keeps the noise.
KILOBITS_PER_S = 20_000
ROLLS_DEG = AMPLITUDE_DEG * np.sin(2 * np.pi * np.arange(FRAME_COUNT) / FRAMES_PER_S / PERIOD_S)


class Score(NamedTuple):
    found_percent: float
    error_deg: float
    depth_waver_percent: float


def portraits(context: Context) -> dict[str, Path]:
    """Photos, or videos whose first frame is used. None is from a set that sellion is fitted on."""
    return {
        "astronaut": footage.packaged_file("scikit-image", "skimage/data/astronaut.png"),
        "grace_hopper": footage.packaged_file(
            "matplotlib", "matplotlib/mpl-data/sample_data/grace_hopper.jpg"
        ),
        "webcam": context.data / "video" / "default.wmv",
        "phone": context.data / "video" / "single_face.mp4",
        "television": context.data / "video" / "0417_02_003_bill_clinton.avi",
        "turned": context.data / "video" / "1869_03_009_victoria_beckham.avi",
    }


def rolled_frames(portrait: Path) -> Iterator[Pixels]:
    rgb = footage.cover(next(footage.read_frames(portrait)), footage.VGA_PX, top=0)
    centre_px = [(side - 1) / 2 for side in footage.VGA_PX]
    random = np.random.default_rng(0)
    for roll_deg in ROLLS_DEG:
        turn = cv2.getRotationMatrix2D(centre_px, -roll_deg, 1)  # OpenCV turns anticlockwise.
        rolled = cv2.warpAffine(rgb, turn, footage.VGA_PX, borderMode=cv2.BORDER_REPLICATE)
        noise = NOISE_LEVELS * random.standard_normal(rolled.shape, np.float32)
        yield (rolled + noise).round().clip(0, 255).astype(np.uint8)


def make_clip(context: Context, name: str, portrait: Path) -> Path:
    return footage.make_clip(
        context,
        f"wobble-{name}",
        [portrait, ROLLS_DEG.tolist(), NOISE_LEVELS],
        lambda: rolled_frames(portrait),
        FRAMES_PER_S,
        KILOBITS_PER_S,
    )


def largest_faces(seen: list[Sighting]) -> list[Sighting]:
    frames = sightings.by_frame(seen).values()
    return [max(faces, key=lambda face: face.box.area_px) for faces in frames]


def depth_waver_percent(faces: list[Sighting]) -> float:
    depths = np.array([face.depth for face in faces])
    return 100 * depths.std() / depths.mean()


def score(seen: list[Sighting]) -> Score:
    faces = largest_faces(seen)
    if not faces:
        return Score(0, np.nan, np.nan)
    rolls = Rotation.from_euler("z", ROLLS_DEG[[face.frame for face in faces], None], degrees=True)
    still = rolls.inv() * sightings.rotations(face.camera_from_head for face in faces)
    error_deg = np.degrees((still * still.mean().inv()).magnitude()).mean()
    return Score(100 * len(faces) / FRAME_COUNT, error_deg, depth_waver_percent(faces))


def run(context: Context) -> list[Figure]:
    scores = []
    context.log(f"{'sellion / peer':14}{'found %':>14}{'error °':>16}{'depth %':>16}")
    for name, portrait in list(portraits(context).items())[: 1 if context.quick else None]:
        clip = make_clip(context, name, portrait)
        pair = score(sightings.of_video(clip)), score(peer.sightings(context, clip))
        cells = (f"{a:6.2f} / {b:<6.2f}" for a, b in zip(*pair, strict=True))
        context.log(f"{name:14}{' '.join(cells)}")
        scores.append(pair)
    found, errors_deg, wavers = np.array(scores).transpose(2, 0, 1)
    smile = context.data / "video" / "single_face.mp4"
    smiling = sightings.of_video(smile), peer.sightings(context, smile)
    return [
        Figure("Wobble: frames with the face", *found.mean(axis=0), "%", at_least(99)),
        Figure(
            "Wobble: mean rotation error",
            *errors_deg.mean(axis=0),
            "°",
            at_most(0.5, times_peer=True),
        ),
        Figure(
            "Wobble: on the photo where we gain least",
            *max(errors_deg, key=lambda pair: pair[0] / pair[1]),
            "°",
            at_most(0.5, times_peer=True),
        ),
        Figure("Depth waver, the worst rolled photo", *wavers.max(axis=0), "%", at_most(1)),
        Figure(
            "Depth waver, a seated man who smiles (true depth unknown)",
            *(depth_waver_percent(largest_faces(seen)) for seen in smiling),
            "%",
        ),
    ]
