"""Who is this, among the enrolled? Rank-1 rates, the CMC curve, and open-set rates."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellion.evaluate.people import People, read_people
from sellion.evaluate.report import Progress, Report
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.identity.decisions import clears, threshold
from sellion.identity.index import Index, Match, pack_label, pack_template
from sellion.identity.recognisers import Calibration, Recogniser, Template
from sellion.jobs.frames import OnError
from sellion.tracking import Face

MOST_PHOTOS = 15_000
TRAINING_SHARE = 0.1

_MOST_RANKS = 100
_GALLERY_SIZES = (1, 10, 100, 1000)


class _Enrollable(NamedTuple):
    template: Template
    label: bytes


class _Trial(NamedTuple):
    """One photo of each person is enrolled, and the other series is searched for."""

    rows: list[tuple[str, bytes, bytes]]
    scores: Floats
    """(probes, enrolled); minus infinity for a probe with no face."""
    is_own: Bools


def evaluate_identify(
    folder: Path, recogniser: Recogniser, far: float, progress: Progress, on_error: OnError
) -> Report:
    report = Report(f"Identification with {Path(recogniser.spec).name}")

    def measure(face: Face) -> _Enrollable:
        return _Enrollable(recogniser.template(face), pack_label(face.label))

    people = read_people(folder, measure, MOST_PHOTOS, progress, on_error)
    trials = [_trial(people, _most_frontal(people, a), b) for a, b in people.series_splits()]
    splits = people.random_splits(TRAINING_SHARE)
    by_share = np.mean([np.mean(_ranks(_trial(people, *split)) == 1) for split in splits])
    ranks = np.concatenate([[], *map(_ranks, trials)])
    counts = np.arange(1, min(len(people.names), _MOST_RANKS) + 1)
    cmc = (ranks <= counts[:, None]).sum(axis=1) / (len(ranks) or np.nan)
    report.figures |= people.summary() | {"recogniser": Path(recogniser.spec).name}
    report.figures |= {"rank_1_tenth_to_train": by_share, "rank_1_one_photo": cmc[0], "cmc": cmc}
    report.table(
        "The nearest person is the right one",
        ["Enrolled", "Rate"],
        [
            ["10% of each person's photos, at random", f"{by_share:.2%}"],
            ["One frontal photo each; the other series is searched for", f"{cmc[0]:.2%}"],
        ],
    )
    with report.plot("Cumulative match, one photo each", "Rank", "Share of photos") as axes:
        axes.plot(counts, cmc)
    if recogniser.calibration and trials:
        _open_set(report, trials, recogniser.calibration, far)
    else:
        report.paragraph("Open-set rates need a recogniser with a known threshold.")
    return report


def _most_frontal(people: People[_Enrollable], among: Ints) -> Ints:
    ordered = among[np.argsort(people.turn_deg[among], kind="stable")]
    return ordered[np.unique(people.owners[ordered], return_index=True)[1]]


def _trial(people: People[_Enrollable], enrolled: Ints, probes: Ints) -> _Trial:
    """Scored by the gallery's own index, so that its rounding counts too."""
    rows = [
        (people.names[people.owners[i]], pack_template(face.template), face.label)
        for i in enrolled
        if (face := people.measures[i])
    ]
    index = Index.of(rows)
    scores = np.full((len(probes), len(rows)), -np.inf, np.float32)
    for row, i in zip(scores, probes, strict=True):
        if face := people.measures[i]:
            row[:] = index.scores(face.template)
    return _Trial(rows, scores, people.owners[probes, None] == people.owners[enrolled])


def _ranks(trial: _Trial) -> Floats:
    """Of each enrolled person's probes, from 1. A tie counts against, and no face is infinite."""
    own = trial.scores.max(axis=1, where=trial.is_own, initial=-np.inf)
    ranks = 1 + ((trial.scores >= own[:, None]) & ~trial.is_own).sum(axis=1)
    return np.asarray(np.where(np.isfinite(own), ranks, np.inf)[trial.is_own.any(axis=1)])


def _open_set(report: Report, trials: list[_Trial], calibration: Calibration, far: float) -> None:
    everyone = max(len(trial.rows) for trial in trials)
    rates = {}
    for size in [*(size for size in _GALLERY_SIZES if size < everyone), everyone]:
        outcomes = [_outcomes(trial, size, calibration, far) for trial in trials]
        right, wrong, known, named, strangers = np.sum(outcomes, axis=0).tolist()
        rates[size] = {
            "right_name": right / (known or np.nan),
            "wrong_name": wrong / (known or np.nan),
            "strangers_named": named / (strangers or np.nan),
            "stranger_searches": strangers,
        }
    report.figures |= {"far": far, "open_set_by_gallery_size": rates}
    report.paragraph(
        "The people are dealt into galleries of each size, with one photo each, and every photo "
        "of the other series is searched for in every gallery. To count as a stranger in the "
        "gallery that holds its own person, a photo is searched for with that person taken out."
    )
    report.table(
        f"Open-set rates at a false accept rate of {far:g}",
        ["People", "Right name", "Wrong name", "Strangers named", "Searches for a stranger"],
        [
            [size, *(f"{rate:.3%}" for rate in list(row.values())[:3]), row["stranger_searches"]]
            for size, row in rates.items()
        ],
    )


def _outcomes(trial: _Trial, size: int, calibration: Calibration, far: float) -> Ints:
    """Right names, wrong names, known probes; strangers named, and searches for a stranger."""
    size, counts = min(size, len(trial.rows)), np.zeros(5, np.int64)
    galleries = {n: Index.of(trial.rows[:n]) for n in (size, size - 1)}

    def names_someone(scores: Floats) -> Bools:
        """As any gallery with one photo each decides it, for (probes, people) scores."""
        index = galleries[scores.shape[1]]
        least = threshold(calibration, far, index)
        named = scores.max(axis=1) >= least
        for i in np.flatnonzero(named):
            match = Match(index.names[scores[i].argmax()], float(scores[i].max()))
            named[i] = clears(match, least, calibration, index, scores[i])
        return np.asarray(named)

    has_face = np.isfinite(trial.scores[:, 0])
    for start in range(0, len(trial.rows) - size + 1, size):
        columns = slice(start, start + size)
        is_known = trial.is_own[:, columns].any(axis=1)
        known = is_known & has_face
        scores, is_own = trial.scores[known, columns], trial.is_own[known, columns]
        named, is_first = names_someone(scores), scores[is_own] == scores.max(axis=1)
        mistaken = names_someone(trial.scores[~is_known & has_face, columns])
        if size > 1:
            mistaken = np.r_[mistaken, names_someone(scores[~is_own].reshape(-1, size - 1))]
        right, wrong = (named & is_first).sum(), (named & ~is_first).sum()
        counts += right, wrong, is_known.sum(), mistaken.sum(), len(mistaken)
    return counts
