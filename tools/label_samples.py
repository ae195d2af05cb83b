"""The landmark network's output on many looks at the same people, as varied as web photos are.

The people are those of the London Set that are not held out, and Pointing'04's.
"""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hardships import Stage, altered, stages

import sellion
from sellion.evaluate import london
from sellion.geometry import Lens
from sellion.geometry.arrays import Floats
from sellion.imaging import Picture
from sellion.media import open_media
from sellion.tracking.finder import FaceFinder

_LONDON_COPIES = 5
_FIRST_SMILING_PHOTO = 3
_POINTING_NAME = re.compile(r"person\d{5}([+-]\d+)([+-]\d+)")


class Look(NamedTuple):
    person: str
    smiles: bool | None
    """None if it is not known."""
    points_px: Floats
    side_px: int
    """Of the square picture."""


Scene = tuple[str, bool | None, Stage]


def collect(
    finder: FaceFinder, london_dir: Path, pointing_dir: Path, rng: np.random.Generator
) -> Iterator[Look]:
    for person, smiles, stage in chain(_london(london_dir, rng), _pointing(pointing_dir)):
        picture = Picture.from_array(altered(stage, rng))
        camera = Lens().for_size(picture.width_px, picture.height_px)
        if sighting := next(finder.search(picture, camera, 192, None, []), None):
            yield Look(person, smiles, sighting.points_px, picture.width_px)


def _london(folder: Path, rng: np.random.Generator) -> Iterator[Scene]:
    for person in london.people(folder, held_out=False):
        for photo, stage in stages(person, rng):
            smiles = None if photo is None else photo >= _FIRST_SMILING_PHOTO
            yield from [(person.name, smiles, stage)] * _LONDON_COPIES


def _pointing(folder: Path) -> Iterator[Scene]:
    """It has real nods, and a second sitting."""
    for path in sorted(folder.glob("*/*.jpg")):
        tilt_deg, pan_deg = map(int, _POINTING_NAME.match(path.name).groups())
        if abs(tilt_deg) <= 30 and abs(pan_deg) <= 30:
            with open_media(str(path)) as photo:
                rgb = photo.read().to_rgb()
            for face in sellion.analyze(rgb, max_faces=1):
                stage = Stage.of(rgb, face.camera, face.pose, face.mesh(posed=False).vertices_mm)
                yield from [(path.parent.name, None, stage)] * 2
