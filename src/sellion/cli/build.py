"""`sellion build`. docs/head-model.md is its manual."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sellion.cli.options import Quiet
from sellion.cli.running import command


def build(
    survey: Annotated[
        Path | None,
        Argument(
            metavar="[SURVEY]", help="A table of head dimensions; by default the shipped one."
        ),
    ] = None,
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The file for --head-model.")
    ],
    sheet: Annotated[
        Path | None,
        Option(metavar="PNG", help="The map as a sheet of heads; by default beside the model."),
    ] = None,
    map_size: Annotated[int, Option(metavar="N", help="Cells along a side of the map.")] = 15,
    heads: Annotated[int, Option(metavar="N", help="How many heads to synthesise.")] = 20_000,
    prototypes: Annotated[int, Option(metavar="N", help="How many pose prototypes.")] = 1000,
    yaw: Annotated[float, Option(metavar="DEG", help="They turn this far to each side,")] = 100,
    pitch: Annotated[float, Option(metavar="DEG", help="and this far up and down.")] = 70,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    quiet: Quiet = False,
) -> None:
    """Make a head model, its shape map and its pose index from a survey of head dimensions."""
    started_s = time.monotonic()
    with command(quiet=quiet) as console:
        from sellion.jobs.build import build_model, check_outputs, write_sheet
        from sellion.labels import ShapeMap

        def progress(stage: str, share_done: float) -> None:
            console.note(f"{share_done:4.0%} {stage}")

        sheet = sheet or output.parent / f"{output.stem}.png"
        check_outputs(output, sheet, survey)
        model = build_model(
            survey,
            map_size=map_size,
            heads=heads,
            prototypes=prototypes,
            yaw_deg=yaw,
            pitch_deg=pitch,
            seed=seed,
            on_progress=progress,
        )
        model.save(output)
        progress("Drawing the map", 0.9)
        write_sheet(model, sheet)
        console.note(
            f"Wrote {output} (model {ShapeMap.of(model).model_id}) and {sheet} "
            f"in {time.monotonic() - started_s:.1f} s"
        )
