"""`sellion evaluate rectified`, `verify` and `identify`. See docs/evaluate.md."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sellion.cli.evaluate.shared import Output, run_experiment
from sellion.cli.options import Far, Quiet, RecogniserSpec, parse_far

if TYPE_CHECKING:
    from sellion.evaluate.report import Progress, Report
    from sellion.jobs.frames import OnError

People = Annotated[
    Path,
    typer.Argument(
        metavar="FOLDER", help="A subfolder for each person: Pointing'04, LFW or your own."
    ),
]


def rectified(folder: People, output: Output = None, quiet: Quiet = False) -> None:
    """Rectified against cropped faces, with PCA, LLE, LPP and Laplacian eigenmaps."""

    def experiment(progress: "Progress", on_error: "OnError") -> "Report":
        from sellion.evaluate.rectified import evaluate_rectified

        return evaluate_rectified(folder, progress, on_error)

    run_experiment("rectified", output, quiet, experiment)


def verify(
    folder: People,
    output: Output = None,
    recogniser: RecogniserSpec = None,
    far: Far = None,
    quiet: Quiet = False,
) -> None:
    """Accuracy and ROC on pairs of photos, alone and fused with the soft label.

    The pairs are those of FOLDER/pairs.txt, as in LFW, or else drawn at random. With -o, score
    files for bob are written beside the report.
    """

    def experiment(progress: "Progress", on_error: "OnError") -> "Report":
        from sellion.evaluate.verify import evaluate_verify
        from sellion.identity.recognisers import load_recogniser

        stem = output and (output / "verify" if output.is_dir() else output.with_suffix(""))
        chosen = load_recogniser(recogniser or "embedded")
        return evaluate_verify(folder, chosen, parse_far(far), stem, progress, on_error)

    run_experiment("verify", output, quiet, experiment)


def identify(
    folder: People,
    output: Output = None,
    recogniser: RecogniserSpec = None,
    far: Far = None,
    quiet: Quiet = False,
) -> None:
    """Rank-1 rates, the CMC curve, and how often the enrolled and strangers are named."""

    def experiment(progress: "Progress", on_error: "OnError") -> "Report":
        from sellion.evaluate.identify import evaluate_identify
        from sellion.identity.recognisers import load_recogniser

        chosen = load_recogniser(recogniser or "embedded")
        return evaluate_identify(folder, chosen, parse_far(far), progress, on_error)

    run_experiment("identify", output, quiet, experiment)
