"""Every face in a stream of frames."""

import math
import os
from collections.abc import Iterable
from itertools import combinations, count, islice
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from sellion.appearance import FaceSampler
from sellion.compiled import is_cached
from sellion.errors import InputError
from sellion.fitting import HeadFitter
from sellion.fitting.optimiser import take_step
from sellion.geometry import Box, Camera, Lens
from sellion.head import HeadModel
from sellion.identity.decisions import DEFAULT_FAR
from sellion.identity.gallery import AbstractGallery
from sellion.imaging import Picture
from sellion.tracking.acquaintance import Acquaintance
from sellion.tracking.cuts import CUT, POSSIBLE_CUT, CutDetector
from sellion.tracking.finder import FaceFinder, prominence
from sellion.tracking.follower import View
from sellion.tracking.naming import Namer
from sellion.tracking.outline import Outline
from sellion.tracking.result import Face, Frame
from sellion.tracking.searches import Search, VideoSearches, finer_photo_searches, photo_search
from sellion.tracking.sighting import Sighting
from sellion.tracking.track import MIN_LIKENESS, Track, is_beside

MAX_GAP_S = 2.0

_UNKNOWN_LENS = Lens()
_ASSUMED_FRAME_S = 1 / 30
_KEEP_LOST_S = 3.0
_DOUBT_S, _DOUBT_IN_A_CROSSING_S = 0.2, 0.9
_REACH, _REACH_PER_S = 1.0, 1.5  # in face sizes
_MERGED_OVERLAP = 0.5
_TRACKING_GRID_PX = (40, 42)
_PUPIL_DISTANCES_MM = 30, 90  # from an infant up; centimetres and inches fall outside


def needs_compiling() -> bool:
    """Whether the first frame will wait for Numba, as it does once after installing."""
    return not is_cached(take_step)


