"""Studio portraits made to look like photos in the wild: new poses, light and cameras."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import sellion
from sellion.evaluate import london
from sellion.evaluate.rendering import Photo, render_head
from sellion.geometry import HeadPose
from sellion.head import HeadModel, landmark_map
from sellion.head.raster import rasterise, vertex_normals
from sellion.media import open_media

SIDE_PX = 224
PX_PER_MM = 0.72
OWN = -1


@dataclass(frozen=True, eq=False)
class Stage:
    """A portrait with the depth and slope of its skin, so that it can be lit anew."""

    rgb: np.ndarray
    depth_mm: np.ndarray
    normals: np.ndarray
    rims_px: np.ndarray
    """(2, 3, 2): the centre and the two half axes of a lens before each eye."""
    front_mm: np.ndarray
    """(2, H, W): where each pixel's skin lies on the mean head: from the midline, and downward."""

    @classmethod
    def of(cls, rgb, camera, pose, vertices_mm):
        """Cut the head, given in the head frame, out of `rgb` at the stage's scale."""
        triangles = HeadModel.default().triangles
        centre_mm = pose.to_camera_mm(np.array([[0, 25, 40.0]]))
        scale = PX_PER_MM * centre_mm[0, 2] / camera.fx_px
        shift = SIDE_PX / 2 - scale * camera.project_px(centre_mm)[0]
        posed_mm = pose.to_camera_mm(vertices_mm)
        on_stage = np.c_[camera.project_px(posed_mm) * scale + shift, posed_mm[:, 2]]
        raster = rasterise(on_stage, triangles, (SIDE_PX, SIDE_PX))
        corners = vertex_normals(posed_mm, triangles)[triangles[raster.triangle]]
        normals = np.einsum("hwk,hwkc->hwc", raster.weights, corners).astype(np.float32)
        normals[raster.triangle < 0] = 0, 0, -1
        corners = HeadModel.default().mean_mm[triangles[raster.triangle]]
        x_mm, y_mm, _ = np.einsum("hwk,hwkc->chw", raster.weights, corners)
        front_mm = np.where(raster.triangle < 0, np.float32(999), [np.abs(x_mm), y_mm])
        depth_mm = np.minimum(raster.depth - centre_mm[0, 2], 150).astype(np.float32)
        pupils_mm = landmark_map("five").interpolate(vertices_mm)[:2, None]
        rims_mm = pupils_mm + np.array([[0, 3, -20], [25, 3, -16], [0, 20, -20]])
        rims_px = camera.project_px(pose.to_camera_mm(rims_mm.reshape(-1, 3))) * scale + shift
        rims_px = rims_px.reshape(2, 3, 2)
        rims_px[:, 1:] -= rims_px[:, :1]
        smooth = cv2.GaussianBlur(rgb, (0, 0), 0.3 / scale)
        affine = np.c_[scale * np.eye(2), shift]
        rgb = cv2.warpAffine(smooth, affine, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REPLICATE)
        return cls(rgb, depth_mm, cv2.GaussianBlur(normals, (0, 0), 1), rims_px, front_mm)


class Sample(NamedTuple):
    face: sellion.Face
    person: int
    setting: int
    """People of one setting share view, expression, light, glasses and camera; or `OWN`."""


def samples(folder: Path, own_rounds: int, shared_rounds: int) -> Iterator[Sample]:
    """Altered copies of each stage of the London people that may be fitted on.

    In a shared round everyone's photos are altered alike, as one kiosk would take them.
    """
    for person, path in enumerate(london.people(folder, held_out=False)):
        own = np.random.default_rng([0, person])
        for photo, stage in stages(path, own):
            draws = [(OWN, own)] * own_rounds
            if photo is not None:
                settings = range(photo * shared_rounds, (photo + 1) * shared_rounds)
                draws += [(setting, np.random.default_rng([1, setting])) for setting in settings]
            for setting, rng in draws:
                for face in sellion.analyze(altered(stage, rng), max_faces=1):
                    yield Sample(face, person, setting)


