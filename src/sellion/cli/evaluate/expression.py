"""`sellion evaluate expression`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sellion.cli.evaluate.shared import Output, run_experiment
from sellion.cli.options import Quiet


def expression(
    folder: Annotated[
        Path, Argument(metavar="GENKI", help="With labels.txt and files/, or happy/ and neutral/.")
    ],
    *,
    london: Annotated[
        Path | None,
        Option(metavar="DIR", help="The London Set, which adds the drift of labels under a smile."),
    ] = None,
    output: Output = None,
    quiet: Quiet = False,
) -> None:
    """Tell neutral from happy faces, from the fitted actions and by the paper's cells."""
    from sellion.evaluate.expression import evaluate_expression

    run_experiment("expression", output, quiet, partial(evaluate_expression, folder, london))
