"""Robustness to clutter (Proença et al., section V-D), on AFLW2000's marked points."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sellion.evaluate import aflw
from sellion.evaluate.report import Progress, Report, no_progress
from sellion.geometry import Camera, Lens
from sellion.geometry.arrays import Bools, Floats, Ints
from sellion.head import HeadModel
from sellion.jobs import solve
from sellion.jobs.frames import OnError, raise_error
from sellion.tracking import Solution

MAX_YAW_DEG, WITHIN_DEG = 45, 15
RATIOS = (0, 1, 2, 4, 8, 16)
_PURE_COUNTS = (8, 21, 84, 336)


class Scene(NamedTuple):
    """How a face's marked points are spoilt."""

    name: str
    displaced: float = 0.0
    """The share of the genuine points that are moved to anywhere in the picture."""
    size_px: tuple[int, int] = aflw.SIZE_PX
    scale: float = 1.0
    any_landmark: bool = False
    """Whether spurious points also claim landmarks that were not marked, and have no rival."""


PLAIN = Scene("marked points")
SCENES = (
    PLAIN,
    Scene("a third displaced", displaced=1 / 3),
    Scene("a small head in a large frame", size_px=(1920, 1080), scale=0.3),
    Scene("clutter also on unmarked landmarks", any_landmark=True),
)


class Query(NamedTuple):
    types: Ints
    points_px: Floats
    is_genuine: Bools
    camera: Camera

    def solve(self, model: HeadModel | None = None) -> Solution:
        return solve(
            self.points_px, self.types, scheme="aflw21", camera=self.camera, head_model=model
        )


def queries(
    labels: Sequence[aflw.Label],
    ratio: float,
    scene: Scene = PLAIN,
    lens: Lens | None = None,
    seed: int = 0,
) -> list[Query]:
    """`ratio` is p_s: spurious points for each marked one, uniform over the picture."""
    rng, made = np.random.default_rng(seed), []
    crop = (lens or Lens()).for_size(*aflw.SIZE_PX)
    for label in labels:
        types = np.flatnonzero(~np.isnan(label.points_px[:, 0]))
        corner_px = rng.random(2) * np.subtract(
            scene.size_px, np.multiply(aflw.SIZE_PX, scene.scale)
        )
        points_px = label.points_px[types] * scene.scale + corner_px
        # The photo's own camera, scaled and shifted with it, keeps the label true.
        centre_px = (np.array([crop.cx_px, crop.cy_px]) * scene.scale + corner_px).tolist()
        camera = Camera(
            *scene.size_px, crop.fx_px * scene.scale, crop.fy_px * scene.scale, *centre_px
        )
        spurious = rng.choice(21 if scene.any_landmark else types, round(ratio * len(types)))
        is_genuine = np.arange(len(types) + len(spurious)) < len(types)
        is_genuine[rng.permutation(len(types))[: round(scene.displaced * len(types))]] = False
        all_px = rng.random((len(is_genuine), 2)) * scene.size_px
        all_px[is_genuine] = points_px[is_genuine[: len(types)]]
        order = rng.permutation(len(all_px))
        made.append(Query(np.r_[types, spurious][order], all_px[order], is_genuine[order], camera))
    return made


def rotations(solutions: Sequence[Solution]) -> list[Floats | None]:
    return [None if one.face is None else one.face.pose.camera_from_head for one in solutions]


def false_finds(count: int, trials: int, model: HeadModel | None = None, seed: int = 0) -> float:
    """The share of queries of `count` spurious points alone in which a head is found."""
    rng, camera = np.random.default_rng(seed), Lens().for_size(*aflw.SIZE_PX)
    found = 0
    for _ in range(trials):
        types = rng.permutation(21)[np.arange(count) % 21]
        query = Query(types, rng.random((count, 2)) * aflw.SIZE_PX, np.zeros(count, bool), camera)
        found += len(query.solve(model).faces)
    return found / trials


def evaluate_clutter(
    folder: Path,
    model: HeadModel | None = None,
    lens: Lens | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    on_error: OnError = raise_error,
) -> Report:
    report = Report("Pose from cluttered landmarks")
    labels = aflw.read_labels(folder, MAX_YAW_DEG, on_error)
    clean = [query.solve(model) for query in queries(labels, 0, PLAIN, lens)]
    offset = aflw.score(labels, rotations(clean)).offset
    offset_deg = float(np.degrees(offset.magnitude()))
    report.paragraph(
        f"{len(labels)} faces of AFLW2000 with a yaw within ±{MAX_YAW_DEG}°. p_s is the number of "
        "spurious points for each marked one, uniform over the picture. A constant rotation of "
        f"{offset_deg:.1f}° between the two head frames, measured without clutter, is removed."
    )
    scenes: dict[str, list[dict[str, float]]] = {}
    for scene in SCENES:
        rows = scenes[scene.name] = []
        for i, ratio in enumerate(RATIOS):
            progress(scene.name, i / len(RATIOS))
            asked = queries(labels, ratio, scene, lens, seed)
            rows.append({"p_s": ratio, **_measure(labels, asked, model, offset)})
        report.table(scene.name.capitalize(), list(rows[0]), [list(row.values()) for row in rows])
    pure = []
    for i, count in enumerate(_PURE_COUNTS):
        progress("clutter alone", i / len(_PURE_COUNTS))
        pure.append(
            {"points": count, "found": false_finds(count, min(len(labels), 300), model, seed)}
        )
    report.table("Clutter alone", list(pure[0]), [list(row.values()) for row in pure])
    report.figures |= {"faces": len(labels), "constant_rotation_deg": offset_deg}
    report.figures |= {"scenes": scenes, "clutter_alone": pure}
    for key, caption in (
        ("found", "Convergence (Fig. 13)"),
        ("within_15_deg", "Poses within 15°"),
        ("hypotheses_tried", "Hypotheses tried (Fig. 13)"),
    ):
        with report.plot(caption, "p_s", key.replace("_", " ")) as axes:
            for name, rows in scenes.items():
                axes.plot(RATIOS, [row[key] for row in rows], "o-", label=name)
    return report


def _measure(
    labels: Sequence[aflw.Label], asked: Sequence[Query], model: HeadModel | None, offset: Rotation
) -> dict[str, float]:
    started_s = time.process_time()
    solutions = [query.solve(model) for query in asked]
    each_ms = 1000 * (time.process_time() - started_s) / len(asked)
    score = aflw.score(labels, rotations(solutions), offset)
    truth = np.concatenate([query.is_genuine for query in asked])
    verdicts = np.concatenate([solution.genuine for solution in solutions])
    return {
        "found": float(score.found.mean()),
        "within_15_deg": score.within(WITHIN_DEG),
        "hypotheses_tried": float(np.mean([one.hypotheses_tried for one in solutions])),
        "genuine_recall": float(verdicts[truth].mean()),
        "genuine_precision": float((truth & verdicts).sum() / max(verdicts.sum(), 1)),
        "query_ms": each_ms,
    }
