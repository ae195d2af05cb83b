"""From a crop to a fitted head: by landmarks near the front, by the pose network from the side."""

from pathlib import Path

import numpy as np

from sellion.fitting import Estimate, HeadFit, HeadFitter, Person
from sellion.fitting.glance import Glance
from sellion.fitting.optimiser import move, twist_between
from sellion.geometry import Camera
from sellion.geometry.arrays import Floats
from sellion.imaging import Picture
from sellion.networks import Crop, Landmarker, Landmarks
from sellion.networks.pose_network import read_pose
from sellion.tracking.outline import Outline
from sellion.tracking.sighting import Sighting, landmark_error_deg, turn_deg

# Over these turns the pose passes from the landmarks to the pose network; then they are dropped.
# A fit holds for longer where the person's shape is known.
PROFILE_DEG, _UNREADABLE_DEG = 48, 72
_STRANGER_HANDOVER_DEG, _KNOWN_HANDOVER_DEG = (35, 60), (PROFILE_DEG, 68)

_MIN_PRESENCE, GOOD_PRESENCE = 0.5, 0.9
_ODD_MISFIT, _MAX_MISFIT = 2.5, 5.0
_SETTLED_CROP = 0.1
_MAX_GLANCE_ERROR_DEG, _HOPELESS_ERROR_DEG = 16, 22


class FaceReader:
    def __init__(self, fitter: HeadFitter, models: Path | None = None) -> None:
        self._landmarker = Landmarker(models)
        self.fitter = fitter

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
        sighting, (turned_deg, _) = None, _handover_deg(person)
        for _ in range(passes):
            landmarks = self._landmarker(picture, crop)
            fitted = self._fitted(landmarks, camera, person, start)
            if not fitted or turn_deg(fitted.fit.estimate) > turned_deg:
                glance = Glance.of(read_pose(landmarks.features), crop)
                is_turned = glance.turn_deg > (turned_deg if fitted else PROFILE_DEG)
                if is_turned and glance.error_deg < _HOPELESS_ERROR_DEG:
                    # A followed head's crop is seldom off, and its track averages the looks.
                    is_hard = not start and glance.turn_deg > PROFILE_DEG
                    if is_hard or crop.distance_to(glance.crop) > _SETTLED_CROP:
                        landmarks, glance = self._look_closer(picture, glance, is_hard)
                        fitted = self._fitted(landmarks, camera, person, start) or fitted
                    return self._joined(fitted, glance, camera, person) or sighting
            if not fitted:
                break
            sighting, used = fitted, crop
            crop, start = fitted.outline.crop, fitted.fit.estimate
            if used.distance_to(crop) < _SETTLED_CROP:
                break
        return sighting

    def outline(self, estimate: Estimate, rest_mm: Floats, camera: Camera) -> Outline:
        return Outline.of(estimate, rest_mm, self.fitter.surface.action_mm, camera)

    def _fitted(
        self, landmarks: Landmarks, camera: Camera, person: Person | None, start: Estimate | None
    ) -> Sighting | None:
        points_px, presence, _ = landmarks
        if presence < _MIN_PRESENCE:
            return None
        fit = self.fitter.fit(points_px, camera, person, start)
        misfit = fit.misfit
        if person and misfit > _ODD_MISFIT:  # a grimace that the actions lack is still a face
            misfit = self.fitter.fit(points_px, camera, None, fit.estimate).misfit
        if not misfit < _MAX_MISFIT:
            return None
        outline = self._outline_of(fit, camera)
        error_deg = landmark_error_deg(outline, misfit, presence)
        return Sighting(points_px, fit, outline, presence, error_deg)

    def _look_closer(
        self, picture: Picture, first: Glance, in_mirror_too: bool
    ) -> tuple[Landmarks, Glance]:
        landmarks = self._landmarker(picture, first.crop)
        glances = [first, Glance.of(read_pose(landmarks.features), first.crop)]
        if in_mirror_too:
            crop = glances[-1].crop
            features = self._landmarker.features_in_mirror(picture, crop)
            glances.append(Glance.of(read_pose(features), crop, mirrored=True))
        return landmarks, Glance.mean(glances)

    def _joined(
        self, fitted: Sighting | None, glance: Glance, camera: Camera, person: Person | None
    ) -> Sighting | None:
        """The landmarks' word near the front, the pose network's from the side."""
        if glance.presence < GOOD_PRESENCE or glance.error_deg > _MAX_GLANCE_ERROR_DEG:
            return fitted
        estimate = glance.as_estimate(camera, len(self.fitter.model.action_mm))
        if fitted and glance.turn_deg < _UNREADABLE_DEG:
            share = float(np.interp(glance.turn_deg, _handover_deg(person), (0, 1)))
            fit = fitted.fit._replace(estimate=fitted.fit.estimate.copy())
            move(fit.estimate, share * twist_between(fit.estimate, estimate))
            error_deg = fitted.error_deg + share * (glance.error_deg - fitted.error_deg)
            outline = self._outline_of(fit, camera)
            return fitted._replace(fit=fit, outline=outline, error_deg=error_deg)
        # From the front the landmark network would have seen a face, had there been one.
        if glance.turn_deg < PROFILE_DEG:
            return None
        person, nothing = person or self.fitter.stranger, np.zeros((3, 0))
        fit = HeadFit(estimate, person, nothing, nothing, person.open_lids)
        presence = fitted.presence if fitted else 0.0
        return Sighting(nothing.T, fit, self._outline_of(fit, camera), presence, glance.error_deg)

    def _outline_of(self, fit: HeadFit, camera: Camera) -> Outline:
        return self.outline(fit.estimate, self.fitter.surface.rest_mm(fit.person.shape), camera)


def _handover_deg(person: Person | None) -> tuple[int, int]:
    return _KNOWN_HANDOVER_DEG if person else _STRANGER_HANDOVER_DEG