def stages(person: Path, rng) -> Iterator[tuple[int | None, Stage]]:
    """Six numbered photos; and six renderings, since the set has no nod and no slight turn."""
    triangles = HeadModel.default().triangles
    for first, mood in ((0, "neutral"), (3, "smiling")):
        seen = []
        for number, view in enumerate(london.VIEWS, first):
            with open_media(str(person / f"{mood}_{view}.jpg")) as photo:
                rgb = photo.read().to_rgb()
            for face in sellion.analyze(rgb, camera=london.LENS, max_faces=1):
                seen.append((rgb, face))
                vertices_mm = face.mesh(posed=False).vertices_mm
                yield number, Stage.of(rgb, face.camera, face.pose, vertices_mm)
        for i in range(3):
            rgb, face = seen[0] if i < 2 else seen[rng.integers(len(seen))]
            yaw_deg = 0.7 * face.pose.as_angles().yaw_deg + rng.normal(0, 14)
            pose = HeadPose.from_angles(yaw_deg, rng.uniform(-32, 28), 0, face.pose.position_mm)
            photos = [Photo.of(rgb, face.camera, face.mesh().vertices_mm, triangles)]
            vertices_mm = face.mesh(posed=False).vertices_mm
            backdrop = np.full_like(rgb, rng.integers(30, 220))
            turned = render_head(backdrop, face.camera, pose, vertices_mm, triangles, photos)
            yield None, Stage.of(turned, face.camera, pose, vertices_mm)


def altered(stage: Stage, rng) -> np.ndarray:
    linear = (stage.rgb / np.float32(255)) ** np.float32(2.2)
    linear = _lit(stage, _grimacing(stage, _weathered(stage, linear, rng), rng), rng)
    if rng.random() < 0.2:
        linear = _with_glasses(stage, linear, rng)
    return _photographed(_with_clutter(stage, linear, rng), rng)


def _weathered(stage, linear, rng):
    """Deeper lines and shadows: the set's people are young, and its light flatters them."""
    x, y = stage.front_mm
    age = rng.random()
    fold_x = 18 + rng.normal(0, 1.5) + rng.uniform(14, 22) * np.sqrt(np.clip(y - 37, 0, 99) / 38)
    fold = (x - fold_x) / rng.uniform(1.3, 2.6)
    shadow = (_bump(fold) - 0.4 * _bump(fold / 2 - 1.2)) * _bump((y - 57) / rng.uniform(12, 22))
    bag = (y - rng.normal(20, 2) + ((x - 34) / 6) ** 2) / 1.8
    shadow += rng.uniform(0, 0.8) * _bump(bag) * _bump((x - 29) / 13)
    shadow += rng.uniform(0, 0.6) * _bump((x - 14) / 6) * _bump((y - 4) / 9)
    log = np.log(linear.mean(axis=2) + 0.02)
    detail = log - cv2.GaussianBlur(log, (0, 0), rng.uniform(1.5, 5))
    return linear * np.exp(rng.uniform(-0.3, 0.6) * detail - 0.9 * age * shadow)[..., None]


