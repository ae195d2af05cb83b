"""Runs face_mesh.py, the peer, in its own environment."""

import csv
import functools
import subprocess
import venv
from pathlib import Path

from benchmarks.context import Context
from benchmarks.footage import gather_photos
from benchmarks.processes import Command, run_command
from benchmarks.sightings import Sighting
from sellion.geometry import Box, HeadPose

SCRIPT = Path(__file__).with_name("face_mesh.py")
DECODERS = ("swscale", "cvtcolor", "videocapture")
OPEN_EYE_ASPECT_RATIO = 0.3


@functools.cache
def python(context: Context) -> Path:
    if context.peer_python is not None:
        return context.peer_python
    folder = context.work / "peer-venv"
    venv.create(folder, with_pip=True)
    requirements = SCRIPT.with_name("requirements.txt")
    context.log(f"installing MediaPipe in {folder}")
    subprocess.run([folder / "bin" / "pip", "install", "-q", "-r", requirements], check=True)
    return folder / "bin" / "python"


def command(context: Context, job: str, source: Path, *options: object) -> Command:
    return [python(context), SCRIPT, job, source, "--reference", _reference(context), *options]


def sightings(
    context: Context, source: Path, *, max_faces: int = 1, mirror: bool = False
) -> list[Sighting]:
    """The peer's faces in a video, or in a folder whose photos count as frames in name order."""
    options = ["--eyes", "--max-faces", max_faces, *["--mirror"] * mirror]
    table = context.cached(
        f"peer-{source.stem}.csv",
        [SCRIPT, _reference(context), source, *options],
        lambda path: run_command(command(context, "track", source, "-o", path, *options)),
    )
    with table.open(newline="") as file:
        return [_sighting(row) for row in csv.DictReader(file) if row["found"] == "1"]


def _reference(context: Context) -> Path:
    photos = gather_photos(
        context, "frontal", sorted(context.data.glob("london/*/neutral_front.jpg"))
    )

    def make(path: Path) -> None:
        run_command([python(context), SCRIPT, "reference", photos, "--reference", path])

    return context.cached("reference.npy", [SCRIPT, photos], make)


def _sighting(row: dict[str, str]) -> Sighting:
    value = {name: float(text) for name, text in row.items()}
    pose = HeadPose.from_angles(value["yaw_deg"], value["pitch_deg"], value["roll_deg"], (0, 0, 0))
    return Sighting(
        frame=int(row["frame"]),
        time_s=value["time_s"],
        face_id=None,
        box=Box(value["box_x"], value["box_y"], value["box_w"], value["box_h"]),
        camera_from_head=pose.camera_from_head,
        sight_from_head=pose.camera_from_head,
        depth=1 / value["scale"],
        eyes_open=value["eye_aspect_ratio"] / OPEN_EYE_ASPECT_RATIO,
    )
