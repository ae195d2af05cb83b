"""From a picture to fitted heads, by the networks: all of a photo, and a video's key frames."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellion.fitting import Estimate, HeadFit, HeadFitter, Person
from sellion.fitting.keypoints import fit_keypoints
from sellion.fitting.network_errors import sight_in_head
from sellion.geometry import Box, Camera
from sellion.geometry.arrays import Floats
from sellion.imaging import Picture
from sellion.networks import Crop, Detection, FaceDetector, Landmarker
from sellion.tracking.outline import Outline

_MIN_PRESENCE = 0.5
_SURE_PRESENCE = 0.997
_SURE_SCORE = 0.7
_ODD_MISFIT, _MAX_MISFIT = 2.5, 5.0
_SETTLED_CROP = 0.1
_PROFILE_SCORE, _PROFILE_QUALITY, _PROFILE_CONFIDENCE = 0.6, 0.6, 0.5
_NEW_PROFILE_QUALITY = 0.78
_TURNED_AWAY_DEG = 48
_SAME_FACE_OVERLAP = 0.35
_PORTRAIT_SHARE = 0.25
_SMALL_PORTRAIT_PX = 490
_SMALLEST_FAR_SIDE_PX = 192


class Sighting(NamedTuple):
    points_px: Floats
    """The network's (468, 3) points; none where only the detector could see the face."""
    fit: HeadFit
    outline: Outline
    presence: float
    confidence: float

    @property
    def is_sure(self) -> bool:
        return self.presence > _SURE_PRESENCE

    @property
    def has_landmarks(self) -> bool:
        return len(self.points_px) > 0


class FaceFinder:
    def __init__(self, fitter: HeadFitter, models: Path | None = None) -> None:
        self._detector = FaceDetector(models)
        self._landmarker = Landmarker(models)
        self.fitter = fitter

    def search(
        self,
        picture: Picture,
        camera: Camera,
        side_px: int,
        region: Box | None,
        taken: list[Box],
        profiles: bool = False,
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
                if not sighting and profiles and detection.score > _PROFILE_SCORE:
                    sighting = self.look_in_profile(picture, camera, detection.box, is_new=True)
                if sighting and not any(is_same_face(sighting.outline.box, box) for box in taken):
                    taken.append(sighting.outline.box)
                    yield sighting

        # Near faces come first, so a search for a few faces may never pay for the far ones.
        # Beside a known face there is no room for one too large for the smallest far search.
        if not taken or side_px > _SMALLEST_FAR_SIDE_PX:
            yield from confirmed(self._detector.detect_near(searched))
            is_portrait = taken and all(box.h > _PORTRAIT_SHARE * longer_px for box in taken)
            if is_portrait and longer_px <= _SMALL_PORTRAIT_PX:
                return  # the near search has already reached down to 60 px or less
        yield from confirmed(self._detector.detect_far(searched, side_px))

    def look(
        self,
        picture: Picture,
        camera: Camera,
        crop: Crop,
        person: Person | None,
        passes: int,
        start: Estimate | None = None,
    ) -> Sighting | None:
        """Fit the face in `crop`, and look again while the face calls for another crop."""
        sighting = None
        for _ in range(passes):
            landmarks = self._landmarker(picture, crop)
            if landmarks.presence < _MIN_PRESENCE:
                break
            fit = self.fitter.fit(landmarks.points_px, camera, person, start)
            misfit = fit.misfit
            if person and misfit > _ODD_MISFIT:  # a grimace that the actions lack is still a face
                misfit = self.fitter.fit(landmarks.points_px, camera, None, fit.estimate).misfit
            if not misfit < _MAX_MISFIT:
                break
            outline = self.outline(
                fit.estimate, self.fitter.surface.rest_mm(fit.person.shape), camera
            )
            confidence = landmarks.presence / (1 + (misfit / 3.2) ** 4)
            sighting = Sighting(landmarks.points_px, fit, outline, landmarks.presence, confidence)
            used, crop, start = crop, outline.crop, fit.estimate
            if used.distance_to(crop) < _SETTLED_CROP:
                break
        return sighting

    def look_in_profile(
        self, picture: Picture, camera: Camera, box: Box, is_new: bool
    ) -> Sighting | None:
        """A head turned too far for the landmark network, from the detector's six points."""
        detection = Detection(1.0, box, np.zeros((0, 2)))
        found = fit_keypoints(self._detector, picture, detection, camera, self.fitter.model)
        least = _NEW_PROFILE_QUALITY if is_new else _PROFILE_QUALITY
        # From the front the landmark network would have seen a face, had there been one.
        if not found or found.quality < least or not is_turned_away(found.estimate):
            return None
        person, nothing = self.fitter.stranger, np.zeros((3, 0))
        fit = HeadFit(found.estimate, person, nothing, nothing, person.open_lids)
        outline = self.outline(fit.estimate, self.fitter.surface.rest_mm(person.shape), camera)
        return Sighting(nothing.T, fit, outline, 0.0, _PROFILE_CONFIDENCE * found.quality)

    def outline(self, estimate: Estimate, rest_mm: Floats, camera: Camera) -> Outline:
        return Outline.of(estimate, rest_mm, self.fitter.surface.action_mm, camera)

    def _confirm(self, picture: Picture, camera: Camera, detection: Detection) -> Sighting | None:
        """A face needs one of the two networks to be sure of it; each is fooled by other things."""
        sighting = self.look(picture, camera, Crop.around_detection(detection), None, passes=3)
        if sighting and (detection.score > _SURE_SCORE or sighting.is_sure):
            return sighting
        return None


def prominence(face: Box, picture: Box) -> float:
    """Larger for a large face, and for one near the middle."""
    off_centre = math.dist(face.centre_px, picture.centre_px) / math.hypot(picture.w, picture.h)
    return math.sqrt(face.area_px) * (1 - 1.4 * min(off_centre, 0.5))


def is_turned_away(estimate: Estimate) -> bool:
    return bool(sight_in_head(estimate)[2] < math.cos(math.radians(_TURNED_AWAY_DEG)))


def is_same_face(a: Box, b: Box) -> bool:
    return a.overlap(b) > _SAME_FACE_OVERLAP
