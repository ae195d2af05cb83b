"""What a track learns about its person from key frame to key frame."""

import math

import numpy as np

from sellion.fitting import HeadFitter, Person
from sellion.fitting.head_fit import NARROWEST_OPEN_LIDS
from sellion.fitting.surface import SHAPE_DIRECTIONS
from sellion.labels import Label, ShapeMap, smile_probability
from sellion.labels.traits import Evidence, Reading
from sellion.tracking.follower import View
from sellion.tracking.outline import Outline
from sellion.tracking.result import Face
from sellion.tracking.sighting import Sighting

_FIRST_SHAPE_FITS = 5
_SHAPE_INTERVAL_S = 0.9
_SHAPE_MEMORY = 60
_CROP_MARGIN = 0.2  # of the face's height: recognisers look a little past the face
# Eyes that open wider were not fully open before; eyes that narrow may be blinking.
_LIDS_OPENING_S, _LIDS_NARROWING_S = 0.5, 2.5


class Acquaintance:
    def __init__(self, fitter: HeadFitter, view: View, first: Sighting) -> None:
        self._fitter = fitter
        self.person = first.fit.person
        self.shows_actions = first.has_landmarks
        self._shape_fits = int(first.has_landmarks)
        self._shape_s = self._lids_s = view.time_s
        self._evidence = Evidence()
        self._label = self._label_after(view, first)

    def learn(self, view: View, sighting: Sighting) -> None:
        if not sighting.has_landmarks:
            return
        shape, open_lids = self.person
        if self._shape_fits < _FIRST_SHAPE_FITS or view.time_s - self._shape_s > _SHAPE_INTERVAL_S:
            # The network errs alike in frame after frame, so the fits are averaged, not multiplied.
            start = sighting.fit.estimate
            seen = self._fitter.fit(sighting.points_px, view.camera, None, start).person.shape
            self._shape_fits, self._shape_s = self._shape_fits + 1, view.time_s
            shape = shape + (seen - shape) / min(self._shape_fits, _SHAPE_MEMORY)
            self._label = self._label_after(view, sighting)
        change = np.minimum(sighting.fit.lids, 1.5 * NARROWEST_OPEN_LIDS) - open_lids
        elapsed_s, self._lids_s = view.time_s - self._lids_s, view.time_s
        opening, narrowing = (
            -math.expm1(-elapsed_s / s) for s in (_LIDS_OPENING_S, _LIDS_NARROWING_S)
        )
        self.person = Person(shape, open_lids + change * np.where(change < 0, opening, narrowing))

    def as_face(self, view: View, face_id: int, confidence: float, outline: Outline) -> Face:
        model = self._fitter.model
        actions = np.minimum(outline.estimate.coefficients, 1).tolist()
        if not self.shows_actions:
            actions = [math.nan] * len(actions)
        return Face(
            id=face_id,
            confidence=float(confidence),
            box=outline.box.intersection(view.picture.box),
            pose=outline.estimate.as_pose(),
            actions=dict(zip(model.action_names, actions, strict=True)),
            shape=self.person.shape[:SHAPE_DIRECTIONS].copy(),
            camera=view.camera,
            cutout=view.picture.crop(outline.box.grown(_CROP_MARGIN * outline.box.h)),
            head_model=model,
            label=self._label,
            reading=self._evidence.total,
        )

    def _label_after(self, view: View, sighting: Sighting) -> Label:
        if not sighting.has_landmarks:  # anywhere on the map
            return ShapeMap.of(self._fitter.model).label(np.zeros(0), np.zeros((0, 0)))
        smile = smile_probability(sighting.fit.estimate.coefficients.tolist())
        reading = Reading.of(sighting.points_px, sighting.fit.misfit, smile)
        return ShapeMap.of(self._fitter.model).place(self._evidence.add(reading, view.time_s))
