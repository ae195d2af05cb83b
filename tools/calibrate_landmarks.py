"""Rebuild the mediapipe468 map and the landmark network's errors from the London Set.

Real portraits give each point's place, its bias when seen from the front, and its noise. No photo
has a true pose, so how the bias changes with the view comes from those same people's heads,
rendered at known poses. The people that benchmarks render are left out.
"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from register_landmarks import MIDLINE, PAIRED, mean_face, register, write_map
from scipy.optimize import nnls

from sellion.evaluate import london
from sellion.evaluate.rendering import render_head
from sellion.fitting import Estimate, HeadFitter, NetworkErrors
from sellion.fitting.network_errors import SHIPPED_PATH, view_terms
from sellion.geometry import Camera, HeadPose
from sellion.geometry.arrays import Floats, Ints, Pixels
from sellion.head import ACTION_NAMES, HeadModel, LandmarkMap
from sellion.head.model import DATA_DIR
from sellion.imaging import Picture
from sellion.networks import Crop, FaceDetector, Landmarker
from sellion.tracking.finder import FaceFinder

USED_LANDMARKS = 160
QUIRKS = 14
# Outline extremes, which set the box and the crop; inner lips; lids; brows.
ALWAYS_USED = (10, 234, 14, 81, 178, 158, 160, 144, 153, 105, 107, 70)
# The right eye's upper and lower lid. Only the gap between them tells a blink: the network
# moves a whole eye up or down for other reasons.
LIDS = ([158, 159, 160], [153, 145, 144])

_CAMERA = Camera.from_focal(320, 320, 900)
_ALL = np.arange(468)
_FLIP = np.c_[[-1, 1, 1]]


class Rendered(NamedTuple):
    person: int
    truth: Estimate
    true_mm: Floats
    """(468, 3) in the head frame."""
    points_px: Floats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the London Set, a folder for each person")
    parser.add_argument("--renders", type=int, default=40, help="for each person")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    model, rng = HeadModel.default(), np.random.default_rng(options.seed)
    people = london.people(options.london, held_out=False)

    detector, landmarker = FaceDetector(), Landmarker()
    real = {
        (person, mood, view): _landmarks(detector, landmarker, _read(person, mood, view))
        for person in people
        for mood in ("neutral", "smiling")
        for view in london.VIEWS
    }
    face, twins = mean_face(np.array([real[person, "neutral", "front"] for person in people]))
    places, offsets_mm, depth_scale, usual_shape = register(model, face, twins)
    terms = len(view_terms(Estimate(np.eye(3), np.array([0, 0, 1.0]), np.zeros(0))))
    bias_mm, log_sigma_mm = np.zeros((2, terms, 3, 468), np.float32)
    bias_mm[0], log_sigma_mm[0] = offsets_mm.T, np.log([[1], [1], [2]])
    action_bias_mm = np.zeros((len(model.action_names), 3, 468), np.float32)
    face_mm = places.interpolate(model.vertices_mm(usual_shape)) + offsets_mm
    usual_mm = places.interpolate(model.vertices_mm(usual_shape) - model.mean_mm).T
    lid_gaps = np.zeros((2, 468))
    for gap, (upper, lower) in zip(lid_gaps, (twins[np.array(LIDS)], LIDS), strict=True):
        gap[upper], gap[lower] = 1, -1
        gap[:] /= np.linalg.norm(gap @ face_mm)
    errors = NetworkErrors(
        _ALL, depth_scale, bias_mm, log_sigma_mm, action_bias_mm, bias_mm[:0], lid_gaps, usual_mm
    )

    finder = FaceFinder(HeadFitter(model, errors, places))
    heads = [
        london.TexturedHead.fit(finder, [_read(person, "neutral", v) for v in london.VIEWS])
        for person in people
    ]
    rendered = list(_render(finder, landmarker, places, heads, options.renders, rng))
    change_mm = _bias_by_view(rendered, depth_scale)
    faces = [(real[p, "neutral", "front"], real[p, "smiling", "front"]) for p in people]
    smile_mm = _smile_bias(finder.fitter, faces, depth_scale)
    action_bias_mm[ACTION_NAMES.index("smile")] = (smile_mm + smile_mm[:, twins] * _FLIP) / 2
    change_mm = (change_mm + _mirrored(change_mm, twins) * _FLIP) / 2
    errors = replace(errors, bias_mm=np.float32(bias_mm + change_mm))

    at_rest = [
        points for (_, mood, _), points in real.items() if mood == "neutral" and points is not None
    ]
    rigid = replace(errors, action_bias_mm=-finder.fitter.surface.action_mm)
    errors = replace(errors, quirks_mm=_quirks(HeadFitter(model, rigid, places), at_rest, twins))

    outputs = [
        (points, london.LENS.for_size(540, 540)) for points in real.values() if points is not None
    ]
    outputs += [(render.points_px, _CAMERA) for render in rendered[::4]]
    for _ in range(2):
        log_sigma_mm = _noise_by_view(HeadFitter(model, errors, places), outputs)
        errors = replace(errors, log_sigma_mm=(log_sigma_mm + _mirrored(log_sigma_mm, twins)) / 2)

    used = _spread_out(face, twins)
    errors = replace(
        errors,
        landmarks=used,
        bias_mm=errors.bias_mm[..., used].copy(),
        log_sigma_mm=errors.log_sigma_mm[..., used].copy(),
        usual_mm=errors.usual_mm[..., used].copy(),
        quirks_mm=errors.quirks_mm[..., used].copy(),
        action_bias_mm=errors.action_bias_mm[..., used].copy(),
    )
    write_map(DATA_DIR / "landmarks" / "mediapipe468.csv", places)
    np.savez(SHIPPED_PATH, **asdict(errors))
    print(f"{len(people)} people, {len(rendered)} renders; depth scale {depth_scale:.2f}")


def _read(person: Path, mood: str, view: str) -> Pixels:
    return np.asarray(Image.open(person / f"{mood}_{view}.jpg"))


def _landmarks(detector: FaceDetector, landmarker: Landmarker, rgb: Pixels) -> Floats | None:
    """The network's output on a crop made from its own first look."""
    picture = Picture.from_array(rgb)
    points_px = landmarker(
        picture, Crop.around_detection(detector.detect_near(picture)[0])
    ).points_px
    right, left = PAIRED["ectocanthus"]
    dx, dy, _ = points_px[left] - points_px[right]
    seen = landmarker(picture, Crop.around_points(points_px[:, :2], np.arctan2(dy, dx)))
    return seen.points_px if seen.presence > 0.5 else None


