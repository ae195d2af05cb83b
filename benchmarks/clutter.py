"""`sellion.solve` among spurious landmarks, beside OpenCV's USAC on the mean head."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.processes import one_core
from sellion.evaluate import aflw, clutter
from sellion.evaluate.clutter import Query
from sellion.evaluate.pose import with_prototypes
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel, landmark_map

TARGET_PERCENT = {0: 98, 4: 96, 8: 96, 16: 90}
PURE_COUNTS = (5, 21, 84, 336, 1050)
Solve = Callable[[Query], Floats | None]


def ours(model: HeadModel, query: Query) -> Floats | None:
    return clutter.rotations([query.solve(model)])[0]


def usac(mean_mm: Floats, query: Query) -> Floats | None:
    camera, options = query.camera, cv2.UsacParams()
    options.threshold, options.maxIterations = 10, 20_000
    matrix = np.array([[camera.fx_px, 0, camera.cx_px], [0, camera.fy_px, camera.cy_px], [0, 0, 1]])
    found, _, turn, _, _ = cv2.solvePnPRansac(
        mean_mm[query.types], query.points_px, matrix, None, params=options
    )
    return cv2.Rodrigues(turn)[0] if found else None


def in_turns(solvers: Sequence[Solve], queries: Sequence[Query]) -> list[tuple[list, float]]:
    """Each one's rotations and mean CPU time in ms, taking turns at every 25 queries."""
    rotations, spent_s = [[] for _ in solvers], np.zeros(len(solvers))
    with one_core():
        for start in range(0, len(queries), 25):
            for i, solver in enumerate(solvers):
                started_s = time.process_time()
                rotations[i] += [solver(query) for query in queries[start : start + 25]]
                spent_s[i] += time.process_time() - started_s
    return list(zip(rotations, 1000 * spent_s / len(queries), strict=True))


def run(context: Context) -> list[Figure]:
    labels = aflw.read_labels(context.data / "aflw2000", clutter.MAX_YAW_DEG)
    labels = labels[:: 10 if context.quick else 1]
    model = HeadModel.default()
    mean_mm = landmark_map("aflw21").interpolate(model.mean_mm).astype(float)
    solvers = partial(ours, model), partial(usac, mean_mm)
    tenfold = partial(ours, with_prototypes(model, 10_000))
    # Trees grow once, on first use; other queries than the timed ones grow them.
    in_turns([solvers[0], tenfold], clutter.queries(labels, 4, clutter.SCENES[1], seed=1))
    clean = in_turns(solvers, clutter.queries(labels, 0))
    offsets = [aflw.score(labels, rotations).offset for rotations, _ in clean]

    def percents(results):
        pairs = zip(results, offsets, strict=False)
        return [100 * aflw.score(labels, r, o).within(clutter.WITHIN_DEG) for (r, _), o in pairs]

    figures = []
    for ratio in clutter.RATIOS:
        results = in_turns([*solvers, tenfold], clutter.queries(labels, ratio))
        our_ms, peer_ms, tenfold_ms = (each_ms for _, each_ms in results)
        target = at_least(TARGET_PERCENT[ratio]) if ratio in TARGET_PERCENT else None
        faster = at_most(0.25 if ratio == 8 else 0.5, times_peer=True)
        name = f"Clutter, p_s {ratio}"
        figures += [
            Figure(f"{name}: within 15°, of {len(labels)}", *percents(results), "%", target),
            Figure(f"{name}: a query", our_ms, peer_ms, " ms", faster),
            Figure(
                f"{name}: time with 10× the hypotheses", tenfold_ms / our_ms, None, "×", at_most(2)
            ),
        ]
    for scene in clutter.SCENES[1:]:
        for ratio in (0, 4, 8):
            results = in_turns(solvers, clutter.queries(labels, ratio, scene))
            figures.append(Figure(f"Clutter, p_s {ratio}, {scene.name}", *percents(results), "%"))
    for count in PURE_COUNTS:
        trials = min(1000, 100_000 // count) // (10 if context.quick else 1)
        percent = 100 * clutter.false_finds(count, trials)
        figures.append(
            Figure(
                f"{count} spurious points alone: found, of {trials}", percent, None, "%", at_most(1)
            )
        )
    return figures
