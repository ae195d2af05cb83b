"""The Face Research Lab London Set (DeBruine and Jones 2017): a folder of views for each person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sellion.errors import InputError
from sellion.evaluate.rendering import Photo
from sellion.fitting.surface import SHAPE_DIRECTIONS
from sellion.geometry import Lens
from sellion.geometry.arrays import Floats, Pixels
from sellion.imaging import Picture
from sellion.tracking.finder import FaceFinder

# Not published with the set; a studio portrait is taken from about a metre and a half.
LENS = Lens(fov_deg=15)
VIEWS = ("front", "left_3quarter", "right_3quarter")

_FRONT_PREFERENCE = 4  # where views overlap, a blend of them would blur the eyes and nose


def people(folder: Path, *, held_out: bool) -> list[Path]:
    """Every fourth person is held out: nothing that sellion ships is fitted on them."""
    everyone = sorted(path for path in folder.iterdir() if path.is_dir())
    return [person for i, person in enumerate(everyone) if (i % 4 == 3) == held_out]


@dataclass(frozen=True, eq=False)
class TexturedHead:
    shape: Floats
    actions: Floats
    photos: Sequence[Photo]

    @classmethod
    def fit(cls, finder: FaceFinder, portraits: Sequence[Pixels]) -> "TexturedHead":
        """Fit one person's portraits; the first is frontal, and gives the expression."""
        seen = []
        for rgb in portraits:
            picture = Picture.from_array(rgb)
            camera = LENS.for_size(picture.width_px, picture.height_px)
            if sighting := next(finder.search(picture, camera, 192, None, []), None):
                seen.append((rgb, camera, sighting))
            elif not seen:
                raise InputError("the frontal portrait shows no face")
        shape = np.mean([sighting.fit.person.shape for _, _, sighting in seen], axis=0)
        model = finder.fitter.model
        photos, actions = [], []
        for i, (rgb, camera, sighting) in enumerate(seen):
            person = sighting.fit.person._replace(shape=shape)
            estimate = finder.fitter.fit(sighting.points_px, camera, person).estimate
            actions.append(estimate.coefficients)
            vertices_mm = estimate.as_pose().to_camera_mm(
                model.vertices_mm(shape[:SHAPE_DIRECTIONS], actions[-1])
            )
            photo = Photo.of(rgb, camera, vertices_mm, model.triangles)
            photos.append(
                Photo(rgb, photo.vertices_px, photo.quality * (1 if i else _FRONT_PREFERENCE))
            )
        return cls(shape[:SHAPE_DIRECTIONS], actions[0], photos)
