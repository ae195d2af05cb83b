"""Are these two the same person? The face score alone, and fused with the soft label."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellion.errors import InputError
from sellion.evaluate.report import Progress, Report
from sellion.evaluate.verify_pairs import ScoredPairs, score_pairs
from sellion.geometry.arrays import Bools, Floats
from sellion.head import HeadModel
from sellion.identity.fusion import KAPPAS, Fusion, soft_distance
from sellion.identity.recognisers import Recogniser
from sellion.jobs.frames import OnError
from sellion.labels import ShapeMap

FUSION_SHARE = 0.1

_FEWEST_PAIRS = 20
_FEWEST_TO_FUSE = 8


class Roc(NamedTuple):
    """The rates at which pairs score above each threshold, from the highest threshold down."""

    thresholds: Floats
    false_accepts: Floats
    true_accepts: Floats

    @classmethod
    def of(cls, scores: Floats, same: Bools) -> "Roc":
        levels = np.unique(scores)[::-1]
        thresholds = np.r_[np.inf, (levels[1:] + levels[:-1]) / 2, -np.inf]
        false, true = (
            1 - np.searchsorted(np.sort(some), thresholds, "right") / len(some)
            for some in (scores[~same], scores[same])
        )
        return cls(thresholds, np.asarray(false), np.asarray(true))

    def figures(self) -> dict[str, float]:
        gap = self.false_accepts + self.true_accepts - 1
        return {
            "area": float(np.trapezoid(self.true_accepts, self.false_accepts)),
            "equal_error": float(np.interp(0, gap, self.false_accepts)),
            "accepted_at_1_percent": float(self.true_accepts[self.false_accepts <= 0.01].max()),
        }


def evaluate_verify(
    folder: Path,
    recogniser: Recogniser,
    far: float,
    scores_stem: Path | None,
    progress: Progress,
    on_error: OnError,
) -> Report:
    report = Report(f"Verification with {Path(recogniser.spec).name}")
    pairs = score_pairs(folder, recogniser, progress, on_error)
    if len(pairs.same) < _FEWEST_PAIRS or len(set(pairs.folds)) < 2:
        raise InputError(f"{folder}: needs at least {_FEWEST_PAIRS} pairs, in two folds or more")
    results = {"face": _cross_validated(pairs, None)}
    results |= {f"fused_kappa_{kappa}": _cross_validated(pairs, kappa) for kappa in KAPPAS}
    curves = {name: Roc.of(scores, pairs.same) for name, (scores, _) in results.items()}
    rows = {
        name: {"accuracy": rate} | curves[name].figures() for name, (_, rate) in results.items()
    }
    report.figures |= {
        "recogniser": Path(recogniser.spec).name,
        "pairs": len(pairs.same),
        "no_face": int(np.isnan(pairs.cells).sum()),
        **rows,
    }
    report.paragraph(
        "Each fold is judged at the threshold that is best on the others. The fusion is fitted "
        "on 10% of the pairs, also from the other folds. A pair with a missing face is rejected."
    )
    report.table(
        f"{len(pairs.same)} pairs",
        ["Score", "Accuracy", "Area under ROC", "Equal error", "Accepted at 1% false"],
        [[name, *(f"{rate:.2%}" for rate in row.values())] for name, row in rows.items()],
    )
    with report.plot("ROC", "False accepts", "True accepts") as axes:
        axes.set_xscale("symlog", linthresh=1e-3)
        axes.set_xticks([0, 0.001, 0.01, 0.1, 1], ["0", "0.001", "0.01", "0.1", "1"])
        for name, roc in curves.items():
            axes.plot(roc.false_accepts, roc.true_accepts, label=name)
    if recogniser.calibration:
        accepted = (pairs.scores > recogniser.calibration.threshold(far)) & ~np.isnan(pairs.cells)
        true, false = accepted[pairs.same].mean(), accepted[~pairs.same].mean()
        report.figures |= {"far": far, "true_pairs_accepted": true, "false_pairs_accepted": false}
        report.paragraph(
            f"At the recogniser's own threshold for a rate of {far:g}, it accepts {true:.2%} of "
            f"the true pairs and {false:.2%} of the false ones."
        )
    if scores_stem:
        for name, (scores, _) in results.items():
            pairs.write_scores(scores, scores_stem.with_name(f"{scores_stem.name}_{name}"))
    return report


def _cross_validated(pairs: ScoredPairs, kappa: float | None) -> tuple[Floats, float]:
    """Each pair's score, fused unless `kappa` is None, and the accuracy."""
    final, right = np.empty(len(pairs.same)), np.empty(len(pairs.same), bool)
    for fold in np.unique(pairs.folds):
        test = pairs.folds == fold
        scores = pairs.scores if kappa is None else _fused(pairs, kappa, ~test)
        roc = Roc.of(scores[~test], pairs.same[~test])
        best = roc.thresholds[np.argmax(roc.true_accepts - roc.false_accepts)]
        final[test], right[test] = scores[test], (scores[test] > best) == pairs.same[test]
    return final, float(right.mean())


def _fused(pairs: ScoredPairs, kappa: float, may_fit: Bools) -> Floats:
    soft = soft_distance(pairs.cells, ShapeMap.of(HeadModel.default()).size, kappa)
    found, rng = ~np.isnan(soft), np.random.default_rng(0)
    each = max(round(FUSION_SHARE * len(soft) / 2), _FEWEST_TO_FUSE)
    kinds = (np.flatnonzero(may_fit & found & kind) for kind in (pairs.same, ~pairs.same))
    chosen = np.concatenate([rng.permutation(kind)[:each] for kind in kinds])
    fusion = Fusion.fit(pairs.scores[chosen], soft[chosen], pairs.same[chosen])
    fused = fusion(pairs.scores, soft)
    return np.where(found, fused, min(np.nanmin(fused), pairs.scores.min()))
