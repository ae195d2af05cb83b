"""`sellion enroll`. docs/gallery.md is its manual."""

from typing import Annotated

import typer
from typer import Argument, Option

from sellion.cli import options
from sellion.cli.running import FAILED, command, finish, run


def enroll(
    gallery: options.GalleryPath,
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT...",
            help="A folder with a subfolder for each person; with --name, photos, videos "
            "and folders of that one person.",
        ),
    ],
    *,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Whom they show.")] = None,
    recogniser: options.RecogniserSpec = None,
    models: options.Models = None,
    head_model: options.HeadModelPath = None,
    quiet: options.Quiet = False,
) -> None:
    """Add people to a gallery, which is made if it is new."""
    with command(quiet=quiet) as console:
        from sellion.jobs import Gallery
        from sellion.jobs.enroll import EnrollJob
        from sellion.tracking import Tracker

        job = EnrollJob(inputs, name, Tracker(models=models, head_model=head_model), console)
        if not job.files:
            if name is None:
                console.note("To enrol one person's own files, add --name NAME.")
            raise typer.Exit(FAILED)
        with Gallery(gallery, recogniser) as opened:
            run(lambda: job.enroll(opened), console)
            console.note(job.tally.line())
            if opened.calibration is None:
                console.note("This recogniser names no one until `sellion gallery calibrate`.")
        finish(console, has_failures=job.tally.failures > 0, kept="those enrolled so far are kept")
