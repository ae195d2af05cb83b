"""`sellion evaluate labels`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sellion.cli.evaluate.shared import Output, run_experiment
from sellion.cli.options import Quiet


def labels(
    folder: Annotated[Path, Argument(metavar="LFW", help="A folder of photos for each person.")],
    *,
    london: Annotated[
        Path | None, Option(metavar="DIR", help="The London Set, which stands in for SCface.")
    ] = None,
    output: Output = None,
    quiet: Quiet = False,
) -> None:
    """Measure soft labels: stability, discriminability, and hits against penetration."""
    from sellion.evaluate.labels import evaluate_labels

    run_experiment("labels", output, quiet, partial(evaluate_labels, folder, london))
