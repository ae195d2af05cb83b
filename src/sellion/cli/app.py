"""The command and its subcommands."""

from typing import Annotated

import typer

import sellion
from sellion.cli import evaluate
from sellion.cli.build import build
from sellion.cli.enroll import enroll
from sellion.cli.gallery import gallery
from sellion.cli.serve import serve
from sellion.cli.solve import solve
from sellion.cli.track import TrackCommand, track
from sellion.cli.verify import verify
from sellion.cli.watch import watch

# Plain help: Rich's would double the time that `--help` takes.
app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(no_args_is_help=True, cls=TrackCommand)(track)
for command in (solve, enroll, verify, watch, build):
    app.command(no_args_is_help=True)(command)
app.command()(serve)
app.add_typer(gallery, name="gallery")
app.add_typer(evaluate.app, name="evaluate")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"sellion {sellion.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fit a 3D head to every face in photos and video."""


def main() -> None:
    app(prog_name="sellion")
