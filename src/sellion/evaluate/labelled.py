"""What the experiments on labels and expressions keep of each photo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sellion.errors import InputError
from sellion.evaluate import lfw, london
from sellion.evaluate.report import Progress
from sellion.geometry.arrays import Bools, Floats, Ints, Pixels
from sellion.head import landmark_map
from sellion.jobs import analyze
from sellion.jobs.frames import OnError, raise_error
from sellion.labels import ShapeMap
from sellion.labels.plain_map import SCHEME
from sellion.labels.traits import Reading
from sellion.media import open_media
from sellion.media.photo import Photo
from sellion.tracking import Face

LOW_EYE_DISTANCE_PX = 15, 25


@dataclass(frozen=True, eq=False)
class Labelled:
    """A row for each photo whose face was given a label by the landmark network."""

    photos: list[Path]
    tried: int
    readings: list[Reading]
    smiles: Floats
    """Probabilities."""
    heads_mm: Floats
    """(N, 68, 3) in the head frame, with the expression."""
    eye_distances_px: Floats

    @classmethod
    def of(
        cls,
        photos: Sequence[Path],
        pick: Callable[[Path], Face | None],
        stage: str,
        progress: Progress,
        on_error: OnError = raise_error,
    ) -> "Labelled":
        """A photo that cannot be read counts as one without a face."""
        kept, readings, rows = [], [], []
        for i, photo in enumerate(photos):
            progress(stage, i / len(photos))
            try:
                face = pick(photo)
            except InputError as error:
                on_error(error)
                continue
            if face and face.reading:
                head_mm = landmark_map(SCHEME).interpolate(face.mesh(posed=False).vertices_mm)
                right_px, left_px = face.landmarks_px("five")[:2]
                eyes_px = np.linalg.norm(left_px - right_px)
                kept.append(photo)
                readings.append(face.reading)
                rows.append((face.smile_probability, head_mm, eyes_px))
        if not rows:
            raise InputError(f"{photos[0].parent.parent}: no face was found in any photo")
        return cls(kept, len(photos), readings, *map(np.array, zip(*rows, strict=True)))

    @property
    def people(self) -> Ints:
        """A number for each photo's folder."""
        return np.unique([photo.parent.name for photo in self.photos], return_inverse=True)[1]

    @property
    def is_happy(self) -> Bools:
        return self.smiles > 0.5

    def on(self, shape_map: ShapeMap) -> Floats:
        """(N, 3) rows, columns and radii."""
        return np.array([shape_map.place(reading).as_array() for reading in self.readings])

    def shrunk(self, stage: str, progress: Progress) -> "Labelled":
        """The same photos, labelled again at a surveillance camera's resolution."""
        wanted_px = np.random.default_rng(0).uniform(*LOW_EYE_DISTANCE_PX, len(self.photos))
        usual_px = np.median(self.eye_distances_px)  # a turned face's own would be foreshortened
        scales = dict(zip(self.photos, np.minimum(wanted_px / usual_px, 1), strict=True))

        def pick(photo: Path) -> Face | None:
            scale = scales[photo]
            small = cv2.resize(_rgb(photo), None, None, scale, scale, cv2.INTER_AREA)
            return lfw.subject(np.asarray(small, np.uint8))

        return Labelled.of(self.photos, pick, stage, progress)


def most_prominent(photo: Path) -> Face | None:
    return next(iter(analyze(photo, max_faces=1)), None)


def london_photos(folder: Path) -> list[Path]:
    """The held-out people from the front and three-quarters, neutral and smiling."""
    check_folder(folder)
    names = [f"{mood}_{view}.jpg" for mood in ("neutral", "smiling") for view in london.VIEWS]
    photos = [person / name for person in london.people(folder, held_out=True) for name in names]
    if not (photos := [photo for photo in photos if photo.is_file()]):
        raise InputError(f"{folder}: no London Set photos such as 004/{names[0]}")
    return photos


def is_smiling(london_photos: Sequence[Path]) -> Bools:
    return np.array([photo.name.startswith("smiling") for photo in london_photos])


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")


def _rgb(path: Path) -> Pixels:
    with open_media(str(path)) as photo:
        assert isinstance(photo, Photo)  # it was analysed before
        return photo.read().to_rgb()
