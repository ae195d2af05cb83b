"""Which faces a photo or a video gives to enrol, and whether it is clear whose they are."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sellion.errors import InputError
from sellion.geometry import Box
from sellion.identity.changes import ChangeWatch
from sellion.identity.coverings import COVERED, is_covered
from sellion.identity.evidence import Aspect, aspect_of, worth_of
from sellion.identity.recognisers import Calibration, Recogniser
from sellion.jobs.frames import OnError, list_inputs
from sellion.media import MediaFile, Video, open_media
from sellion.tracking import Face, Tracker
from sellion.tracking.finder import prominence

MOST_FACES_PER_VIDEO = 8

_RIVAL_SIZE, _CUT_OFF_RIVAL_SIZE = 0.55, 0.85  # of the most prominent face's side
_RIVAL_SHARE = 0.25  # of the frames of a video
_SAME_PERSON_RATE = 1e-3
_MOST_TAKES = 16
_MIN_CONFIDENCE = 0.5
_MIN_SHARPNESS = 0.6  # of the sharpest frame's
_SHARPNESS_PX = (96, 96)


class PersonFile(NamedTuple):
    name: str
    file: MediaFile


def list_people(folders: Sequence[str], on_error: OnError) -> list[PersonFile]:
    """The files in folders that hold a subfolder for each person."""
    found = []
    for folder in folders:
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises where it may not look
            on_error(InputError(f"{folder}: not a folder with a subfolder for each person"))
            continue
        for file in list_inputs([folder], on_error):
            name, *below = Path(file.path).relative_to(folder).parts
            if below:
                found.append(PersonFile(name, file))
            else:
                on_error(InputError(f"{file.path}: whose is it? It is in no person's subfolder"))
    return found


def subject_faces(
    path: str,
    tracker: Tracker,
    recogniser: Recogniser,
    calibration: Calibration | None,
    wants_stop: Callable[[], bool],
) -> list[Face]:
    """The one face of a photo, or a video's sharpest of each pose, best first."""
    with open_media(path) as media:
        if not isinstance(media, Video):
            picture = media.read()
            return [_subject(path, tracker.analyze(picture, media.lens).faces)]
        tracker.reset()
        takes = _Takes()
        for picture, time_s in media.read():
            takes.add(tracker.update(picture, time_s).faces)
            if wants_stop():
                return []
    return takes.choose(path, recogniser, calibration)


def _subject(path: str, faces: Sequence[Face]) -> Face:
    if not faces:
        raise InputError(f"{path}: no face was found")
    if (face := _clear_subject(faces)) is None:
        raise InputError(
            f"{path}: it is unclear which of its {len(faces)} faces is meant; crop it to one"
        )
    if is_covered(face):
        raise InputError(f"{path}: {COVERED}")
    return face


def _clear_subject(faces: Sequence[Face]) -> Face | None:
    """The most prominent face, unless another could be meant."""
    whole = Box(0, 0, faces[0].camera.width_px, faces[0].camera.height_px)
    first, *others = sorted(faces, key=lambda face: -prominence(face.box, whole))

    def is_rival(box: Box) -> bool:
        is_cut_off = box.grown(1).intersection(whole).area_px < box.grown(1).area_px - 1
        least_size = _CUT_OFF_RIVAL_SIZE if is_cut_off else _RIVAL_SIZE
        return box.area_px > least_size**2 * first.box.area_px

    return None if any(is_rival(other.box) for other in others) else first


class _Shot(NamedTuple):
    sharpness: float
    face: Face


@dataclass
class _Take:
    """A run of frames that surely show one person, and the sharpest from each aspect."""

    face_id: int
    changes: ChangeWatch
    frames: int = 0
    shots: dict[Aspect, _Shot] = field(default_factory=dict)


class _Takes:
    def __init__(self) -> None:
        self._takes: list[_Take] = []
        self._current: _Take | None = None
        self._unclear_frames = 0

    def add(self, faces: Sequence[Face]) -> None:
        face = _clear_subject(faces) if faces else None
        take, self._current = self._current, None
        if face is None:
            self._unclear_frames += bool(faces)
            return
        if take is None or take.face_id != face.id or take.changes.has_jumped(face.picture):
            take = _Take(face.id, ChangeWatch(face.picture))
            self._takes = [*self._longest(), take]
        self._current = take
        take.frames += 1
        aspect, sharpness = aspect_of(face), _sharpness(face)
        if aspect not in take.shots or sharpness > take.shots[aspect].sharpness:
            take.shots[aspect] = _Shot(sharpness, face)

    def choose(
        self, path: str, recogniser: Recogniser, calibration: Calibration | None
    ) -> list[Face]:
        if not self._takes and not self._unclear_frames:
            raise InputError(f"{path}: no face was found")
        least = calibration.threshold(_SAME_PERSON_RATE) if calibration else math.inf
        theirs = list(_of_one_person(self._longest(), recogniser, least))
        frames = self._unclear_frames + sum(take.frames for take in self._takes)
        if sum(take.frames for take in theirs) < (1 - _RIVAL_SHARE) * frames:
            raise InputError(
                f"{path}: it is unclear who is meant, as it seems to show several people; "
                "trim or crop it to one"
            )
        shots = [
            (aspect, shot)
            for take in theirs
            for aspect, shot in take.shots.items()
            if not is_covered(shot.face)
        ]
        if not shots:
            raise InputError(f"{path}: {COVERED}")
        return _best_of_each_aspect(shots)

    def _longest(self) -> list[_Take]:
        return sorted(self._takes, key=lambda take: -take.frames)[:_MOST_TAKES]


def _of_one_person(takes: list[_Take], recogniser: Recogniser, least: float) -> Iterator[_Take]:
    """The first take, and each later one that matches it."""
    first = None
    for take in takes:
        templates = np.array([recogniser.template(shot.face) for shot in take.shots.values()])
        if first is None:
            first = templates
            yield take
        elif (templates @ first.T).max() >= least:
            yield take


def _best_of_each_aspect(by_aspect: Iterable[tuple[Aspect, _Shot]]) -> list[Face]:
    shots = sorted(by_aspect, key=lambda item: item[1].sharpness)
    sharpest = shots[-1][1].sharpness
    best = [shot for shot in dict(shots).values() if shot.sharpness >= _MIN_SHARPNESS * sharpest]
    faces = sorted((shot.face for shot in best), key=lambda face: -worth_of(face))
    return faces[:1] + [f for f in faces[1:MOST_FACES_PER_VIDEO] if f.confidence >= _MIN_CONFIDENCE]


def _sharpness(face: Face) -> float:
    """Fine detail over contrast, lowered for a poor fit and for closed eyes."""
    rgb = face.picture.crop(face.box).resize_rgb(_SHARPNESS_PX)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = np.std(cv2.Laplacian(grey, cv2.CV_32F)) / (grey.std() + 1)
    closed = np.nan_to_num(max(face.actions["blink_left"], face.actions["blink_right"]))
    return float(detail * face.confidence * (1 - 0.4 * closed))
