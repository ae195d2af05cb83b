"""The experiments on soft labels (Proença et al., sections V-B, C, E and G)."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sellion.errors import InputError
from sellion.evaluate import lfw
from sellion.evaluate.label_metrics import Pairs, discriminability, penetration, stability
from sellion.evaluate.labelled import (
    LOW_EYE_DISTANCE_PX,
    Labelled,
    check_folder,
    london_photos,
    most_prominent,
)
from sellion.evaluate.report import Progress, Report, no_progress
from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel, landmark_map
from sellion.jobs.frames import OnError, raise_error
from sellion.labels import ShapeMap, distance_for_hit_rate, distances
from sellion.labels.plain_map import SCHEME, PlainMap
from sellion.labels.shape_map import DEFAULT_SIZE

SIZES = range(3, 26)
PLOTTED_SIZES = 3, 9, 15

_HIT_RATES = np.arange(100, 201) / 200
_QUOTED = {"at_99": 0.99, "at_95": 0.95}

Measure = Callable[[Floats, Floats], Floats]


def evaluate_labels(
    folder: Path,
    london: Path | None = None,
    progress: Progress = no_progress,
    on_error: OnError = raise_error,
) -> Report:
    """Label the photos of LFW, or of any folder of people whose faces cover the centre."""
    report = Report("Soft labels")
    check_folder(folder)
    photos = sorted(p for p in folder.glob("[!.]*/[!.]*") if p.suffix.lower() in {".jpg", ".png"})
    if len({photo.parent for photo in photos}) in {0, 1, len(photos)}:
        raise InputError(f"{folder}: needs folders of photos for two people, and one with two")
    protocol = lfw.read_pairs(folder) if (folder / lfw.PAIRS_FILE).exists() else []
    studio_photos = london and london_photos(london)

    full = Labelled.of(photos, lfw.subject, "Labelling", progress, on_error)
    sets = {"full resolution": full, "low resolution": full.shrunk("Low resolution", progress)}
    if studio_photos:
        sets["London"] = Labelled.of(studio_photos, most_prominent, "London", progress, on_error)
        sets["London, low resolution"] = sets["London"].shrunk("London, low resolution", progress)
    model, maps = HeadModel.default(), {}
    for size in SIZES:
        progress("Training maps", SIZES.index(size) / len(SIZES))
        maps[size] = ShapeMap.of(model) if size == DEFAULT_SIZE else ShapeMap.train(model, size)
    labels = {size: full.on(shape_map) for size, shape_map in maps.items()}

    _headline(report, full, labels[DEFAULT_SIZE], protocol)
    _by_size(report, labels, full.people)
    _within_a_person(report, labels, Pairs.of(full.people))
    _watch_list(report, sets, maps)
    _with_expressions(report, model, full, labels[DEFAULT_SIZE])
    return report


def _headline(report: Report, full: Labelled, labels: Floats, protocol: list[lfw.Pair]) -> None:
    people, pairs = full.people, Pairs.of(full.people)
    same, different = _apart(labels, pairs, distances)
    figures: dict[str, Any] = {
        "photos": full.tried,
        "people": people.max() + 1,
        "labelled": len(labels) / full.tried,
        "map_size": DEFAULT_SIZE,
        "penetration": _quoted(_curve(labels, pairs, distances)),
        "penetration_by_plain_distance": _quoted(_curve(labels, pairs, _plain)),
        "hits_at_shipped_threshold": _shares_within(same),
        "penetration_at_shipped_threshold": _shares_within(different),
        **_spread(labels, people, DEFAULT_SIZE),
        "median_radius": np.median(labels[:, 2]),
    }
    if protocol:
        row = {photo: i for i, photo in enumerate(full.photos)}
        known = [(row[p.a], row[p.b], p.same) for p in protocol if p.a in row and p.b in row]
        table = np.array(known, int).reshape(-1, 3)
        listed = Pairs(table[table[:, 2] == 1, :2], table[table[:, 2] == 0, :2])
        figures["penetration_of_listed_pairs"] = _quoted(_curve(labels, listed, distances))
    report.figures |= figures
    report.paragraph(
        "One photo against one. Penetration is the share of other people who are not rejected "
        "when a given share of a person's own photos, the hits, is kept. The paper reports 0.50 "
        "at 99% hits, and a stability of 0.87."
    )
    report.table(
        "Hits and penetration",
        ("", "99% hits", "95% hits"),
        [(k.replace("_", " "), *v.values()) for k, v in figures.items() if isinstance(v, dict)],
    )
    rows = [(k.replace("_", " "), v) for k, v in figures.items() if not isinstance(v, dict)]
    report.table("The labels", ("", "value"), rows)


def _by_size(report: Report, labels: dict[int, Floats], people: Ints) -> None:
    by_size = {size: _spread(cells, people, size) for size, cells in labels.items()}
    report.figures["by_map_size"] = by_size
    report.heading("The size of the map")
    for caption, keys in {
        "Stability (Fig. 10)": ("stability", "random_stability"),
        "Discriminability (Fig. 11)": ("discriminability",),
    }.items():
        with report.plot(caption, "cells along a side") as axes:
            for key in keys:
                values = [figures[key] for figures in by_size.values()]
                axes.plot(list(by_size), values, ".-", label=key.replace("_", " "))


def _within_a_person(report: Report, labels: dict[int, Floats], pairs: Pairs) -> None:
    means = report.figures["mean_distance_within_a_person"] = {}
    caption = "Distances within a person (Fig. 14)"
    with report.plot(caption, "distance over the map's diagonal", "share of pairs") as axes:
        for size in PLOTTED_SIZES:
            apart = _apart(labels[size], pairs, _plain)[0] / (math.sqrt(2) * size)
            means[size] = apart.mean() if len(apart) else math.nan
            counts, edges = np.histogram(apart, 10, (0, 1))
            axes.stairs(counts / max(len(apart), 1), edges, label=f"{size}×{size}")


def _watch_list(report: Report, sets: dict[str, Labelled], maps: dict[int, ShapeMap]) -> None:
    report.heading("The watch-list")
    report.paragraph(
        "Low resolution is {} to {} pixels between the eyes, and stands in for SCface.".format(
            *LOW_EYE_DISTANCE_PX
        )
    )
    figures = report.figures["watch_list"] = {}
    for name, labelled in sets.items():
        pairs, curves = Pairs.of(labelled.people), {}
        for size in PLOTTED_SIZES:
            labels = labelled.on(maps[size])
            curves[f"{size}x{size}"] = _curve(labels, pairs, distances)
            curves[f"{size}x{size}, plain distance"] = _curve(labels, pairs, _plain)
        quoted = _show_curves(report, f"{name} (Figs. 15 and 16)", curves)
        figures[name] = {"labelled": len(labelled.photos) / labelled.tried, **quoted}


def _with_expressions(report: Report, model: HeadModel, full: Labelled, labels: Floats) -> None:
    report.heading("Expressions")
    report.paragraph(
        "The paper's maps are laid over the fitted landmarks with the expression left in, "
        "after the mean neutral fit is moved onto the mean head. "
        "Neutral queries are model-labelled; mixed ones are all the photos."
    )
    everyone = Pairs.of(full.people)
    neutral = Pairs(*(pairs[~full.is_happy[pairs].any(axis=1)] for pairs in everyone))
    # The network and a guessed lens bend every fit alike, which would crowd them at the map's rim.
    usual_mm = full.heads_mm[full.smiles <= max(full.smiles.min(), 0.5)].mean(axis=0)
    heads_mm = full.heads_mm - usual_mm + landmark_map(SCHEME).interpolate(model.mean_mm)
    at_rest, mixed = (
        PlainMap.train(model, with_smiles=with_smiles).cells(heads_mm).astype(float)
        for with_smiles in (False, True)
    )
    curves = {
        "paper: neutral shapes, neutral queries": _curve(at_rest, neutral, _plain),
        "paper: neutral shapes, mixed queries": _curve(at_rest, everyone, _plain),
        "paper: mixed shapes, mixed queries": _curve(mixed, everyone, _plain),
        "sellion: neutral queries": _curve(labels, neutral, distances),
        "sellion: mixed queries": _curve(labels, everyone, distances),
    }
    report.figures["expressions"] = _show_curves(report, "shapes and queries (Fig. 20)", curves)


def _show_curves(report: Report, name: str, curves: dict[str, Floats]) -> dict[str, object]:
    with report.plot(f"Hits against penetration: {name}", "penetration", "hits") as axes:
        for label, curve in curves.items():
            axes.plot(curve, _HIT_RATES, ":" if "plain" in label else "-", label=label)
        axes.plot([0.5, 1], [0.5, 1], "k--", linewidth=0.7, label="chance")
    rows = [(label, *_quoted(curve).values()) for label, curve in curves.items()]
    report.table(f"Penetration: {name}", ("", "99% hits", "95% hits"), rows)
    return {label: _quoted(curve) for label, curve in curves.items()}


def _spread(labels: Floats, people: Ints, size: int) -> dict[str, float]:
    random = np.random.default_rng(0).integers(size, size=(len(people), 2)).astype(float)
    return {
        "stability": stability(labels[:, :2], people, size),
        "random_stability": stability(random, people, size),
        "discriminability": discriminability(labels[:, :2], people, size),
    }


def _plain(a: Floats, b: Floats) -> Floats:
    apart: Floats = np.hypot(a[:, 0] - b[:, 0], a[:, 1] - b[:, 1])
    return apart


def _apart(labels: Floats, pairs: Pairs, measure: Measure) -> tuple[Floats, Floats]:
    same, different = (measure(labels[rows[:, 0]], labels[rows[:, 1]]) for rows in pairs)
    return same, different


def _curve(labels: Floats, pairs: Pairs, measure: Measure) -> Floats:
    return penetration(*_apart(labels, pairs, measure), _HIT_RATES)


def _quoted(curve: Floats) -> dict[str, float]:
    return {key: float(np.interp(rate, _HIT_RATES, curve)) for key, rate in _QUOTED.items()}


def _shares_within(apart: Floats) -> dict[str, float]:
    return {
        key: float(np.mean(apart <= distance_for_hit_rate(rate))) if len(apart) else math.nan
        for key, rate in _QUOTED.items()
    }
