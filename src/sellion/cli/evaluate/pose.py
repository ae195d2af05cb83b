"""`sellion evaluate pose` and `clutter`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sellion.cli.evaluate.shared import Output, run_experiment
from sellion.cli.options import Focal, HeadModelPath, Quiet

if TYPE_CHECKING:
    from sellion.evaluate.report import Progress, Report
    from sellion.jobs.frames import OnError

Folder = Annotated[
    Path, typer.Argument(metavar="AFLW2000", help="The folder of its .mat and .jpg files.")
]
Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="For everything that is drawn at random.")
]


def pose(
    folder: Folder,
    *,
    output: Output = None,
    focal: Focal = None,
    head_model: HeadModelPath = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Errors of rotation for 250, 500 and 1,000 prototypes, and of translation."""

    def experiment(progress: "Progress", on_error: "OnError") -> "Report":
        from sellion.evaluate.pose import evaluate_pose
        from sellion.geometry import Lens
        from sellion.jobs.head_models import as_model

        lens = None if focal is None else Lens(focal)
        return evaluate_pose(folder, as_model(head_model), lens, seed, progress, on_error)

    run_experiment("pose", output, quiet, experiment)


def clutter(
    folder: Folder,
    *,
    output: Output = None,
    focal: Focal = None,
    head_model: HeadModelPath = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Convergence, accuracy and hypotheses tried as spurious landmarks are added."""

    def experiment(progress: "Progress", on_error: "OnError") -> "Report":
        from sellion.evaluate.clutter import evaluate_clutter
        from sellion.geometry import Lens
        from sellion.jobs.head_models import as_model

        return evaluate_clutter(folder, as_model(head_model), Lens(focal), seed, progress, on_error)

    run_experiment("clutter", output, quiet, experiment)
