"""Synthesised heads, measured again and compared with the survey's direct dimensions."""

import time

import numpy as np

from benchmarks.context import Context
from benchmarks.figures import Figure, at_most
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel
from sellion.head.dimensions import measure
from sellion.head.survey import Survey, read_survey
from sellion.head.synthesis import synthesise

SEED = 1  # not the shipped model's, so these are other heads
BATCH = 500


def compare(
    name: str, survey: Survey, lengths_mm: Floats, mean_mm: Floats, covariance: Floats
) -> list[Figure]:
    """The worst miss in mean, deviation and correlation."""
    direct = survey.direct
    sd_mm = np.sqrt(np.diag(covariance))
    mean_miss = np.abs(lengths_mm.mean(axis=0) - mean_mm)[direct].max()
    sd_miss = np.abs(lengths_mm.std(axis=0, ddof=1) / sd_mm - 1)[direct].max()
    misses = np.abs(np.corrcoef(lengths_mm.T) - covariance / np.outer(sd_mm, sd_mm))
    return [
        Figure(f"{name}: worst mean", float(mean_miss), unit=" mm", target=at_most(1)),
        Figure(f"{name}: worst deviation", float(100 * sd_miss), unit="%", target=at_most(15)),
        Figure(
            f"{name}: worst correlation",
            float(misses[direct][:, direct].max()),
            target=at_most(0.1),
        ),
    ]


def run(context: Context) -> list[Figure]:
    survey = read_survey()
    count = 6_000 if context.quick else 20_000
    batches = [slice(start, start + BATCH) for start in range(0, count, BATCH)]

    started_s = time.process_time()
    population = synthesise(survey, count, SEED)
    population.model()
    figures = [Figure(f"Synthesis of {count:,} heads", time.process_time() - started_s, unit=" s")]

    lengths_mm = np.vstack([measure(population.vertices_mm(b), survey.names) for b in batches])
    for sex, name in enumerate(("Synthesised men", "Synthesised women")):
        covariance = survey.correlation * np.outer(survey.sd_mm[sex], survey.sd_mm[sex])
        own_mm = lengths_mm[population.female == sex]
        figures += compare(name, survey, own_mm, survey.mean_mm[sex], covariance)

    model = HeadModel.default()
    shapes = np.random.default_rng(SEED).standard_normal((count, len(model.shape_mm)))
    lengths_mm = np.vstack([measure(model.vertices_mm(shapes[b]), survey.names) for b in batches])
    return figures + compare("Shipped model, sexes pooled", survey, lengths_mm, *survey.pooled())
