"""Pose from landmarks (Proença et al., section V-A), and from the photos for comparison."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sellion.errors import InputError
from sellion.evaluate import aflw, clutter
from sellion.evaluate.report import Progress, Report, no_progress
from sellion.fitting.hypotheses import Prototypes
from sellion.geometry import HeadPose, Lens
from sellion.geometry.arrays import Floats
from sellion.head import HeadModel, landmark_map
from sellion.head.raster import rasterise
from sellion.jobs import analyze, solve
from sellion.jobs.frames import OnError, raise_error

PROTOTYPE_COUNTS = (250, 500, 1000)
_YAW_BANDS_DEG = (0, 30), (30, 60), (60, 99)
_LIMITS_DEG = np.arange(0, 45.1, 0.5)
_RENDERED_SIZE_PX = 640, 480
_MARKING_NOISE_PX, _HIDDEN_BEHIND_MM = 1.0, 10.0


def with_prototypes(model: HeadModel, count: int, seed: int = 0) -> HeadModel:
    return replace(model, parts={**model.parts, **Prototypes.draw(count, seed=seed).parts})


def evaluate_pose(
    folder: Path,
    model: HeadModel | None = None,
    lens: Lens | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    on_error: OnError = raise_error,
) -> Report:
    report, model = Report("Head pose on AFLW2000"), model or HeadModel.default()
    labels = aflw.read_labels(folder, on_error=on_error)
    asked = clutter.queries(labels, 0, lens=lens)
    scores = {}
    for i, count in enumerate(PROTOTYPE_COUNTS):
        progress("marked points", i / len(PROTOTYPE_COUNTS))
        indexed = with_prototypes(model, count, seed)
        solutions = [query.solve(indexed) for query in asked]
        scores[f"{count} prototypes"] = aflw.score(labels, clutter.rotations(solutions))
    if any(label.photo.is_file() for label in labels):
        scores["photos"] = aflw.score(labels, _from_photos(labels, model, lens, progress, on_error))
    report.paragraph(
        f"{len(labels)} faces with no angle beyond {aflw.LARGEST_ANGLE_DEG}°, solved from the 21 "
        "marked points, and tracked in the photos where those are present. One constant rotation "
        "between the two head frames is removed from each."
    )
    yaws_deg = np.array([abs(label.xyz_deg[1]) for label in labels])
    rows = {name: _summary(score, yaws_deg) for name, score in scores.items()}
    keys = list(next(iter(rows.values())))
    report.table(
        "Errors", ["", *rows], [[key, *(row[key] for row in rows.values())] for key in keys]
    )
    report.figures |= {"faces": len(labels), "pose": rows}

    last = scores[f"{PROTOTYPE_COUNTS[-1]} prototypes"]
    signed_deg = last.signed_deg[last.found & (yaws_deg <= clutter.MAX_YAW_DEG)] * (-1, 1, 1)
    _box_plot(
        report,
        "Rotation errors within ±45° of yaw (Fig. 9)",
        "degrees",
        signed_deg,
        ["pitch", "yaw", "roll"],
    )
    with report.plot(
        "Cumulative error (Fig. 9)", "geodesic error, degrees", "share of faces"
    ) as axes:
        for name, score in scores.items():
            axes.plot(_LIMITS_DEG, [score.within(limit) for limit in _LIMITS_DEG], label=name)
    _add_translation(report, model, min(len(labels), 300), seed, progress)
    return report


def _from_photos(
    labels: Sequence[aflw.Label],
    model: HeadModel,
    lens: Lens | None,
    progress: Progress,
    on_error: OnError,
) -> list[Floats | None]:
    found: list[Floats | None] = []
    for i, label in enumerate(labels):
        progress("photos", i / len(labels))
        try:
            faces = analyze(label.photo, camera=lens or aflw.LENS, head_model=model)
        except InputError as error:
            on_error(error)
            faces = []
        faces = [face for face in faces if face.box.contains(*label.marked.centre_px)]
        best = max(faces, key=lambda face: face.box.overlap(label.marked), default=None)
        found.append(None if best is None else best.pose.camera_from_head)
    return found


def _summary(score: aflw.Score, yaws_deg: Floats) -> dict[str, float | None]:
    def mean(values: Floats) -> float | None:
        return float(np.nanmean(values)) if np.isfinite(values).any() else None

    row = {
        "found": float(score.found.mean()),
        "within_15_deg": score.within(clutter.WITHIN_DEG),
        "mean_absolute_deg": mean(score.errors_deg),
        "geodesic_deg": mean(score.geodesic_deg),
    }
    for low, high in _YAW_BANDS_DEG:
        band = (low <= yaws_deg) & (yaws_deg < high)
        row[f"found_yaw_{low}_to_{high}"] = mean(score.found[band] * 1.0)
        row[f"geodesic_deg_yaw_{low}_to_{high}"] = mean(score.geodesic_deg[band])
    return row | {"constant_rotation_deg": float(np.degrees(score.offset.magnitude()))}


def _add_translation(
    report: Report, model: HeadModel, count: int, seed: int, progress: Progress
) -> None:
    """No photo has a true position, so heads of the model's population are rendered."""
    rng, camera = np.random.default_rng(seed), Lens().for_size(*_RENDERED_SIZE_PX)
    places, errors_mm = landmark_map("aflw21"), []
    for i in range(count):
        progress("rendered heads", i / count)
        x_mm, y_mm, z_mm = rng.uniform(400, 1000) * np.append(rng.uniform(-0.2, 0.2, 2), 1)
        yaw_deg, pitch_deg, roll_deg = rng.uniform(-1, 1, 3) * (90, 30, 30)
        pose = HeadPose.from_angles(yaw_deg, pitch_deg, roll_deg, (x_mm, y_mm, z_mm), "yaw-first")
        vertices_mm = pose.to_camera_mm(model.vertices_mm(rng.normal(size=len(model.shape_mm))))
        drawn = np.c_[camera.project_px(vertices_mm), vertices_mm[:, 2]]
        depth_mm = rasterise(drawn, model.triangles, _RENDERED_SIZE_PX).depth
        points_mm = places.interpolate(vertices_mm)
        points_px = camera.project_px(points_mm)
        cols, rows = np.rint(points_px).clip(0, np.subtract(_RENDERED_SIZE_PX, 1)).astype(int).T
        points_px += rng.normal(0, _MARKING_NOISE_PX, points_px.shape)
        points_px[points_mm[:, 2] > depth_mm[rows, cols] + _HIDDEN_BEHIND_MM] = np.nan
        if face := solve(points_px, scheme="aflw21", camera=camera, head_model=model).face:
            errors_mm.append(np.subtract(face.pose.position_mm, pose.position_mm))
    table_mm = np.reshape(errors_mm, (-1, 3))
    medians_mm = dict(zip("xyz", np.median(abs(table_mm), axis=0).tolist(), strict=True))
    report.figures["translation"] = {"found": len(table_mm) / count, "median_error_mm": medians_mm}
    report.paragraph(
        f"{count} heads of the model's population were rendered 0.4 to 1 m from a known camera, "
        "out to full profile, and solved from their visible landmarks with "
        f"{_MARKING_NOISE_PX:g} px of noise. "
        "Most of the error in z is the unknown size of the head."
    )
    _box_plot(report, "Translation errors on rendered heads (Fig. 9)", "mm", table_mm, list("xyz"))


def _box_plot(report: Report, caption: str, unit: str, errors: Floats, names: list[str]) -> None:
    with report.plot(caption, "", unit) as axes:
        axes.boxplot(list(errors.T), tick_labels=names, sym="+")
