"""`sellion verify`. docs/gallery.md is its manual."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sellion.cli import options
from sellion.cli.running import command, finish, run
from sellion.errors import InputError

if TYPE_CHECKING:
    from sellion.identity.recognisers import Calibration, Recogniser


def verify(
    photos: Annotated[list[str] | None, Argument(metavar="[A B]", help="Two photos.")] = None,
    *,
    pairs: Annotated[
        str | None, Option(metavar="CSV", help="Or a table of photos, with columns a and b.")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="A .csv file; standard output without it."),
    ] = None,
    far: Annotated[
        float | None,
        Option(metavar="RATE", help="How often two strangers may pass for one; 0.001 by default."),
    ] = None,
    recogniser: options.RecogniserSpec = None,
    gallery: Annotated[
        str | None, Option(metavar="FILE", help="Use this gallery's recogniser and calibration.")
    ] = None,
    models: options.Models = None,
    head_model: options.HeadModelPath = None,
    quiet: options.Quiet = False,
) -> None:
    """Tell whether two photos show the same person. Writes a,b,score,same."""
    output = None if output == "-" else output
    with command(quiet=quiet, rows_on_stdout=output is None) as console:
        from sellion.jobs.verify import PhotoPath, VerifyJob, read_pairs
        from sellion.tracking import Tracker

        given = [PhotoPath(photo, photo) for photo in photos or ()]
        if len(given) != (2 if pairs is None else 0):
            raise InputError("give two photos, or else --pairs with a table of them")
        listed = [(given[0], given[1])] if pairs is None else read_pairs(pairs)
        job = VerifyJob(listed, output, [path for path in (pairs, gallery) if path], console)
        rate, tracker = options.parse_far(far), Tracker(models=models, head_model=head_model)
        loaded, calibration = _load(recogniser, gallery)
        if calibration is None:
            console.note("`same` is left empty: see `sellion gallery calibrate`, then --gallery.")
        threshold = calibration.threshold(rate) if calibration else None
        run(lambda: job.run(tracker, loaded, threshold), console)
        if pairs is not None:
            console.note(job.line())
        # Among many pairs, a photo without a face is a result; on its own it leaves no answer.
        has_failures = job.failures > 0 or not job.compared
        finish(console, has_failures=has_failures, kept="the output holds every pair so far")


def _load(spec: str | None, gallery: str | None) -> tuple["Recogniser", "Calibration | None"]:
    from sellion.identity.recognisers import load_recogniser
    from sellion.jobs import Gallery

    if gallery is None:
        recogniser = load_recogniser(spec or "embedded")
        return recogniser, recogniser.calibration
    with Gallery(gallery, spec, create=False) as opened:
        return opened.recogniser, opened.calibration
