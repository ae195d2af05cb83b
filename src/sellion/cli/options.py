"""Options that several commands share."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sellion.errors import InputError

if TYPE_CHECKING:
    from sellion.geometry import Box

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Photos, videos and folders of both.")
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
    Literal["csv", "jsonl", "parquet"] | None,
    Option("--format", help="For a folder or standard output; csv by default."),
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


def parse_far(far: float | None) -> float:
    from sellion.identity.decisions import DEFAULT_FAR, check_far

    far = DEFAULT_FAR if far is None else far
    check_far(far)
    return far
