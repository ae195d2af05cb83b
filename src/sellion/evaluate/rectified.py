"""Rectified against cropped faces: Raducanu and Dornaika's Tables 1 and 2, Figures 5 and 6."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from sellion.errors import InputError, require_extra
from sellion.evaluate.people import People, read_people
from sellion.evaluate.report import Progress, Report
from sellion.geometry.arrays import Floats, Ints
from sellion.jobs.frames import OnError
from sellion.tracking import Face

KINDS = ("rectified", "cropped")
SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
DIMENSIONS = np.arange(5, 201, 5)
MOST_PHOTOS = 5000
SIDE_PX = 50

_BY_SERIES = "by series"
_FEWEST_TO_TRAIN = 4

Curves = dict[str, dict[str, dict[str, Floats]]]
"""Accuracy at each of `DIMENSIONS`, by kind of face, method and split."""


def evaluate_rectified(folder: Path, progress: Progress, on_error: OnError) -> Report:
    report = Report("Rectified against cropped faces")
    require_extra("sklearn", "evaluate", "This experiment")
    from sellion.identity.manifolds import METHODS

    people = read_people(folder, _levels, MOST_PHOTOS, progress, on_error)
    splits = {f"{share:.0%}": list(people.random_splits(share)) for share in SHARES}
    splits[_BY_SERIES] = list(people.series_splits())
    fewest = min((len(train) for some in splits.values() for train, _ in some), default=0)
    if fewest < _FEWEST_TO_TRAIN or not splits[_BY_SERIES]:
        raise InputError(
            f"{folder}: too few faces; each split needs {_FEWEST_TO_TRAIN} to train on"
        )
    nothing = np.zeros((len(KINDS), SIDE_PX**2))
    levels = np.stack([nothing if one is None else one for one in people.measures], axis=1)
    curves: Curves = {kind: {method: {} for method in METHODS} for kind in KINDS}
    steps = list(product(zip(KINDS, levels, strict=True), METHODS, splits))
    for i, ((kind, faces), method, name) in enumerate(steps):
        rates = []
        for train, test in splits[name]:
            progress("Embeddings", i / len(steps))
            rates.append(_accuracies(people, faces, method, train, test))
        curves[kind][method][name] = np.mean(rates, axis=0)
    report.figures |= people.summary()
    _describe(report, curves, splits)
    return report


def _levels(face: Face) -> Floats:
    """Both pictures in grey, each brought to a mean of 0 and a length of 1."""
    side_px = max(face.box.w, face.box.h)
    step_px = side_px / (4 * SIDE_PX)
    x_px, y_px = np.subtract(face.box.centre_px, side_px / 2)
    fine = face.picture.warp_rgb(
        np.array([[step_px, 0, x_px], [0, step_px, y_px]]), (4 * SIDE_PX, 4 * SIDE_PX)
    )
    cropped = cv2.resize(fine, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    rectified = face.rectified(SIDE_PX, colour=False).pixels
    levels = np.array([rectified, cv2.cvtColor(cropped, cv2.COLOR_RGB2GRAY)], np.float64)
    levels = levels.reshape(len(KINDS), -1)
    # The black around a rectified face says nothing, and would outweigh the face's own contrast.
    counts = levels > 0
    levels -= levels.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    levels *= counts
    return np.asarray(levels / np.maximum(np.linalg.norm(levels, axis=1, keepdims=True), 1e-9))


def _accuracies(
    people: People[Floats], faces: Floats, method: str, train: Ints, test: Ints
) -> Floats:
    """Of the nearest neighbour at each of `DIMENSIONS`; level past the most that the method has."""
    from sellion.identity.manifolds import NEIGHBOURS, embedding

    most = min(int(DIMENSIONS[-1]), len(train) - 2)
    estimator = embedding(method, most, min(NEIGHBOURS, len(train) - 1))
    known, unknown = estimator.fit_transform(faces[train]), estimator.transform(faces[test])
    found, truth = people.found[test], people.owners[test]
    # Squared distances, less the part that is the same for all of a test face's neighbours.
    distances, rates = np.zeros((len(test), len(train))), []
    for start, stop in zip([0, *DIMENSIONS], DIMENSIONS, strict=False):
        more = known[:, start:stop]
        distances += (more**2).sum(axis=1) - 2 * unknown[:, start:stop] @ more.T
        rates.append(np.mean(found & (people.owners[train][distances.argmin(axis=1)] == truth)))
    return np.array(rates)


def _describe(report: Report, curves: Curves, splits: Iterable[str]) -> None:
    best = {
        kind: {method: {name: c.max() for name, c in by.items()} for method, by in methods.items()}
        for kind, methods in curves.items()
    }
    report.figures |= {"best_accuracy": best, "dimensions": DIMENSIONS, "accuracy": curves}
    report.paragraph(
        "The mean accuracy over 10 random splits, at the dimension where it is best, as in the "
        "paper. Random splits flatter, since near copies of a test face are trained on. A split "
        "by series trains on one sitting and tests on the other."
    )
    for number, kind in enumerate(KINDS, 1):
        rows = [[m, *(f"{rate:.2%}" for rate in by.values())] for m, by in best[kind].items()]
        report.table(f"Table {number}: {kind} faces", ["Train", *splits], rows)
    for method in curves[KINDS[0]]:
        with report.plot(f"{method}, 10% to train", "Dimensions", "Accuracy") as axes:
            for kind in KINDS:
                axes.plot(DIMENSIONS, curves[kind][method]["10%"], label=kind)
    for kind in KINDS:
        with report.plot(f"{kind.title()} faces, 30% to train", "Dimensions", "Accuracy") as axes:
            for method, by in curves[kind].items():
                axes.plot(DIMENSIONS, by["30%"], label=method)
