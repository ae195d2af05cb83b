"""From a survey table to a model file: the heads, their shape map and the pose prototypes."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sellion.draw.shape_map import draw_shape_map
from sellion.errors import InputError
from sellion.export.overlay import write_overlay_photo
from sellion.fitting.hypotheses import Prototypes
from sellion.head import HeadModel
from sellion.head.survey import SURVEY_PATH, read_survey
from sellion.head.synthesis import synthesise
from sellion.jobs.destinations import prepare_file
from sellion.jobs.guard import is_overlay
from sellion.labels.shape_map import DEFAULT_SIZE, ShapeMap, check_size

_FEWEST_HEADS = 200  # fewer would not span the model's directions


def build_model(
    survey: str | os.PathLike[str] | None = None,
    *,
    map_size: int = DEFAULT_SIZE,
    heads: int = 20_000,
    prototypes: int = 1000,
    yaw_deg: float = 100,
    pitch_deg: float = 70,
    seed: int = 0,
    on_progress: Callable[[str, float], None] = lambda _stage, _share_done: None,
) -> HeadModel:
    """A model for `Tracker(head_model=...)`, by default of the shipped survey.

    The prototypes cover plus and minus `yaw_deg` and `pitch_deg`, at any roll.
    """
    if seed < 0:
        raise InputError(f"a seed is 0 or more, not {seed}")
    if heads < _FEWEST_HEADS:
        raise InputError(f"a model needs at least {_FEWEST_HEADS} heads, not {heads}")
    check_size(map_size)
    table = read_survey(SURVEY_PATH if survey is None else survey)
    on_progress("Choosing pose prototypes", 0.0)
    views = Prototypes.draw(prototypes, yaw_deg, pitch_deg, seed)
    on_progress("Synthesising heads", 0.1)
    population = synthesise(table, heads, seed)
    on_progress("Finding principal directions", 0.6)
    model = population.model()
    on_progress("Training the shape map", 0.8)
    return replace(model, parts=ShapeMap.train(model, map_size, seed).parts | views.parts)


def check_outputs(model: Path, sheet: Path, survey: Path | None) -> None:
    """Refuse before the work what would fail after it, or would cost the user another file."""
    prepare_file(model)
    if sheet.suffix.lower() != ".png":
        raise InputError(f"{sheet}: the sheet of heads is a .png file")
    if os.path.realpath(model) == os.path.realpath(sheet):
        raise InputError(f"{model}: is the same file as the sheet of heads")
    prepare_file(sheet)
    for path in (model, sheet):
        if survey and survey.exists() and path.exists() and path.samefile(survey):
            raise InputError(f"{path}: is the survey, and will not be overwritten")
    # `-o mine.csv` without a survey is an easy slip.
    if model.exists() and model.stat().st_size:
        try:
            HeadModel.load(model)
        except InputError as error:
            raise InputError(
                f"{model}: is not a head model, and will not be overwritten"
            ) from error
    if sheet.exists() and not is_overlay(sheet):
        raise InputError(f"{sheet}: was not drawn by sellion, and will not be overwritten")


def write_sheet(model: HeadModel, path: Path) -> None:
    """Draw the model's shape map as a PNG."""
    try:
        write_overlay_photo(draw_shape_map(ShapeMap.of(model)), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
