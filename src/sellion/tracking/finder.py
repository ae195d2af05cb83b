"""Searching a picture for faces, and deciding which of the detector's finds are one."""

import math
from collections.abc import Iterator
from pathlib import Path

from sellion.fitting import HeadFitter
from sellion.fitting.glance import Glance
from sellion.geometry import Box, Camera
from sellion.imaging import Picture
from sellion.networks import Crop, Detection, FaceDetector
from sellion.networks.pose_network import read_pose
from sellion.tracking.reader import GOOD_PRESENCE, PROFILE_DEG, FaceReader
from sellion.tracking.sighting import Sighting, turn_deg

_FAIR_SCORE, _GOOD_SCORE, _SURE_SCORE = 0.55, 0.7, 0.85
_CLEAR_ERROR_DEG = 10.5
_SAME_FACE_OVERLAP, _INSIDE_SHARE = 0.35, 0.7
_PORTRAIT_SHARE = 0.25
_SMALL_PORTRAIT_PX = 490


class FaceFinder(FaceReader):
    def __init__(self, fitter: HeadFitter, models: Path | None = None) -> None:
        super().__init__(fitter, models)
        self._detector = FaceDetector(models)

    def search(
        self,
        picture: Picture,
        camera: Camera,
        side_px: int,
        region: Box | None,
        taken: list[Box],
        profiles: bool = False,
        near: bool = True,
    ) -> Iterator[Sighting]:
        """Faces other than those in `taken`, most prominent first, each fitted when asked for.

        With `profiles`, those that the landmark network cannot read are among them.
        """
        searched = picture if region is None else picture.crop(region)
        taken, longer_px = list(taken), max(searched.width_px, searched.height_px)

        def confirmed(detections: list[Detection]) -> Iterator[Sighting]:
            for detection in sorted(detections, key=lambda d: -prominence(d.box, searched.box)):
                if any(is_same_face(detection.box, box) for box in taken):
                    continue
                sighting = self._confirm(picture, camera, detection)
                if not sighting or not (profiles or sighting.has_landmarks):
                    continue
                if not any(is_same_face(sighting.outline.box, box) for box in taken):
                    taken.append(sighting.outline.box)
                    yield sighting

        # Near faces come first, so a search for a few faces may never pay for the far ones.
        if near:
            yield from confirmed(self._detector.detect_near(searched))
            is_portrait = taken and all(box.h > _PORTRAIT_SHARE * longer_px for box in taken)
            if is_portrait and longer_px <= _SMALL_PORTRAIT_PX:
                return  # the near search has already reached down to 60 px or less
        yield from confirmed(self._detector.detect_far(searched, side_px))

    def _confirm(self, picture: Picture, camera: Camera, detection: Detection) -> Sighting | None:
        sighting = self.look(picture, camera, Crop.around_detection(detection), None, passes=3)
        if not sighting or sighting.is_sure:
            return sighting
        # Each network is fooled by other things: the less sure one is, the surer the others.
        if turn_deg(sighting.fit.estimate) > PROFILE_DEG:
            least = _FAIR_SCORE if sighting.error_deg < _CLEAR_ERROR_DEG else _GOOD_SCORE
        elif sighting.presence < GOOD_PRESENCE:
            least = _SURE_SCORE
        elif _FAIR_SCORE < detection.score <= _GOOD_SCORE:
            crop = sighting.outline.crop
            glance = Glance.of(read_pose(self._landmarker(picture, crop).features), crop)
            least = _FAIR_SCORE if glance.error_deg < _CLEAR_ERROR_DEG else _GOOD_SCORE
        else:
            least = _GOOD_SCORE
        return sighting if detection.score > least else None


def prominence(face: Box, picture: Box) -> float:
    """Larger for a large face, and for one near the middle."""
    off_centre = math.dist(face.centre_px, picture.centre_px) / math.hypot(picture.w, picture.h)
    return math.sqrt(face.area_px) * (1 - 1.4 * min(off_centre, 0.5))


def is_same_face(a: Box, b: Box) -> bool:
    """Also where one lies in the other: a part of a face can pass for a smaller one."""
    is_inside = a.intersection(b).area_px > _INSIDE_SHARE * min(a.area_px, b.area_px)
    return is_inside or a.overlap(b) > _SAME_FACE_OVERLAP
