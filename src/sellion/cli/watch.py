"""`sellion watch`. docs/gallery.md is its manual."""

from typing import Annotated

from typer import Option

from sellion.cli import options
from sellion.cli.running import command, run_tracking


def watch(
    gallery: options.GalleryPath,
    inputs: options.Inputs,
    *,
    output: options.Output = None,
    table_format: options.TableFormat = None,
    hit_rate: Annotated[
        float,
        Option(
            metavar="RATE",
            help="How often a listed person's label must let them through to the recogniser. "
            "A lower rate spares more strangers.",
        ),
    ] = 0.99,
    far: options.Far = None,
    overlay: options.Overlay = None,
    blur_unknown: Annotated[
        bool, Option(help="Hide every face without a name in the overlay.")
    ] = True,
    max_faces: options.MaxFaces = None,
    region: options.Region = None,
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
    """Look for listed people, and write nothing about anyone else."""
    output = None if output == "-" else output
    with command(quiet=quiet, rows_on_stdout=output is None) as console:
        from sellion.jobs import LiveJob, Outputs, TrackJob, TrackOptions

        how = TrackOptions(
            camera=options.parse_camera(camera, focal, fov),
            max_faces=max_faces,
            region=options.parse_region(region),
            models=models,
            head_model=head_model,
            gallery=gallery,
            far=options.parse_far(far),
            pupil_distance_mm=pupil_distance,
        )
        outputs = Outputs(
            table=output,
            format=table_format,
            overlay=overlay,
            blur_unknown=blur_unknown and overlay is not None,
        ).for_inputs(inputs)
        if live := options.parse_live(inputs, duration, verify_tls):
            run_tracking(LiveJob(live, how, outputs, console, hit_rate), console)
        else:
            run_tracking(TrackJob(inputs, how, outputs, console, hit_rate), console)