class Tracker:
    """Follows heads through the frames that it is given, in order. Use one for each stream.

    Args:
        camera: the camera, or what is known of its lens; by default a 65 degree field of view.
        gallery: the enrolled people, whose faces get a `name`.
        far: the rate at which a stranger's photo, or whole track, may be given any name.
        max_faces: follow at most this many, preferring large and central ones.
        region: only faces whose middle is in this (x, y, w, h) part of the picture count.
        every_frame: run the landmark network on every frame, not only on key frames.
        models: a folder with the three networks, in place of the packed ones.
        bgr: arrays are in OpenCV's channel order.
        head_model: one made by `sellion build`, or its file, in place of the shipped one.
        pupil_distance_mm: that of whoever is in view; without it, heads are of average size.
    """

    def __init__(
        self,
        camera: Camera | Lens | None = None,
        *,
        gallery: AbstractGallery | None = None,
        far: float = DEFAULT_FAR,
        max_faces: int | None = None,
        region: tuple[float, float, float, float] | None = None,
        every_frame: bool = False,
        models: Path | None = None,
        bgr: bool = False,
        head_model: HeadModel | str | os.PathLike[str] | None = None,
        pupil_distance_mm: float | None = None,
    ) -> None:
        least_mm, most_mm = _PUPIL_DISTANCES_MM
        if pupil_distance_mm is not None and not least_mm <= pupil_distance_mm <= most_mm:
            raise InputError(
                f"a pupil distance is {least_mm} to {most_mm} mm, not {pupil_distance_mm}"
            )
        if max_faces is not None and max_faces < 1:
            raise InputError(f"the most faces to follow must be 1 or more, not {max_faces}")
        if region is not None and not (min(region[2:]) > 0 and math.isfinite(sum(region))):
            raise InputError(f"the region {tuple(region)} must have a width and height above 0")
        self.camera = camera
        self._max_faces, self._pupil_distance_mm = max_faces, pupil_distance_mm
        self._region = None if region is None else Box(*region)
        self._every_frame, self._bgr = every_frame, bgr
        if not isinstance(head_model, HeadModel):
            head_model = HeadModel.default() if head_model is None else HeadModel.load(head_model)
        self._finder = FaceFinder(HeadFitter(head_model), models)
        self._sampler = FaceSampler(head_model, _TRACKING_GRID_PX)
        self._namer = None if gallery is None else Namer(gallery, far)
        self.reset()

    def reset(self) -> None:
        """Forget every face, and number frames and faces from 0 again."""
        self._frame_indexes, self._face_ids = count(), count()
        self._last: tuple[float, Camera] | None = None
        self._cuts = CutDetector()
        if self._namer:
            self._namer.reset()
        self._start_afresh()

    def analyze(self, image: NDArray[Any] | Picture, camera: Camera | Lens | None = None) -> Frame:
        """The faces of a photo, most prominent first. It leaves the tracks as they are."""
        view = self._view(image, camera or self.camera, 0.0)
        search = photo_search(self._searched_part(view))
        sightings = self._search(view, search, [])
        for finer in finer_photo_searches(search, [s.outline.box for s in sightings]):
            sightings += self._search(view, finer, [s.outline.box for s in sightings])
        sightings.sort(key=lambda sighting: -prominence(sighting.outline.box, search.part))
        faces = self._to_scale(
            Acquaintance(self._finder.fitter, view, s).as_face(view, i, s.confidence, s.outline)
            for i, s in enumerate(sightings)
        )
        return Frame(0, 0.0, self._namer.name_photo(faces) if self._namer else faces, view.camera)

    def update(self, image: NDArray[Any] | Picture, time_s: float | None = None) -> Frame:
        """The faces of the next frame, in order of id.

        Without `time_s`, frames are taken to be 1/30 s apart. Time that runs backward, a gap of
        over `MAX_GAP_S`, a new picture size or a hard cut ends all tracks.
        """
        if time_s is None:
            time_s = self._last[0] + _ASSUMED_FRAME_S if self._last else 0.0
        if not math.isfinite(time_s):
            raise InputError(f"a frame's time must be a finite number of seconds, not {time_s}")
        view = self._view(image, self.camera, float(time_s))
        last_s, last_camera = self._last or (view.time_s, view.camera)
        self._last = view.time_s, view.camera
        is_continuous = 0 <= view.time_s - last_s <= MAX_GAP_S and view.camera == last_camera
        jump = self._cuts.jump(view.picture)
        if (
            not is_continuous
            or jump > CUT
            or (
                jump > POSSIBLE_CUT
                and self._tracks
                and all(t.is_replaced(view) for t in self._tracks)
            )
        ):
            self._start_afresh()
        self._advance(view)
        if len(self._tracks) != self._max_faces:
            is_eager = not self._tracks or bool(self._lost)
            known = (track.outline.box for track in self._tracks + self._lost)
            part, frame_s = self._searched_part(view), view.time_s - last_s
            for search in self._searches.due(part, view.time_s, frame_s, is_eager, known):
                self._pick_up(view, search)
        faces = self._to_scale(track.as_face(view) for track in self._tracks)
        if self._namer:
            faces = self._namer.name_frame(faces, view.time_s)
        return Frame(next(self._frame_indexes), view.time_s, faces, view.camera)

    def _to_scale(self, faces: Iterable[Face]) -> tuple[Face, ...]:
        known_mm = self._pupil_distance_mm
        return tuple(face.with_pupil_distance(known_mm) if known_mm else face for face in faces)

    def _start_afresh(self) -> None:
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._searches = VideoSearches()
        self._doubted_since_s = self._doubted_s = -math.inf

    def _view(
        self, image: NDArray[Any] | Picture, camera: Camera | Lens | None, time_s: float
    ) -> View:
        if not (camera is None or isinstance(camera, (Camera, Lens))):
            raise InputError("camera is a Camera or a Lens; sellion.read_camera reads a file")
        picture = image if isinstance(image, Picture) else Picture.from_array(image, self._bgr)
        if self._region and not self._region.intersection(picture.box).area_px:
            size = f"{picture.width_px}x{picture.height_px}"
            raise InputError(f"the region {tuple(self._region)} lies outside the {size} picture")
        return View(
            picture, (camera or _UNKNOWN_LENS).for_size(picture.width_px, picture.height_px), time_s
        )

    def _advance(self, view: View) -> None:
        self._lost = [t for t in self._lost if view.time_s - t.seen_s <= _KEEP_LOST_S]
        boxes = {track: track.outline.box for track in self._tracks}
        kept = [
            track
            for track in self._tracks
            if track.advance(
                view, [b for t, b in boxes.items() if t is not track], self._every_frame
            )
            and self._counts(view, track.outline)
        ]
        for a, b in combinations(list(kept), 2):
            if a in kept and b in kept and a.outline.box.overlap(b.outline.box) > _MERGED_OVERLAP:
                kept.remove(min(b, a, key=lambda track: track.own_likeness))
        if len(kept) < len(self._tracks):
            self._lost += [track for track in self._tracks if track not in kept]
            self._searches.hurry()
        self._tracks = kept

    def _counts(self, view: View, outline: Outline) -> bool:
        return (self._region or view.picture.box).contains(*outline.box.centre_px)

    def _searched_part(self, view: View) -> Box:
        return self._region.intersection(view.picture.box) if self._region else view.picture.box

    def _pick_up(self, view: View, search: Search) -> None:
        for sighting in self._search(view, search, [track.outline.box for track in self._tracks]):
            if self._is_covered(view, sighting):
                continue
            if track := self._lost_owner(view, sighting):
                self._lost.remove(track)
                track.restart(view, sighting)
            elif self._is_in_doubt(view, sighting):
                continue
            else:
                track = Track(next(self._face_ids), self._finder, self._sampler, view, sighting)
            self._tracks.append(track)
        self._tracks.sort(key=lambda track: track.id)

    def _is_covered(self, view: View, sighting: Sighting) -> bool:
        """A hand over one side makes a profile of a face, whose pose would be far off."""
        near = (t for t in self._lost if t.outline.box.overlap(sighting.outline.box) > 0.1)
        return any(track.is_half_hidden(view, sighting) for track in near)

    def _is_in_doubt(self, view: View, sighting: Sighting) -> bool:
        """A face that is still half hidden is unlike itself, so it waits a moment for a new id."""
        box, time_s = sighting.outline.box, view.time_s
        if any(is_beside(box, track.outline.box) for track in self._tracks):
            reach, doubt_s = _REACH + _REACH_PER_S, _DOUBT_IN_A_CROSSING_S
        else:
            reach, doubt_s = _REACH, _DOUBT_S
        if not any(track.distance_to(box, time_s) < reach for track in self._lost):
            return False
        if time_s - self._doubted_s > _DOUBT_IN_A_CROSSING_S:
            self._doubted_since_s = time_s
        self._doubted_s = time_s
        return time_s - self._doubted_since_s < doubt_s

    def _lost_owner(self, view: View, sighting: Sighting) -> Track | None:
        """The lost track that this face is near enough to, and like enough, to be."""
        best, best_score = None, -math.inf
        for track in self._lost:
            distance = track.distance_to(sighting.outline.box, view.time_s)
            if distance < _REACH + _REACH_PER_S * (view.time_s - track.seen_s):
                likeness = track.likeness(view, sighting)
                if likeness >= MIN_LIKENESS and likeness - 0.1 * distance > best_score:
                    best, best_score = track, likeness - 0.1 * distance
        return best

    def _search(self, view: View, search: Search, taken: list[Box]) -> list[Sighting]:
        most = self._max_faces and self._max_faces - len(taken)
        part = None if search.part == view.picture.box else search.part
        sightings = self._finder.search(
            view.picture, view.camera, search.side_px, part, taken, profiles=True, near=search.near
        )
        return list(islice((s for s in sightings if self._counts(view, s.outline)), most))
