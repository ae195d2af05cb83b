"""`sellion solve`. docs/solve.md is its manual."""

import re
from typing import Annotated

from typer import Argument, Option

from sellion.cli import options, running
from sellion.errors import InputError


def solve(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="POINTS...",
            help="CSV files with the columns image, landmark, x and y; OpenFace's CSV files; "
            "ibug .pts files, or folders of those.",
        ),
    ],
    *,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .jsonl or .parquet file. Without it, rows go to standard output.",
        ),
    ] = None,
    table_format: options.TableFormat = None,
    size: Annotated[
        str | None,
        Option(metavar="WxH", help="The pictures' size. Without it, each photo's own is read."),
    ] = None,
    scheme: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Whose numbers, from 0, the landmarks are: aflw21, ibug68, mediapipe468 or five. "
            "Without it, they are anatomical names.",
        ),
    ] = None,
    verdicts: Annotated[
        str | None, Option(metavar="CSV", help="Write each candidate, and whether it is genuine.")
    ] = None,
    overlay: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="Draw head and candidates: a .jpg or .png file for one image, or a folder.",
        ),
    ] = None,
    angles: options.Angles = "pitch-first",
    relative_to: options.RelativeTo = None,
    neutral: options.Neutral = None,
    landmarks: options.Landmarks = None,
    focal: options.Focal = None,
    fov: options.Fov = None,
    camera: options.CameraFile = None,
    head_model: options.HeadModelPath = None,
    quiet: options.Quiet = False,
) -> None:
    """Find pose and soft label from a few landmarks, of which many may be wrong."""
    output = None if output == "-" else output
    with running.command(quiet=quiet, rows_on_stdout=output is None) as console:
        from sellion.fitting.hypotheses import needs_compiling
        from sellion.jobs import Outputs
        from sellion.jobs.solve_job import SolveJob, SolveOptions

        job = SolveJob(
            inputs,
            SolveOptions(
                _parse_size(size),
                scheme,
                options.parse_camera(camera, focal, fov),
                head_model,
                verdicts,
            ),
            Outputs(
                output,
                table_format,
                angles,
                landmarks,
                overlay=overlay,
                **options.parse_reference(relative_to, neutral),
            ),
            console,
        )
        running.run(job.run, console, needs_compiling())
        if job.solved:
            console.note(f"Found a head in {job.found:,} of {job.solved:,}")
        running.finish(
            console, has_failures=job.failures > 0, kept="the output holds every row so far"
        )


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×,]\s*([1-9]\d{0,5})\s*", text)
    if match is None:
        raise InputError(f"--size is WxH in pixels, such as 640x480, not {text!r}")
    return int(match[1]), int(match[2])
