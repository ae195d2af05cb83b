"""`sellion track`. docs/command.md is its manual."""

import logging
import math
import os
import re
import sys
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from sellion.cli.console import INTERRUPTED, Console
from sellion.errors import InputError

if TYPE_CHECKING:
    from sellion.jobs import TrackJob

_FAILED, _REFUSED, _BROKEN_PIPE = 1, 2, 141
_MOST_PHOTO_PIXELS = 256_000_000  # phones reach 200 million, which is past Pillow's own limit


def track(
    inputs: Annotated[
        list[str], Argument(metavar="INPUT...", help="Photos, videos and folders of both.")
    ],
    *,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .jsonl or .parquet file, or a folder for one table per input. "
            "Without it, rows go to standard output.",
        ),
    ] = None,
    table_format: Annotated[
        Literal["csv", "jsonl", "parquet"] | None,
        Option("--format", help="For a folder or standard output; csv by default."),
    ] = None,
    angles: Annotated[
        Literal["pitch-first", "yaw-first"],
        Option(help="The order of the angles; with yaw first, a nod stays a nod in profile."),
    ] = "pitch-first",
    landmarks: Annotated[
        str | None,
        Option(
            metavar="SCHEME",
            help="Add landmarks in pixels: anatomical, aflw21, ibug68, mediapipe468 or five.",
        ),
    ] = None,
    overlay: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="Draw the heads: an .mp4, .jpg or .png file for one input, or a folder.",
        ),
    ] = None,
    rectified: Annotated[
        str | None, Option(metavar="DIR", help="Write each face from the front, as PNG.")
    ] = None,
    rectified_size: Annotated[
        str, Option(metavar="WxH", help="Their size in pixels; one number is a square.")
    ] = "160x168",
    rectified_grey: Annotated[bool, Option("--rectified-grey", help="Without colour.")] = False,
    rectified_mask: Annotated[
        Literal["alpha", "file", "none"], Option(help="How to mark what the camera could see.")
    ] = "alpha",
    mesh: Annotated[str | None, Option(metavar="DIR", help="Write each head as a mesh.")] = None,
    mesh_format: Annotated[
        Literal["obj", "glb"], Option(help="OBJ in mm with y down, or glTF in metres with y up.")
    ] = "obj",
    mesh_unposed: Annotated[
        bool, Option("--mesh-unposed", help="In the head's own frame, not the camera's.")
    ] = False,
    max_faces: Annotated[
        int | None, Option(metavar="N", min=1, help="Follow at most this many faces.")
    ] = None,
    region: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="Search only this part, in pixels.")
    ] = None,
    every_frame: Annotated[
        bool, Option("--every-frame", help="Run the landmark network on every frame.")
    ] = False,
    focal: Annotated[
        float | None, Option(metavar="PX", help="The focal length, in pixels.")
    ] = None,
    fov: Annotated[
        float | None,
        Option(metavar="DEG", help="Or the field of view across the longer side; 65 by default."),
    ] = None,
    models: Annotated[
        Path | None, Option(metavar="DIR", help="Take the three networks from this folder.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print errors only.")] = False,
) -> None:
    """Give every face in photos and videos a pose, facial actions and a 3D head."""
    output = None if output == "-" else output
    with Console(quiet=quiet, rows_on_stdout=output is None) as console:
        from sellion.geometry import Box, Lens
        from sellion.jobs import Outputs, TrackJob, TrackOptions

        _configure_libraries()
        try:
            options = TrackOptions(
                camera=Lens(focal, fov),
                max_faces=max_faces,
                region=None if region is None else Box(*_parse_region(region)),
                every_frame=every_frame,
                models=models,
            )
            outputs = Outputs(
                table=output,
                format=table_format,
                angles=angles,
                landmarks=landmarks,
                overlay=overlay,
                rectified=rectified,
                rectified_size_px=_parse_size(rectified_size),
                rectified_grey=rectified_grey,
                rectified_mask=rectified_mask,
                mesh=mesh,
                mesh_format=mesh_format,
                mesh_posed=not mesh_unposed,
            )
            job = TrackJob(inputs, options, outputs, console)
        except InputError as error:
            console.on_error(error)
            raise typer.Exit(_REFUSED) from None
        raise typer.Exit(_run(job, console))


def _run(job: "TrackJob", console: Console) -> int:
    from sellion.jobs.writer import STANDARD_OUTPUT
    from sellion.tracking import needs_compiling

    if needs_compiling():
        console.note("Compiling for this machine. This happens once and takes up to 30 s.")
    started_s = time.monotonic()
    try:
        job.run()
    except InputError as error:
        console.on_error(error)
        return _FAILED
    except OSError as error:
        if error.filename == STANDARD_OUTPUT:
            # Python flushes it again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _BROKEN_PIPE
        console.on_error(f"{error.filename}: {error.strerror}")
        return _FAILED
    console.hide_bar()
    for line in job.summary.lines():
        console.note(line)
    if console.wants_stop:
        console.on_error("interrupted; the output holds every frame so far")
        return INTERRUPTED
    if job.summary.frames:
        console.note(f"Done in {time.monotonic() - started_s:.1f} s")
    return _FAILED if job.summary.failures else 0


def _configure_libraries() -> None:
    """Settings that belong to the whole process, which the library therefore leaves alone."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = _MOST_PHOTO_PIXELS // 2  # it warns here and refuses at twice this
    warnings.filterwarnings("ignore", module=r"PIL\.")
    logging.getLogger("PIL").addHandler(logging.NullHandler())


def _parse_region(text: str) -> list[float]:
    try:
        _, _, width, height = numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--region is X,Y,W,H in pixels, not {text!r}") from None
    if min(width, height) <= 0 or not math.isfinite(sum(numbers)):
        raise InputError(f"--region needs a finite width and height above 0, not {text!r}")
    return numbers


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×,]\s*(\d{1,9})\s*)?", text)
    if match is None:
        raise InputError(f"--rectified-size is WxH or one number, not {text!r}")
    return int(match[1]), int(match[2] or match[1])