def _grimacing(stage, linear, rng):
    """A squint, a frown and another mouth, since the set has only two expressions."""
    x, y = stage.front_mm
    lids = (y - 4) / 7
    down_mm = rng.normal(2, 2.2) * lids * _bump(lids) * _bump((x - 31) / 17)
    down_mm += rng.normal(-0.6, 1.6) * _bump((y + 15) / 9) * _bump((x - 28) / 28)
    lips = (y - 72) / 9
    down_mm += (rng.normal(0.5, 2) * lips + rng.normal(0, 1)) * _bump(lips) * _bump(x / 28)
    rows, cols = np.indices((SIDE_PX, SIDE_PX), np.float32)
    rows += PX_PER_MM * down_mm + 0.6 * _clouds(14, rng)
    cols += 0.5 * _clouds(14, rng)
    return cv2.remap(linear, cols, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _bump(x):
    return np.exp(-np.minimum(x * x, 30))


def _lit(stage, linear, rng):
    """One lamp, mostly from above, with the shadows that it casts and a shine."""
    lamp = np.array([rng.normal(0, 0.6), rng.normal(-0.7, 0.7), -1], np.float32)
    across = float(np.hypot(*lamp[:2]))
    hidden_mm = np.zeros_like(stage.depth_mm)
    for reach_mm in (3, 6, 10, 15, 22):
        offset = np.c_[np.eye(2), -lamp[:2] / across * reach_mm * PX_PER_MM]
        blocker_mm = cv2.warpAffine(stage.depth_mm, offset, (SIDE_PX, SIDE_PX), borderValue=150)
        hidden_mm = np.maximum(hidden_mm, stage.depth_mm - blocker_mm - reach_mm / across)
    lamp /= np.linalg.norm(lamp)
    direct = np.maximum(stage.normals @ lamp, 0) * np.exp(-hidden_mm / 2)
    direct = cv2.GaussianBlur(direct, (0, 0), rng.uniform(0.7, 3))
    share = rng.uniform(0, 0.85)
    halfway = lamp + np.array([0, 0, -1], np.float32)
    shine = np.maximum(stage.normals @ (halfway / np.linalg.norm(halfway)), 0) ** 30 * direct
    shade = (1 - share + 1.3 * share * direct) * np.exp(0.15 * _clouds(5, rng))
    # The set is lit from both sides. Most light is not, and leaves flanks and hollows darker.
    near_mm = np.minimum(stage.depth_mm, 20)
    hollow_mm = np.clip(near_mm - cv2.GaussianBlur(near_mm, (0, 0), 6), -8, 8)
    flank = np.minimum(stage.normals[..., 0] ** 2, 0.7)
    shade *= np.exp(-rng.uniform(0, 1.8) * flank - rng.uniform(0, 0.09) * hollow_mm)
    return linear * shade[..., None] + (rng.exponential(0.07) * shine)[..., None]


def _with_glasses(stage, linear, rng):
    turn = np.linspace(0, 2 * np.pi, 33)
    circle = np.c_[np.cos(turn), np.sin(turn)]
    outline = np.sign(circle) * np.abs(circle) ** rng.uniform(0.5, 1) * (1, rng.uniform(0.7, 1.2))
    rims = [np.int32(16 * (rim[0] + outline @ rim[1:])) for rim in stage.rims_px]
    bridge = np.array([rims[0][30], rims[1][18]])
    cover = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    cv2.fillPoly(cover, rims, int(rng.uniform(0, 60)), cv2.LINE_AA, 4)
    cv2.polylines(cover, [*rims, bridge], False, 230, int(rng.integers(1, 3)), cv2.LINE_AA, 4)
    return linear + (np.float32(rng.random() ** 4) - linear) * (cover[..., None] / np.float32(255))


def _with_clutter(stage, linear, rng):
    """Another background, and at times something before the face: a fringe, a cap, a hand."""
    cover = np.float32(stage.depth_mm > 140)
    if rng.random() < 0.3:
        is_fringe = rng.random() < 0.6
        centre = rng.normal((112, 40), (25, 8)) if is_fringe else rng.normal((112, 170), (45, 20))
        axes = rng.uniform((40, 20), (80, 40)) if is_fringe else rng.uniform(10, 28, 2)
        cv2.ellipse(cover, (tuple(centre), tuple(2 * axes), rng.normal(0, 20)), 1, -1)
    cover = cv2.GaussianBlur(cover, (0, 0), 1.5)[..., None]
    clutter = np.exp(rng.uniform(-4, -0.5) + 0.6 * _clouds(14, rng))[..., None]
    return linear + (clutter * np.exp(rng.normal(0, 0.25, 3), dtype=np.float32) - linear) * cover


def _photographed(linear, rng):
    """Exposure, white balance, tone curve, resolution, noise and JPEG."""
    gain = np.exp(rng.normal(0.1, 0.3) + rng.normal(0, 0.12, 3)).astype(np.float32)
    rgb = np.clip(linear * gain, 0, 1) ** np.float32(np.exp(rng.normal(0.05, 0.18)) / 2.2)
    grey = rgb.mean(axis=2, keepdims=True)
    rgb = grey + (rgb - grey) * np.float32(0 if rng.random() < 0.05 else rng.uniform(0.6, 1.4))
    rgb = cv2.GaussianBlur(255 * rgb, (0, 0), 0.3 + rng.exponential(0.55))
    side_px = int(SIDE_PX * rng.uniform(0.55, 1))
    rgb = cv2.resize(rgb, (side_px, side_px), interpolation=cv2.INTER_AREA)
    rgb += rng.exponential(1.5) * rng.standard_normal((side_px, side_px, 1), np.float32)
    bgr = np.clip(rgb[..., ::-1], 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])[1]
    return cv2.cvtColor(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def _clouds(cells: int, rng):
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
