"""The head dimensions of Proença et al., table I, and how each is measured on a mesh."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sellion.geometry.arrays import Floats
from sellion.head.landmarks import LandmarkMap, landmark_map, read_landmark_map
from sellion.head.model import DATA_DIR


@dataclass(frozen=True)
class Dimension:
    """A length taken between landmarks.

    Attributes:
        landmarks: names in `survey_points`.
        length: takes their places, (..., landmarks, 3), to the length, (...).
        reach_mm: width of the Gaussian that spreads a change of this length over the head.
        moved: only the landmarks whose names start like this move to change it.
    """

    landmarks: tuple[str, ...]
    length: Callable[[Floats], Floats]
    reach_mm: float
    moved: str = ""

    def places_mm(self, points_mm: Floats) -> Floats:
        """Pick this dimension's landmarks from all the `survey_points`."""
        return points_mm[..., [survey_points().index(name) for name in self.landmarks], :]


def _norm(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1)
    return lengths


def _distance(points: Floats) -> Floats:
    return _norm(points[..., 0, :] - points[..., 1, :])


def _height(points: Floats) -> Floats:
    """From the first point to the line through the other two."""
    apex, start, end = np.moveaxis(points, -2, 0)
    return _norm(np.cross(apex - start, end - start)) / _norm(end - start)


def _perimeter(points: Floats) -> Floats:
    total: Floats = _norm(points - np.roll(points, 1, axis=-2)).sum(axis=-1)
    return total


def _pair(landmark: str) -> tuple[str, str]:
    return f"{landmark}_left", f"{landmark}_right"


_TAPE = read_landmark_map(DATA_DIR / "tape.csv")

DIMENSIONS = {
    # What length and breadth leave open is mostly hair, so it goes where it spares the face.
    "head_circumference": Dimension(_TAPE.names, _perimeter, 30, moved="parietal"),
    "head_breadth": Dimension(_pair("euryon"), _distance, 45),
    "head_length": Dimension(("glabella", "opisthocranion"), _distance, 70),
    "biorbital_breadth": Dimension(_pair("ectoorbitale"), _distance, 25),
    "biectocanthus_breadth": Dimension(_pair("ectocanthus"), _distance, 14),
    "bipupil_breadth": Dimension(_pair("pupil"), _distance, 16),
    "nasal_bridge_breadth": Dimension(_pair("maxillofrontale"), _distance, 8),
    "bialar_breadth": Dimension(_pair("alare"), _distance, 13),
    "bicheilion_breadth": Dimension(_pair("cheilion"), _distance, 16),
    "bitragion_breadth": Dimension(_pair("tragion"), _distance, 30),
    "bizygomatic_breadth": Dimension(_pair("zygion"), _distance, 28),
    "bigonial_breadth": Dimension(_pair("gonion"), _distance, 35),
    "sellion_menton": Dimension(("sellion", "menton"), _distance, 40),
    "sellion_supramentale": Dimension(("sellion", "supramentale"), _distance, 30),
    "sellion_stomion": Dimension(("sellion", "stomion"), _distance, 25),
    "sellion_subnasale": Dimension(("sellion", "subnasale"), _distance, 20),
    "pronasale_height_maxilloalare": Dimension(("pronasale", *_pair("alar_base")), _height, 13),
    "pronasale_height_sellion_promentale": Dimension(
        ("pronasale", "sellion", "pogonion"), _height, 18
    ),
    "sellion_height_medial_canthus": Dimension(("sellion", *_pair("endocanthus")), _height, 12),
    "sellion_height_lateral_orbital": Dimension(("sellion", *_pair("ectoorbitale")), _height, 30),
}


@cache
def survey_points() -> LandmarkMap:
    """Every point that a dimension touches: the anatomical ones, then the path of the tape."""
    anatomy = landmark_map("anatomical")
    return LandmarkMap(
        anatomy.names + _TAPE.names,
        np.concatenate([anatomy.vertices, _TAPE.vertices]),
        np.concatenate([anatomy.weights, _TAPE.weights]),
    )


def measure(vertices_mm: Floats, names: Sequence[str]) -> Floats:
    """The named dimensions of (..., V, 3) heads, as (..., names) in millimetres."""
    return measure_points(survey_points().interpolate(vertices_mm), names)


def measure_points(points_mm: Floats, names: Sequence[str]) -> Floats:
    """The same from the heads' `survey_points` alone, which spares building whole meshes."""
    dimensions = [DIMENSIONS[name] for name in names]
    return np.stack([each.length(each.places_mm(points_mm)) for each in dimensions], axis=-1)
