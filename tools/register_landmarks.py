"""Place the landmark network's 468 points on the head mesh, from its mean output on real faces."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.interpolate import RBFInterpolator
from scipy.optimize import least_squares, linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from sellion.fitting.surface import SHAPE_DIRECTIONS
from sellion.geometry import HeadPose
from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel, LandmarkMap, landmark_map
from sellion.head.raster import rasterise

# Points whose anatomy is plain: the network's number, and its twin's on the subject's left.
MIDLINE = {
    "sellion": 168,
    "pronasale": 4,
    "subnasale": 2,
    "labiale_superius": 0,
    "labiale_inferius": 17,
    "stomion": 13,
    "menton": 152,
}
PAIRED = {
    "ectocanthus": (33, 263),
    "endocanthus": (133, 362),
    "palpebrale_superius": (159, 386),
    "palpebrale_inferius": (145, 374),
    "cheilion": (61, 291),
    "alare": (129, 358),
}
# Closed lips touch, so nearness alone could tie a point to the wrong one.
UPPER_LIP = (0, 11, 12, 13, 37, 38, 39, 40, 41, 42, 72, 73, 74, 80, 81, 82, 183, 184, 185, 191)
LOWER_LIP = (14, 15, 16, 17, 77, 84, 85, 86, 87, 88, 89, 90, 91, 95, 96, 146, 178, 179, 180, 181)

_ANCHOR_SIGMA_MM = np.array([1.0, 1.0, 2.5])
_LIP_OPENING = 0.3


class Registration(NamedTuple):
    places: LandmarkMap
    offsets_mm: Floats
    """(468, 3) from each place to where the network puts its point."""
    depth_scale: float
    shape: Floats


def mean_face(faces_px: Floats) -> tuple[Floats, Ints]:
    """The symmetric mean of frontal (F, 468, 3) outputs, and each point's mirror twin."""
    mean = faces_px[0] - faces_px[0].mean(axis=0)
    for _ in range(3):
        aligned = [trimesh.registration.procrustes(f, mean, reflection=False)[1] for f in faces_px]
        mean = np.mean(aligned, axis=0)
    right, left = np.transpose(list(PAIRED.values()))
    across = (mean[left] - mean[right]).sum(axis=0)
    mean = mean @ trimesh.geometry.align_vectors(across, [1, 0, 0])[:3, :3].T
    mean[:, 0] -= mean[:, 0].mean()
    twins = linear_sum_assignment(cdist(mean, mean * [-1, 1, 1], "sqeuclidean"))[1]
    return (mean + mean[twins] * [-1, 1, 1]) / 2, twins


def register(model: HeadModel, face: Floats, twins: Ints) -> Registration:
    """Register the network's mean face.

    The head's own pitch is chosen by the model's mean, so that the two agree on "level".
    """
    anatomy = landmark_map("anatomical")
    numbers = MIDLINE | {
        f"{name}_{side}": number
        for name, pair in PAIRED.items()
        for side, number in zip(("right", "left"), pair, strict=True)
    }
    anchors, rows = list(numbers.values()), [anatomy.index(name) for name in numbers]
    anchors_mm = anatomy.interpolate(model.mean_mm)[rows]
    face_mm, depth_scale = _aligned(face, anchors, anchors_mm, model)

    # These people's mean is not the survey's, and the difference is shape, not the network's bias.
    basis = anatomy.interpolate(model.shape_mm[:SHAPE_DIRECTIONS])[:, rows] / _ANCHOR_SIGMA_MM
    basis = basis.reshape(SHAPE_DIRECTIONS, -1)
    misses = ((face_mm[anchors] - anchors_mm) / _ANCHOR_SIGMA_MM).ravel()
    shape = np.linalg.solve(basis @ basis.T + np.eye(SHAPE_DIRECTIONS), basis @ misses)
    vertices_mm = model.vertices_mm(shape)
    rest_mm = anatomy.interpolate(vertices_mm)[rows] - face_mm[anchors]
    bend = RBFInterpolator(
        face_mm[anchors], rest_mm, kernel="gaussian", epsilon=1 / 14, smoothing=0.02, degree=-1
    )
    places = _nearest_places(model, vertices_mm, face_mm + bend(face_mm), twins)
    return Registration(places, face_mm - places.interpolate(vertices_mm), depth_scale, shape)