def _render(
    finder: FaceFinder,
    landmarker: Landmarker,
    places: LandmarkMap,
    heads: list[london.TexturedHead],
    each: int,
    rng: np.random.Generator,
) -> Iterator[Rendered]:
    model = finder.fitter.model
    for person, head in enumerate(heads):
        for _ in range(each):
            angles_deg = rng.uniform(-1, 1, 3) * [68, 36, 10] * rng.uniform(0.6, 1, 3) ** 0.5
            pose = HeadPose.from_angles(*angles_deg, (0, -30, rng.uniform(900, 1500)), "yaw-first")
            # Each skin is put on many shapes, or a few faces' quirks would pass for bias.
            shape = 0.7 * head.shape + rng.normal(0, 0.7, len(head.shape))
            vertices_mm = model.vertices_mm(shape, head.actions)
            blotches = rng.integers(0, 256, (rng.integers(1, 8), rng.integers(1, 8), 3), np.uint8)
            rgb = render_head(
                cv2.resize(blotches, (_CAMERA.width_px, _CAMERA.height_px)),
                _CAMERA,
                pose,
                vertices_mm,
                model.triangles,
                head.photos,
                light=tuple(rng.normal(0, 0.15, 3)),
            )
            truth = Estimate.from_pose(pose, head.actions)
            crop = finder.outline(truth, finder.fitter.surface.rest_mm(shape), _CAMERA).crop
            seen = landmarker(Picture.from_array(rgb), crop)
            if seen.presence > 0.5:
                yield Rendered(person, truth, places.interpolate(vertices_mm), seen.points_px)


def _bias_by_view(rendered: list[Rendered], depth_scale: float) -> Floats:
    """The (terms, 3, 468) change of bias from the frontal view."""
    misses_mm = []
    for _, truth, true_mm, points_px in rendered:
        camera_mm = truth.as_pose().to_camera_mm(true_mm)
        mm_per_px = camera_mm[:, 2:] / _CAMERA.fx_px
        across_mm = (points_px[:, :2] - _CAMERA.project_px(camera_mm)) * mm_per_px
        depth_mm = points_px[:, 2] * depth_scale * truth.position_mm[2] / _CAMERA.fx_px
        depth_mm -= camera_mm @ truth.position_mm / np.linalg.norm(truth.position_mm)
        misses_mm.append(np.c_[across_mm, depth_mm - depth_mm.mean()] @ truth.camera_from_head)
    views = np.array([view_terms(render.truth)[1:] for render in rendered])
    who = np.eye(rendered[-1].person + 1)[[render.person for render in rendered]]
    design, targets = np.c_[views, who], np.reshape(misses_mm, (len(rendered), -1))
    weights = np.ones((len(design), 1))
    for _ in range(4):  # the network sometimes loses a face and still reports it
        solution = np.linalg.lstsq(design * weights, targets * weights, rcond=None)[0]
        rms_mm = (targets - design @ solution).std(axis=1, keepdims=True)
        weights = 1 / np.hypot(1, rms_mm / (1.5 * np.median(rms_mm)))
    solution = solution.reshape(len(solution), 468, 3)
    change_mm = np.concatenate([np.zeros((1, 468, 3)), solution[: views.shape[1]]])
    return change_mm.swapaxes(1, 2)


