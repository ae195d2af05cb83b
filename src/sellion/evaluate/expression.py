"""The experiments on neutral and happy faces (Proença et al., section V-G)."""

from pathlib import Path

import numpy as np

from sellion.evaluate.genki import read_genki
from sellion.evaluate.label_metrics import centroids
from sellion.evaluate.labelled import (
    Labelled,
    check_folder,
    is_smiling,
    london_photos,
    most_prominent,
)
from sellion.evaluate.report import Progress, Report, no_progress
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.head import HeadModel
from sellion.jobs.frames import OnError, raise_error
from sellion.labels import ShapeMap
from sellion.labels.plain_map import PlainMap
from sellion.labels.shape_map import DEFAULT_SIZE

_MOODS = "neutral", "happy"
_BOOTSTRAPS = 200
_BOOTSTRAP_SHARE = 0.85


def evaluate_expression(
    folder: Path,
    london: Path | None = None,
    progress: Progress = no_progress,
    on_error: OnError = raise_error,
) -> Report:
    """Classify GENKI's photos. The London Set, standing in for CK+, adds the drift of labels."""
    report = Report("Neutral or happy")
    check_folder(folder)
    truth = read_genki(folder)
    studio_photos = london and london_photos(london)
    web = Labelled.of(list(truth), most_prominent, "GENKI", progress, on_error)
    model = HeadModel.default()
    mixed = PlainMap.train(model, with_smiles=True)

    report.figures |= _classify(
        report, "GENKI", web, np.array([truth[p] for p in web.photos]), mixed
    )
    if studio_photos:
        studio = Labelled.of(studio_photos, most_prominent, "London", progress, on_error)
        smiling = is_smiling(studio.photos)
        report.figures["london"] = _classify(report, "London Set", studio, smiling, mixed)
    report.heading("The map")
    report.figures["neutral_share_by_cell"] = 1 - mixed.happy_share
    with report.plot("Each cell's share of neutral heads (Fig. 21)", "column", "row") as axes:
        image = axes.imshow(1 - mixed.happy_share, cmap="coolwarm", vmin=0, vmax=1)
        axes.figure.colorbar(image)

    at_rest = PlainMap.train(model, with_smiles=False)
    if studio_photos:
        cells = studio.on(ShapeMap.of(model))[:, :2], at_rest.cells(studio.heads_mm).astype(float)
        report.figures["drift_under_a_smile"] = {
            name: _drift(report, name, one, studio.people, smiling)
            for name, one in zip(("sellion", "paper"), cells, strict=True)
        }
    else:
        report.paragraph("The drift of labels under a smile needs people seen both ways: --london.")
    return report


def confusion(is_happy: Bools, said_happy: Bools) -> Floats:
    """(2, 2): of the neutral and of the happy faces, the shares called neutral and happy."""
    counts = np.bincount(2 * is_happy + said_happy, minlength=4).reshape(2, 2)
    shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def _classify(
    report: Report, name: str, faces: Labelled, is_happy: Bools, mixed: PlainMap
) -> dict[str, object]:
    report.heading(name)
    report.paragraph(f"{len(is_happy)} of {faces.tried} photos were given an expression.")
    figures: dict[str, object] = {"photos": faces.tried, "found": len(is_happy) / faces.tried}
    size = round(_BOOTSTRAP_SHARE * len(is_happy))
    draws = np.random.default_rng(0).integers(len(is_happy), size=(_BOOTSTRAPS, size))
    for key, caption, said_happy in (
        ("from_actions", "From the fitted actions", faces.is_happy),
        ("by_cell", "By cell, as in the paper", mixed.smile_probabilities(faces.heads_mm) > 0.5),
    ):
        right = np.count_nonzero(said_happy == is_happy)
        tables = np.array([confusion(is_happy[rows], said_happy[rows]) for rows in draws])
        means, deviations = tables.mean(axis=0), tables.std(axis=0)
        figures[key] = {
            "accuracy": right / faces.tried,
            "accuracy_of_found": right / len(is_happy),
            "confusion_mean": means,
            "confusion_sd": deviations,
        }
        report.table(
            f"{caption}: {right / faces.tried:.1%} of all photos right",
            ("true", *(f"called {mood}" for mood in _MOODS)),
            [
                (mood, *(f"{means[i, j]:.3f} ± {deviations[i, j]:.3f}" for j in range(2)))
                for i, mood in enumerate(_MOODS)
            ],
        )
    return figures


def _drift(
    report: Report, name: str, cells: Floats, people: Ints, is_happy: Bools
) -> dict[str, float] | None:
    """How each person's mean cell moves when they smile."""
    both = np.isin(people, people[is_happy]) & np.isin(people, people[~is_happy])
    if not both.any():
        return None
    start, end = (centroids(cells[both & m], people[both & m]) for m in (~is_happy, is_happy))
    moves = end - start
    mean_cells = float(np.linalg.norm(moves, axis=1).mean())
    caption = f"Drift under a smile, {name}: {mean_cells:.1f} cells on average (Fig. 19)"
    with report.plot(caption, "column", "row") as axes:
        axes.quiver(*start.T[::-1], *moves.T[::-1], angles="xy", scale_units="xy", scale=1)
        axes.set(xlim=(-0.5, DEFAULT_SIZE - 0.5), ylim=(DEFAULT_SIZE - 0.5, -0.5), aspect=1)
    return {"mean_cells": mean_cells, "common_cells": float(np.linalg.norm(moves.mean(axis=0)))}
