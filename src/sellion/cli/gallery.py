"""`sellion gallery`. docs/gallery.md is its manual."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from sellion.cli import options
from sellion.cli.console import Console
from sellion.cli.running import command, finish, run

if TYPE_CHECKING:
    from sellion.jobs import Gallery

gallery = typer.Typer(
    help="List, rename and forget a gallery's people; change or calibrate its recogniser.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@gallery.command("list", no_args_is_help=True)
def list_people(path: options.GalleryPath, *, quiet: options.Quiet = False) -> None:
    """Write each name, with the number of its faces, as CSV."""
    with _opened(path, quiet) as (opened, console):
        from sellion.export.tables import csv_text

        people = opened.people
        rows = "".join(f"{csv_text(name)},{faces}\n" for name, faces in people.items())
        typer.echo(f"name,faces\n{rows}".encode(), nl=False)
        console.note(
            f"People: {len(people):,}; faces: {sum(people.values()):,}; "
            f"recogniser: {opened.recogniser_spec}"
        )


@gallery.command(no_args_is_help=True)
def rename(
    path: options.GalleryPath,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    *,
    quiet: options.Quiet = False,
) -> None:
    """Give someone a new name."""
    with _opened(path, quiet) as (opened, console):
        opened.rename(old, new)
        console.note(f"{old} is now {new}")


@gallery.command(no_args_is_help=True)
def forget(
    path: options.GalleryPath,
    names: Annotated[list[str], Argument(metavar="NAME...")],
    *,
    quiet: options.Quiet = False,
) -> None:
    """Erase people from the file: their names, crops and templates."""
    with _opened(path, quiet) as (opened, console):
        console.defer_signals()
        opened.forget(*names)
        console.note(f"Erased {', '.join(names)}")


@gallery.command(no_args_is_help=True)
def recogniser(
    path: options.GalleryPath,
    name: Annotated[
        str,
        Argument(
            metavar="NAME", help="embedded, sface, an ArcFace-style .onnx file or dlib's .dat file."
        ),
    ],
    *,
    quiet: options.Quiet = False,
) -> None:
    """Change the recogniser. Templates are made again from the stored crops."""
    with _opened(path, quiet) as (opened, console):
        opened.change_recogniser(name)
        console.note(f"The recogniser is now {opened.recogniser_spec}")
        if opened.calibration is None:
            console.note("It names no one until `sellion gallery calibrate`.")


@gallery.command(no_args_is_help=True)
def calibrate(
    path: options.GalleryPath,
    folders: Annotated[
        list[str],
        Argument(metavar="FOLDER...", help="A subfolder for each of at least 20 people."),
    ],
    *,
    models: options.Models = None,
    quiet: options.Quiet = False,
) -> None:
    """Measure how strangers score with this gallery's recogniser. No one is enrolled."""
    with _opened(path, quiet) as (opened, console):
        from sellion.identity.decisions import DEFAULT_FAR
        from sellion.jobs.enroll import EnrollJob
        from sellion.tracking import Tracker

        job = EnrollJob(folders, None, Tracker(models=models), console)
        if calibration := run(lambda: job.calibrate(opened), console):
            console.note(
                f"Calibrated on {calibration.people:,} people: two strangers score over "
                f"{calibration.threshold(DEFAULT_FAR):.3f} at a rate of {DEFAULT_FAR}"
            )
        finish(console, has_failures=job.tally.failures > 0, kept="the calibration is as it was")


@contextmanager
def _opened(path: str, quiet: bool) -> Iterator[tuple["Gallery", Console]]:
    with command(quiet=quiet) as console:
        from sellion.jobs import Gallery

        with Gallery(path, create=False) as opened:
            yield opened, console