def _smile_bias(
    fitter: HeadFitter, faces: list[tuple[Floats, Floats]], depth_scale: float
) -> Floats:
    """(3, 468): what the actions leave unexplained of the mean smile, for each unit of smile.

    On average people hold their heads alike in both photos, so any mean turn is the network's.
    """
    camera, changes_mm = london.LENS.for_size(540, 540), []
    steady = [MIDLINE["sellion"], *PAIRED["ectocanthus"], *PAIRED["endocanthus"]]
    for neutral_px, smiling_px in faces:
        estimate = fitter.fit(neutral_px, camera).estimate
        change_px = (smiling_px - neutral_px) * [1, 1, depth_scale]
        change_mm = change_px * estimate.position_mm[2] / camera.fx_px @ estimate.camera_from_head
        changes_mm.append(change_mm - change_mm[steady].mean(axis=0))
    action_mm = fitter.surface.action_mm[:-2]  # the lids have their own bias
    design = action_mm[:, :2].reshape(len(action_mm), -1).T
    amounts = np.array([nnls(design, change_mm.T[:2].ravel())[0] for change_mm in changes_mm])
    left_mm = np.swapaxes(changes_mm, 1, 2) - np.tensordot(amounts, action_mm, 1)
    smiles = amounts[:, ACTION_NAMES.index("smile")]
    # Half of it: broad smiles do not carry the bias on in proportion, and would turn the head.
    return np.tensordot(smiles, left_mm, 1) / (smiles @ smiles) / 2


def _quirks(fitter: HeadFitter, faces: list[Floats], twins: Ints) -> Floats:
    """The leading directions of what shape alone leaves unexplained in faces at rest."""
    fits = [fitter.fit(points_px, london.LENS.for_size(540, 540)) for points_px in faces]
    left_mm = np.array([fit.estimate.camera_from_head.T @ fit.residuals_mm for fit in fits])
    left_mm = np.concatenate([left_mm, left_mm[..., twins] * _FLIP])
    _, lengths, directions = np.linalg.svd(left_mm.reshape(len(left_mm), -1), full_matrices=False)
    # Studio volunteers vary less than everyone does.
    quirks_mm = 1.5 * directions * lengths[:, None] / np.sqrt(len(left_mm))
    return quirks_mm[:QUIRKS].reshape(QUIRKS, 3, -1).astype(np.float32)


def _noise_by_view(fitter: HeadFitter, outputs: list[tuple[Floats, Camera]]) -> Floats:
    """(terms, 3, 468) polynomials for the log of each point's residual."""
    fits = [fitter.fit(points_px, camera) for points_px, camera in outputs]
    views = np.array([view_terms(fit.estimate) for fit in fits])
    squares = np.array([fit.residuals_mm.ravel() ** 2 + 0.3**2 for fit in fits])
    ridge = 3 * np.diag(np.arange(views.shape[1]) > 0)
    solution = np.linalg.solve(views.T @ views + ridge, views.T @ np.log(squares) / 2)
    solution[0] += np.log((squares / np.exp(2 * views @ solution)).mean(axis=0)) / 2
    return solution.reshape(-1, 3, 468).astype(np.float32)


def _mirrored(polynomials: Floats, twins: Ints) -> Floats:
    """What each point's twin has in the mirrored view."""
    pose = HeadPose.from_angles(20, 20, 0, (0, 0, 1))
    mirror = HeadPose.from_angles(-20, 20, 0, (0, 0, 1))
    terms, flipped = (view_terms(Estimate.from_pose(p, np.zeros(0))) for p in (pose, mirror))
    return polynomials[..., twins] * np.sign(terms * flipped)[:, None, None]


def _spread_out(face: Floats, twins: Ints) -> Ints:
    """The key points, then again and again the pair that is furthest from those chosen."""
    used = {*MIDLINE.values(), *(right for right, _ in PAIRED.values()), *ALWAYS_USED}
    used |= set(twins[list(used)].tolist())
    while len(used) < USED_LANDMARKS - 1:
        furthest = np.linalg.norm(face[:, None] - face[list(used)], axis=2).min(axis=1).argmax()
        used |= {int(furthest), int(twins[furthest])}
    return np.array(sorted(used))


if __name__ == "__main__":
    main()
