"""Options that several commands share."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from sellion.errors import InputError

if TYPE_CHECKING:
    from sellion.geometry import Box, Camera, Lens
    from sellion.media import LiveSource

Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...",
        help="Photos, videos and folders of both; or camera:0, or an rtsp:// URL.",
    ),
]
GalleryPath = Annotated[str, Argument(metavar="GALLERY", help="The gallery's file.")]
Output = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .csv, .jsonl or .parquet file, or a folder for one table per input. "
        "Without it, rows go to standard output.",
    ),
]
TableFormat = Annotated[
    Literal["csv", "jsonl", "parquet", "openface"] | None,
    Option(
        "--format", help="For a folder or standard output, csv by default; or OpenFace's columns."
    ),
]
Overlay = Annotated[
    str | None,
    Option(
        metavar="PATH",
        help="Draw the heads: an .mp4, .jpg or .png file for one input, or a folder.",
    ),
]
MaxFaces = Annotated[int | None, Option(metavar="N", min=1, help="Follow at most this many faces.")]
Region = Annotated[str | None, Option(metavar="X,Y,W,H", help="Search only this part, in pixels.")]
Focal = Annotated[float | None, Option(metavar="PX", help="The focal length, in pixels.")]
Fov = Annotated[
    float | None,
    Option(metavar="DEG", help="Or the field of view across the longer side; 65 by default."),
]
CameraFile = Annotated[
    str | None, Option("--camera", metavar="YAML", help="Or an OpenCV or ROS calibration file.")
]
PupilDistance = Annotated[
    float | None,
    Option(metavar="MM", help="The distance between the person's pupils, which fixes the scale."),
]
Angles = Annotated[
    Literal["pitch-first", "yaw-first"],
    Option(help="The order of the angles; with yaw first, a nod stays a nod in profile."),
]
Landmarks = Annotated[
    str | None,
    Option(
        metavar="SCHEME",
        help="Add the fitted head's landmarks in pixels: anatomical, aflw21, ibug68, "
        "mediapipe468 or five.",
    ),
]
RelativeTo = Annotated[
    Literal["camera", "sight", "neutral"] | None,
    Option(
        help="What the angles are measured from: the camera's axes (the default), the line of "
        "sight to the head, or a neutral pose, which is each track's first without --neutral."
    ),
]
Neutral = Annotated[
    str | None,
    Option(metavar="YAW,PITCH,ROLL", help="The neutral pose in degrees, as the camera sees it."),
]
Duration = Annotated[
    float | None, Option(metavar="SECONDS", help="Stop a live source after this long.")
]
VerifyTls = Annotated[
    bool, Option(help="Refuse an rtsps:// camera whose certificate is not trusted.")
]
Far = Annotated[
    float | None,
    Option(
        metavar="RATE",
        help="How often a stranger may be given any name; 0.001 by default. "
        "1 always names the nearest person.",
    ),
]
RecogniserSpec = Annotated[
    str | None,
    Option(
        "--recogniser",
        "--recognizer",
        metavar="NAME",
        help="embedded (the default), sface, an ArcFace-style .onnx file or dlib's .dat file.",
    ),
]
Models = Annotated[
    Path | None, Option(metavar="DIR", help="Take the three networks from this folder.")
]
HeadModelPath = Annotated[
    str | None, Option(metavar="FILE", help="A head model made by `sellion build`.")
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print errors only.")]


def parse_region(text: str | None) -> "Box | None":
    from sellion.geometry import Box

    if text is None:
        return None
    try:
        _, _, width, height = numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--region is X,Y,W,H in pixels, not {text!r}") from None
    if min(width, height) <= 0 or not math.isfinite(sum(numbers)):
        raise InputError(f"--region needs a finite width and height above 0, not {text!r}")
    return Box(*numbers)


def parse_camera(
    path: str | None, focal: float | None, fov: float | None
) -> "Camera | Lens | None":
    from sellion.geometry import Lens
    from sellion.media import read_camera

    has_lens = focal is not None or fov is not None
    if path is None:
        return Lens(focal, fov) if has_lens else None
    if has_lens:
        raise InputError("--camera holds the focal length; leave out --focal and --fov")
    return read_camera(path)


def parse_reference(relative_to: str | None, neutral: str | None) -> dict[str, Any]:
    """The fields of `Outputs` that say what the angles are measured from."""
    if neutral is None:
        return {"relative_to": relative_to or "camera"}
    try:
        yaw, pitch, roll = map(float, neutral.replace("\N{MINUS SIGN}", "-").split(","))
    except ValueError:
        raise InputError(f"--neutral is YAW,PITCH,ROLL in degrees, not {neutral!r}") from None
    return {"relative_to": relative_to or "neutral", "neutral_deg": (yaw, pitch, roll)}


def parse_live(
    inputs: list[str], duration_s: float | None, verify_tls: bool
) -> "LiveSource | None":
    from sellion.jobs.live_frames import live_input
    from sellion.media import LiveSource

    if (given := live_input(inputs)) is not None:
        return LiveSource(given, duration_s=duration_s, verify_tls=verify_tls)
    if duration_s is not None:
        raise InputError("--duration is for a live source: camera:0, or an rtsp:// URL")
    return None


def parse_far(far: float | None) -> float:
    from sellion.identity.decisions import DEFAULT_FAR, check_far

    far = DEFAULT_FAR if far is None else far
    check_far(far)
    return far
