"""What every `sellion evaluate` command has in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sellion.cli.console import INTERRUPTED
from sellion.cli.running import FAILED, command
from sellion.errors import InputError

if TYPE_CHECKING:
    from sellion.evaluate.report import Progress, Report
    from sellion.jobs.frames import OnError

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A folder for the JSON figures and the HTML report, or a .json or .html file, which "
        "gets the other beside it. Without it, the figures go to standard output.",
    ),
]
Experiment = Callable[["Progress", "OnError"], "Report"]


def run_experiment(name: str, output: Path | None, quiet: bool, experiment: Experiment) -> None:
    """Run `experiment` under a progress bar and write its report, as `name` in a folder.

    A file that cannot be read is named, and the report is still written.
    """
    causes: list[str] = []
    with command(quiet=quiet) as console:

        def on_error(error: InputError) -> None:
            causes.append(str(error))
            console.on_error(error)

        def progress(stage: str, share_done: float) -> None:
            if console.wants_stop:
                raise typer.Exit(INTERRUPTED)
            console.on_frame(stage, share_done)

        paths = None if output is None else _prepare(name, output)
        report = experiment(progress, on_error)
        console.hide_bar()
        if paths is None:
            typer.echo(report.as_json(), nl=False)
        else:
            report.write(*paths)
            console.note(f"Wrote {paths[0]} and {paths[1]}")
    if causes:
        raise typer.Exit(FAILED)


def _prepare(name: str, output: Path) -> tuple[Path, Path]:
    """The two paths. Their folder is made now, so that a slip shows before the work, not after."""
    from sellion.jobs.destinations import prepare_file

    is_file = output.suffix.lower() in {".json", ".html"} and not output.is_dir()
    path = output if is_file else output / name
    paths = path.with_suffix(".json"), path.with_suffix(".html")
    for path in paths:
        prepare_file(path)
    return paths
