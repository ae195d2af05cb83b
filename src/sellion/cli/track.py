"""`sellion track`. docs/command.md is its manual."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal

from typer import Option
from typer.core import TyperCommand

from sellion.cli import options
from sellion.cli.running import command, run_tracking
from sellion.errors import InputError


def track(
    inputs: options.Inputs,
    *,
    output: options.Output = None,
    table_format: options.TableFormat = None,
    angles: options.Angles = "pitch-first",
    relative_to: options.RelativeTo = None,
    neutral: options.Neutral = None,
    landmarks: options.Landmarks = None,
    overlay: options.Overlay = None,
    blur_unknown: Annotated[
        bool, Option("--blur-unknown", help="Hide every face without a name in the overlay.")
    ] = False,
    plot: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="Chart the angles over time: a .png, .svg or .pdf for one video, or a folder.",
        ),
    ] = None,
    opentrack: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Send one face's pose to opentrack over UDP.")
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
    gallery: Annotated[
        str | None, Option(metavar="FILE", help="Name the people who are enrolled in it.")
    ] = None,
    far: options.Far = None,
    max_faces: options.MaxFaces = None,
    region: options.Region = None,
    every_frame: Annotated[
        bool, Option("--every-frame", help="Run the landmark network on every frame.")
    ] = False,
    workers: Annotated[
        str | None,
        Option(metavar="[N]", help="Track N inputs at a time; without N, or as `all`, one a core."),
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Track on this Ray cluster: HOST:PORT or auto.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Keep the inputs that an earlier run finished.")
    ] = False,
    focal: options.Focal = None,
    fov: options.Fov = None,
    camera: options.CameraFile = None,
    pupil_distance: options.PupilDistance = None,
    duration: options.Duration = None,
    verify_tls: options.VerifyTls = True,
    models: options.Models = None,
    head_model: options.HeadModelPath = None,
    quiet: options.Quiet = False,
) -> None:
    """Give every face in photos, videos or a camera a pose, facial actions and a 3D head."""
    output = None if output == "-" else output
    with command(quiet=quiet, rows_on_stdout=output is None) as console:
        from sellion.jobs import LiveJob, Outputs, TrackJob, TrackOptions

        if far is not None and gallery is None:
            raise InputError("--far is a rate of wrong names; add --gallery")
        how = TrackOptions(
            camera=options.parse_camera(camera, focal, fov),
            max_faces=max_faces,
            region=options.parse_region(region),
            every_frame=every_frame,
            models=models,
            head_model=head_model,
            gallery=gallery,
            far=options.parse_far(far),
            pupil_distance_mm=pupil_distance,
        )
        outputs = Outputs(
            table=output,
            format=table_format,
            angles=angles,
            landmarks=landmarks,
            overlay=overlay,
            blur_unknown=blur_unknown,
            rectified=rectified,
            rectified_size_px=_parse_size(rectified_size),
            rectified_grey=rectified_grey,
            rectified_mask=rectified_mask,
            mesh=mesh,
            mesh_format=mesh_format,
            mesh_posed=not mesh_unposed,
            plot=plot,
            opentrack=opentrack,
            **options.parse_reference(relative_to, neutral),
        ).for_inputs(inputs)
        live = options.parse_live(inputs, duration, verify_tls)
        if workers is None and ray is None and not resume:
            if live:
                run_tracking(LiveJob(live, how, outputs, console), console)
            else:
                run_tracking(TrackJob(inputs, how, outputs, console), console)
            return
        from sellion.jobs.many import ManyJob

        count = _parse_workers(workers)
        job = ManyJob(inputs, how, outputs, console, workers=count, ray=ray, resume=resume)
        run_tracking(job, console)


class TrackCommand(TyperCommand):
    """Lets `--workers` stand without a value, which Typer has no setting for."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        words = [
            "--workers=all" if word == "--workers" and not _is_count(following) else word
            for word, following in pairwise([*args[:end], ""])
        ]
        return super().parse_args(ctx, words + args[end:])


def _is_count(word: str) -> bool:
    return re.fullmatch(r"all|[-+]?[\d.]*\d", word) is not None


def _parse_workers(text: str | None) -> int | Literal["all"] | None:
    if text is None:
        return None
    if text == "all":
        return "all"
    if not re.fullmatch(r"\d{1,9}", text):
        raise InputError(f"--workers is a number from 1, or all, not {text!r}")
    return int(text)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×,]\s*(\d{1,9})\s*)?", text)
    if match is None:
        raise InputError(f"--rectified-size is WxH or one number, not {text!r}")
    return int(match[1]), int(match[2] or match[1])