def _aligned(
    face: Floats, anchors: list[int], anchors_mm: Floats, model: HeadModel
) -> tuple[Floats, float]:
    """Scale, tilt and shift the face so that anchors meet and the rest lies on the skin."""
    skin = KDTree(trimesh.remesh.subdivide(model.mean_mm, model.triangles)[0])

    def moved(values: Floats) -> Floats:
        scale, depth_scale, pitch_rad, y_mm, z_mm = values
        return Rotation.from_rotvec([pitch_rad, 0, 0]).apply(
            face * scale * [1, 1, depth_scale]
        ) + np.array([0, y_mm, z_mm])

    def misses(values: Floats) -> Floats:
        points_mm = moved(values)
        at_anchors = (points_mm[anchors] - anchors_mm) / _ANCHOR_SIGMA_MM
        return np.r_[at_anchors.ravel(), skin.query(points_mm)[0] / 5]

    scale = np.ptp(anchors_mm[:, 1]) / np.ptp(face[anchors, 1])
    _, y_mm, z_mm = (anchors_mm - scale * face[anchors]).mean(axis=0)
    values = least_squares(misses, [scale, 1, 0, y_mm, z_mm], x_scale="jac").x
    return moved(values), float(values[1])


def _nearest_places(
    model: HeadModel, vertices_mm: Floats, points_mm: Floats, twins: Ints
) -> LandmarkMap:
    triangles = _outer_skin(model, vertices_mm)
    drop_mm = model.action_mm[model.action_names.index("jaw_drop")][triangles, 1].mean(axis=1)
    anatomy = landmark_map("anatomical")
    lips = [anatomy.index("labiale_superius"), anatomy.index("labiale_inferius")]
    jaw_drop_mm = anatomy.interpolate(model.action_mm[model.action_names.index("jaw_drop")])
    with_jaw = drop_mm > jaw_drop_mm[lips, 1].mean() * 0.7
    centres = KDTree(vertices_mm[triangles].mean(axis=1))
    corners, weights = [], []
    for i, point_mm in enumerate(points_mm):
        near = centres.query(point_mm, 80)[1]
        if {i, twins[i]} & set(UPPER_LIP):
            near = near[~with_jaw[near]]
        elif {i, twins[i]} & set(LOWER_LIP):
            near = near[with_jaw[near]]
        candidates = vertices_mm[triangles[near]].astype(float)
        closest = trimesh.triangles.closest_point(candidates, np.tile(point_mm, (len(near), 1)))
        best = np.linalg.norm(closest - point_mm, axis=1).argmin()
        corners.append(triangles[near[best]])
        weights.append(
            trimesh.triangles.points_to_barycentric(candidates[[best]], closest[[best]])[0]
        )
    names = tuple(str(i) for i in range(len(points_mm)))
    return LandmarkMap(names, np.array(corners), np.clip(weights, 0, 1).astype(np.float32))


def _outer_skin(model: HeadModel, vertices_mm: Floats) -> Ints:
    """The triangles that can be seen from outside, without the eyeballs, which do not blink."""
    seen = np.zeros(len(model.triangles), bool)
    for yaw_deg in (-50, 0, 50):
        turned_mm = HeadPose.from_angles(yaw_deg, 0, 0, (0, 0, 0)).to_camera_mm(vertices_mm)
        raster = rasterise(6 * turned_mm + [1200, 600, 0], model.triangles, (2400, 1600))
        seen[raster.triangle[raster.triangle >= 0]] = True
    parts = trimesh.graph.connected_component_labels(
        trimesh.geometry.faces_to_edges(model.triangles)
    )
    return model.triangles[seen & (parts[model.triangles[:, 0]] == np.bincount(parts).argmax())]


def write_map(path: Path, places: LandmarkMap) -> None:
    lines = [
        "# MediaPipe's 468 points, placed by tools/calibrate_landmarks.py from the network's",
        "# mean output on the London Set (DeBruine and Jones 2017, CC BY 4.0).",
        "name,vertex_a,vertex_b,vertex_c,weight_a,weight_b,weight_c",
    ]
    for name, corners, (a, b, _) in zip(
        places.names, places.vertices, places.weights.round(3), strict=True
    ):
        lines.append(f"{name},{','.join(map(str, corners))},{a:.3f},{b:.3f},{abs(1 - a - b):.3f}")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
