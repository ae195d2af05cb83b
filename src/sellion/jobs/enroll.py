"""The jobs behind `sellion enroll` and `sellion gallery calibrate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sellion.errors import InputError
from sellion.identity.gallery import clean_name
from sellion.identity.recognisers import Calibration
from sellion.jobs.frames import list_inputs
from sellion.jobs.gallery import Gallery
from sellion.jobs.subjects import PersonFile, list_people, subject_faces
from sellion.jobs.summary import counted
from sellion.jobs.watcher import Watcher
from sellion.tracking import Face, Tracker

MIN_CALIBRATION_PEOPLE = 20

_MOST_CALIBRATION_FACES = 4000  # eight million pairs
_MOST_CALIBRATION_FACES_EACH = 10


@dataclass
class Tally:
    added: int = 0
    repeats: int = 0
    failures: int = 0
    people: set[str] = field(default_factory=set)

    def line(self) -> str:
        people = "1 person" if len(self.people) == 1 else f"{len(self.people):,} people"
        return "; ".join(
            [
                f"Enrolled {counted(self.added, 'face')} of {people}"
                if self.added
                else "Enrolled no one"
            ]
            + [f"skipped {counted(self.repeats, 'repeat')}"] * (self.repeats > 0)
            + [f"refused {counted(self.failures, 'input')}"] * (self.failures > 0)
        )


class EnrollJob:
    """With a `name`, every input shows that person; without, each holds a folder for each."""

    def __init__(
        self, inputs: Sequence[str], name: str | None, tracker: Tracker, watcher: Watcher
    ) -> None:
        self.tally = Tally()
        self._tracker, self._watcher = tracker, watcher
        if name is None:
            self.files = list_people(inputs, self._on_error)
        else:
            name = clean_name(name)
            self.files = [PersonFile(name, file) for file in list_inputs(inputs, self._on_error)]

    def enroll(self, gallery: Gallery) -> None:
        """Each face is committed on its own, so whatever stops this loses none before it."""
        for name, face in self._faces(gallery, self.files):
            if gallery.enroll(name, face):
                self.tally.added += 1
                self.tally.people.add(name)
            else:
                self.tally.repeats += 1

    def calibrate(self, gallery: Gallery) -> Calibration | None:
        """Learn how different people score. Keeps three numbers, and no one's face."""
        by_name: dict[str, list[PersonFile]] = {}
        for file in self.files:
            by_name.setdefault(file.name, []).append(file)
        _check_enough(len(by_name))
        each = min(max(_MOST_CALIBRATION_FACES // len(by_name), 1), _MOST_CALIBRATION_FACES_EACH)
        spread = [
            files[i * len(files) // min(each, len(files))]
            for files in by_name.values()
            for i in range(min(each, len(files)))
        ]
        recogniser, names, templates = gallery.recogniser, [], []
        for name, face in self._faces(gallery, spread):
            names.append(name)
            templates.append(recogniser.template(face))
            if len(names) == _MOST_CALIBRATION_FACES:
                break
        if self._watcher.wants_stop:
            return None
        _check_enough(len(set(names)))
        _, owners = np.unique(names, return_inverse=True)
        scores = np.inner(templates, templates)[owners[:, None] < owners]
        calibration = Calibration.from_scores(scores, len(set(names)))
        gallery.set_calibration(calibration)
        return calibration

    def _faces(self, gallery: Gallery, files: Sequence[PersonFile]) -> Iterator[tuple[str, Face]]:
        watcher, recogniser, calibration = self._watcher, gallery.recogniser, gallery.calibration
        for done, (folder_name, file) in enumerate(files):
            if watcher.wants_stop:
                return
            watcher.on_frame(file.path, done / len(files))
            try:
                name = _name_of(folder_name, file.path)
                faces = subject_faces(
                    file.path, self._tracker, recogniser, calibration, lambda: watcher.wants_stop
                )
            except InputError as error:
                self._on_error(error)
                continue
            for face in faces:
                yield name, face

    def _on_error(self, error: InputError) -> None:
        self.tally.failures += 1
        self._watcher.on_error(error)


def _name_of(folder_name: str, path: str) -> str:
    try:
        return clean_name(folder_name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _check_enough(people: int) -> None:
    if people < MIN_CALIBRATION_PEOPLE:
        raise InputError(
            f"calibration needs the faces of at least {MIN_CALIBRATION_PEOPLE} people, "
            f"each in a subfolder, not {people}"
        )
