"""`sellion.solve` and `sellion.solve_file`: pose and label from landmarks alone."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sellion.errors import InputError
from sellion.fitting import HeadFitter
from sellion.fitting.surface import Surface
from sellion.geometry import Box, Camera, Lens
from sellion.geometry.arrays import Floats, Ints
from sellion.head import HeadModel, landmark_map
from sellion.jobs.head_models import ModelSource, as_model
from sellion.media import Photo, open_photo
from sellion.media.landmark_files import (
    MAX_COORDINATE_PX,
    Marks,
    landmark_type,
    read_marks,
    scheme_of,
)
from sellion.tracking import Face, Solution

if TYPE_CHECKING:
    from sellion.fitting.hypotheses import LandmarkFit, Solver

Size = tuple[int, int]

_FRACTION = 2.0  # MediaPipe's run from 0 to 1, and past it for a face at the edge
_OUT = 0.75  # of the points; a detector still marks a face that is half out of the picture


def solve(
    points_px: ArrayLike | Mapping[Any, ArrayLike],
    landmarks: Sequence[int | str] | Ints | None = None,
    *,
    size: Size | None = None,
    scheme: str | None = None,
    camera: Camera | Lens | None = None,
    head_model: ModelSource = None,
) -> Solution:
    """Find one head among candidate landmarks, of which many may be missing or wrong.

    Args:
        points_px: (N, 2) places, with NaN for a missing one; or a mapping from each landmark to
            its place or places.
        landmarks: which landmark each point claims to be; one may come many times or never.
            Without it, the points are all of a scheme's, in order.
        size: the picture's (width, height). A `Camera` brings its own.
        scheme: whose numbers `landmarks` are. Without it they are anatomical names.
    """
    if isinstance(points_px, str | os.PathLike):
        raise InputError("sellion.solve takes points; give a file to sellion.solve_file")
    if isinstance(points_px, Mapping):
        places = {name: _as_points(points) for name, points in points_px.items()}
        landmarks = [name for name, points in places.items() for _ in points]
        points_px = np.concatenate([np.zeros((0, 2)), *places.values()])
    points = _as_points(points_px)
    if landmarks is None:
        scheme, types = scheme_of(len(points), scheme), np.arange(len(points))
    else:
        scheme = scheme or "anatomical"
        types = np.array([_type(name, scheme) for name in np.ravel(landmarks).tolist()], np.int64)
        if len(types) != len(points):
            raise InputError(f"{len(points)} points, but {len(types)} landmarks")
    marks = Marks(scheme, types, points)
    return solve_marks(marks, camera_for(marks, size, camera), as_model(head_model))


def solve_file(
    path: str | os.PathLike[str],
    *,
    size: Size | None = None,
    scheme: str | None = None,
    camera: Camera | Lens | None = None,
    head_model: ModelSource = None,
) -> Iterator[Solution]:
    """A `Solution` for each image of a CSV, each row of OpenFace's table, or an ibug `.pts`.

    Without `size`, it is read from each photo, looked for beside the file.
    """
    model = as_model(head_model)
    for marks in read_marks(os.fspath(path), scheme):
        yield solve_marks(marks, camera_for(marks, size, camera), model)


def solve_marks(marks: Marks, camera: Camera, model: HeadModel) -> Solution:
    is_given = np.isfinite(marks.points_px.sum(axis=1))
    solver = _solver(model, marks.scheme)
    outcome = solver.solve(marks.types[is_given], marks.points_px[is_given], camera)
    genuine = np.zeros(len(is_given), bool)
    genuine[is_given] = outcome.genuine
    slip = _slip(marks.points_px[is_given], marks.points_px[genuine], camera)
    genuine &= not slip
    names = landmark_map(marks.scheme).names
    return Solution(
        marks.frame,
        marks.time_s,
        (_face(outcome.fit, marks.face_id, camera, model),) if outcome.fit and not slip else (),
        camera,
        marks.source,
        landmarks=tuple([names[t] for t in marks.types.tolist()]),
        points_px=marks.points_px,
        genuine=genuine,
        hypotheses_tried=outcome.hypotheses_tried,
        reason=marks.failure or slip or outcome.reason,
    )


def _slip(points_px: Floats, genuine_px: Floats, camera: Camera) -> str:
    """What is wrong with the units or the size, either of which would give a wrong pose."""
    size_px = camera.width_px, camera.height_px
    if len(points_px) > 1 and np.ptp(points_px) > 0 and np.abs(points_px).max() < _FRACTION:
        return "the points look like fractions of the picture: give them in pixels"
    if len(genuine_px) and ((genuine_px < 0) | (genuine_px > size_px)).any(axis=1).mean() > _OUT:
        return f"the head lies outside a picture of {size_px[0]}x{size_px[1]}: check the size"
    return ""


def camera_for(marks: Marks, size: Size | None, camera: Camera | Lens | None) -> Camera:
    if size is None:
        if isinstance(camera, Camera):
            return camera
        if (photo := photo_of(marks)) is None:
            where = f"{marks.source}: its photo was not found, so " if marks.source else ""
            raise InputError(f"{where}give the picture's size, as width and height")
        with photo:
            picture = photo.read()
            camera = camera or photo.lens
        size = picture.width_px, picture.height_px
    if len(size) != 2:
        raise InputError(f"a size is (width, height), not {size}")
    return (camera or Lens()).for_size(int(size[0]), int(size[1]))


def photo_of(marks: Marks) -> Photo | None:
    path = next((path for path in marks.photos if os.path.isfile(path)), None)  # noqa: PTH113
    return None if path is None else open_photo(os.fspath(path))


def _as_points(points_px: object) -> Floats:
    try:
        points = np.array(points_px, np.float64, ndmin=2)
    except (TypeError, ValueError):
        raise InputError("points are an (N, 2) array of numbers") from None
    if points.size and points.shape[1:] != (2,):
        raise InputError(f"points are an (N, 2) array of x and y, not {points.shape}")
    if (abs(points) > MAX_COORDINATE_PX).any():
        raise InputError(f"a point is in no picture: the limit is {MAX_COORDINATE_PX:,.0f} pixels")
    return points.reshape(-1, 2)


def _face(fit: "LandmarkFit", face_id: int, camera: Camera, model: HeadModel) -> Face:
    pose, count = fit.estimate.as_pose(), len(model.action_names)
    actions, shape = fit.estimate.coefficients[:count], fit.estimate.coefficients[count:]
    outline_px = camera.project_px(pose.to_camera_mm(_outline(model).points_mm(shape, actions).T))
    amounts = np.where(fit.is_told, np.minimum(actions, 1), math.nan).tolist()
    return Face(
        id=face_id,
        confidence=fit.confidence,
        box=Box.around(outline_px).intersection(Box(0, 0, camera.width_px, camera.height_px)),
        pose=pose,
        actions=dict(zip(model.action_names, amounts, strict=True)),
        shape=shape,
        camera=camera,
        cutout=None,
        head_model=model,
        label=fit.label,
    )


@lru_cache(8)
def _solver(model: HeadModel, scheme: str) -> "Solver":
    from sellion.fitting.hypotheses import Solver  # it loads SciPy, which tracking does without

    return Solver(model, landmark_map(scheme))


@lru_cache(4)
def _outline(model: HeadModel) -> Surface:
    return HeadFitter(model).surface


_type = lru_cache(4096)(landmark_type)
