"""An anthropometric survey: means, deviations and correlations of head dimensions, by sex."""

import os
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Bools, Floats
from sellion.head.dimensions import DIMENSIONS, measure
from sellion.head.model import DATA_DIR, TEMPLATE_PATH, HeadModel
from sellion.tables import Row, as_key, read_table

SURVEY_PATH = DATA_DIR / "survey.csv"
SEXES = ("male", "female")

_REQUIRED = ("dimension", "mean_male_mm", "sd_male_mm", "mean_female_mm", "sd_female_mm")
_LARGEST_SD_SHARE = 0.3  # of the mean; beyond it, draws come close to negative lengths
_LEAST_SD_MM = 0.01
_NEWTON_STEPS = 300


@dataclass(frozen=True, eq=False)
class Survey:
    """Figures for D dimensions.

    Attributes:
        names: keys of `DIMENSIONS`.
        mean_mm: (2, D), a row for each of `SEXES`.
        sd_mm: (2, D) likewise.
        correlation: (D, D) within one sex, taken to hold for both.
        direct: (D,) true where the very dimension was measured, false for a proxy.
    """

    names: tuple[str, ...]
    mean_mm: Floats
    sd_mm: Floats
    correlation: Floats
    direct: Bools

    def draw_mm(self, sexes: Bools, rng: np.random.Generator) -> Floats:
        """Correlated dimensions, (N, D), of N people. `sexes` indexes `SEXES`: true is female."""
        scores = rng.standard_normal((len(sexes), len(self.names)))
        rows = sexes.astype(int)
        correlated = scores @ np.linalg.cholesky(self.correlation).T
        drawn_mm: Floats = self.mean_mm[rows] + self.sd_mm[rows] * correlated
        return drawn_mm

    def pooled(self) -> tuple[Floats, Floats]:
        """Mean and covariance of equally many men and women, in mm and mm²."""
        within = self.correlation * (self.sd_mm.T @ self.sd_mm) / 2
        half_gap_mm = (self.mean_mm[0] - self.mean_mm[1]) / 2
        return self.mean_mm.mean(axis=0), within + np.outer(half_gap_mm, half_gap_mm)


def read_survey(path: str | os.PathLike[str] = SURVEY_PATH) -> Survey:
    """Read a survey table, by default the shipped one. docs/head-model.md gives the layout."""
    rows: dict[str, Row] = {}
    for row in read_table(path, _REQUIRED):
        name = as_key(row.cells["dimension"])
        if name not in DIMENSIONS:
            choices = ", ".join(get_close_matches(name, DIMENSIONS, n=1) or DIMENSIONS)
            raise row.error(f"unknown dimension {row.cells['dimension']!r}: try {choices}")
        if name in rows:
            raise row.error(f"{name} was already given on line {rows[name].line}")
        rows[name] = row
    if not rows:
        raise InputError(f"{path}: no dimensions below the header")
    for column in row.cells:  # other columns are the user's own, but a slip would lose figures
        meant = get_close_matches(column, [*DIMENSIONS, "quality"], n=1, cutoff=0.85)
        if meant and meant != [column]:
            raise InputError(f"{path}: unknown column {column}: try {meant[0]}")
    names = tuple(name for name in DIMENSIONS if name in rows)  # row order must not change draws
    template = HeadModel.load(TEMPLATE_PATH)
    usual_mm = measure(template.mean_mm, names).tolist()
    figures_mm = [_figures_mm(rows[name], mm) for name, mm in zip(names, usual_mm, strict=True)]
    mean_mm, sd_mm = np.transpose(figures_mm, (1, 2, 0))
    correlation = _completed(_given_correlation(rows, names), _model_correlation(template, names))
    if correlation is None:
        raise InputError(f"{path}: the correlations cannot all hold at once: check them for slips")
    return Survey(names, mean_mm, sd_mm, correlation, np.array([_direct(rows[n]) for n in names]))


def _figures_mm(row: Row, usual_mm: float) -> tuple[list[float], list[float]]:
    means_mm = [row.number(f"mean_{sex}_mm") for sex in SEXES]
    sds_mm = [row.number(f"sd_{sex}_mm") for sex in SEXES]
    for sex, mean_mm, sd_mm in zip(SEXES, means_mm, sds_mm, strict=True):
        if not usual_mm / 2 < mean_mm < usual_mm * 2:
            raise row.error(
                f"mean_{sex}_mm is {mean_mm:g}, but this dimension is about {usual_mm:.0f} mm: "
                "is it in millimetres?"
            )
        if not _LEAST_SD_MM <= sd_mm <= _LARGEST_SD_SHARE * mean_mm:
            raise row.error(
                f"sd_{sex}_mm is {sd_mm:g}: it must be at least {_LEAST_SD_MM} and at most "
                f"{_LARGEST_SD_SHARE:.0%} of the mean"
            )
    return means_mm, sds_mm


def _direct(row: Row) -> bool:
    quality = as_key(row.cells.get("quality", "")) or "direct"
    if quality not in ("direct", "proxy"):
        raise row.error(f"quality is {row.cells['quality']!r}: write direct or proxy")
    return quality == "direct"


def _given_correlation(rows: dict[str, Row], names: tuple[str, ...]) -> Floats:
    """From the columns named after dimensions, either triangle being enough. NaN where empty."""
    matrix = np.full((len(names), len(names)), np.nan)
    np.fill_diagonal(matrix, 1)
    for i, row in enumerate(rows[name] for name in names):
        for j, other in enumerate(names):
            if not row.cells.get(other):
                continue
            value = row.number(other)
            if abs(value) > 1:
                raise row.error(f"the correlation with {other} is {value:g}, outside -1 to 1")
            if abs(value - matrix[i, j]) > 0.005:
                raise row.error(f"the correlation with {other} is {value:g}, not {matrix[i, j]:g}")
            matrix[i, j] = matrix[j, i] = value
    return matrix


def _model_correlation(model: HeadModel, names: tuple[str, ...]) -> Floats:
    changes_mm = measure(model.mean_mm + model.shape_mm, names) - measure(model.mean_mm, names)
    changes = changes_mm.astype(float) / np.linalg.norm(changes_mm, axis=0)
    # Loosened, because on a mesh some dimensions all but fix others.
    loosened: Floats = 0.9 * changes.T @ changes + 0.1 * np.eye(len(names))
    return loosened


def _completed(given: Floats, prior: Floats) -> Floats | None:
    """The correlation matrix with the `given` entries that is closest to `prior`, if there is one.

    Zeros in the gaps would pair long faces with short noses. This is covariance selection: the
    prior's inverse changes only at the given entries, by damped Newton steps.
    """
    i, j = np.nonzero(np.triu(~np.isnan(given)))
    precision = np.linalg.inv(prior)
    for _ in range(_NEWTON_STEPS):
        matrix: Floats = np.linalg.inv(precision)
        if np.linalg.eigvalsh(matrix)[0] < 1e-5:
            break
        excess = (matrix - given)[i, j]
        if np.abs(excess).max() < 1e-7:
            return matrix
        hessian = matrix[i][:, i] * matrix[j][:, j] + matrix[i][:, j] * matrix[j][:, i]
        step = np.linalg.solve(hessian, excess)
        step /= 1 + np.sqrt(2 * excess @ step)  # short enough to stay positive definite
        precision[i, j] += step
        precision[j, i] += step
    return None
