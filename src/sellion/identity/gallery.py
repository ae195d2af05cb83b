"""Enrolled people, with templates that always suit the recogniser and the head model in use."""

import logging
import os
import threading
import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol, Self

from sellion.errors import InputError
from sellion.geometry import Camera
from sellion.head import HeadModel
from sellion.identity.coverings import COVERED, is_covered
from sellion.identity.crops import Crop
from sellion.identity.decisions import baseline
from sellion.identity.gallery_file import GalleryFile, StoredTemplate
from sellion.identity.index import Index, pack_label, pack_template
from sellion.identity.recognisers import Calibration, FittedFace, Recogniser, load_recogniser
from sellion.labels import Label, ShapeMap

MAX_NAME_CHARACTERS = 200

_DEFAULT_RECOGNISER = "embedded"
_REPEAT_GAP = 0.02  # from a perfect score, as a share of the way down to a stranger's
_UNCALIBRATED_BASELINE = 0.9
_FACES_PER_COMMIT = 200
_log = logging.getLogger("sellion")


class EnrollableFace(FittedFace, Protocol):
    """The part of `sellion.Face` that a gallery reads."""

    @property
    def camera(self) -> Camera: ...
    @property
    def head_model(self) -> HeadModel: ...
    @property
    def label(self) -> Label: ...


@dataclass(frozen=True, eq=False)
class Roster:
    """A gallery at one moment, ready to be compared with faces of one head model."""

    recogniser: Recogniser
    calibration: Calibration
    index: Index
    revision: int
    """The same for as long as people are only added."""
    last_face: int
    version: tuple[int, int]


class AbstractGallery(ABC):
    """All of `sellion.Gallery` but the fitting of a stored crop, which belongs to a layer above."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        recogniser: str | os.PathLike[str] | None = None,
        *,
        create: bool = True,
    ) -> None:
        asked = None if recogniser is None else load_recogniser(os.fspath(recogniser)).spec
        self._file = GalleryFile(path, (asked or _DEFAULT_RECOGNISER) if create else None)
        self._rosters: dict[str, Roster] = {}
        self._loaded: tuple[str, Recogniser] | None = None
        self._lock = threading.Lock()
        if asked is not None and asked != (held := self.recogniser_spec):
            self.close()
            raise InputError(
                f"{self.path}: uses the recogniser {held}, not {asked}; "
                "`sellion gallery recogniser` changes it"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    @property
    def path(self) -> str:
        return self._file.path

    @property
    def is_on_disk(self) -> bool:
        return self._file.is_on_disk

    @property
    def people(self) -> dict[str, int]:
        """Each name, in order, with the number of its faces."""
        return self._file.face_counts()

    @property
    def recogniser_spec(self) -> str:
        """Known even where the recogniser's own file is missing."""
        return self._file.setting("recogniser") or _DEFAULT_RECOGNISER

    @property
    def recogniser(self) -> Recogniser:
        spec = self.recogniser_spec
        if self._loaded is None or self._loaded[0] != spec:
            self._loaded = spec, load_recogniser(spec)
        return self._loaded[1]

    @property
    def calibration(self) -> Calibration | None:
        """The one that this gallery was given for its recogniser, or else the recogniser's own."""
        recogniser = self.recogniser
        own = self._file.setting(f"calibration {recogniser.fingerprint}")
        try:
            return recogniser.calibration if own is None else Calibration.from_json(own)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error

    def set_calibration(self, calibration: Calibration) -> None:
        self._file.set(f"calibration {self.recogniser.fingerprint}", calibration.as_json())

    def enroll(self, name: str, face: EnrollableFace) -> bool:
        """Add a face to a person, who may be new. False if it repeats one that they have.

        A covered face is refused: it would lend its name to anyone who is covered alike.
        """
        if not hasattr(face, "pose"):
            raise InputError(
                f"enrol one face, such as sellion.analyze(photo)[0], not a {type(face).__name__}"
            )
        name, recogniser = clean_name(name), self.recogniser
        template = recogniser.template(face)
        if is_covered(face):
            raise InputError(f"{name} was not enrolled: {COVERED}")
        stored = StoredTemplate(pack_template(template), pack_label(face.label))
        crop = Crop.of(face.picture, face.camera, face.box, face.landmarks_px("five")).as_stored()
        calibration = self.calibration
        strangers = baseline(calibration) if calibration else _UNCALIBRATED_BASELINE
        with self._file.transaction(write=True):
            own, _ = self._load(recogniser, face.head_model, name=name)
            if (own.scores(template) > 1 - _REPEAT_GAP * (1 - strangers)).any():
                return False
            added = self._file.add_face(name, crop)
            self._file.add_templates(_fingerprint(recogniser, face.head_model), [(added, stored)])
        return True

    def rename(self, old: str, new: str) -> None:
        self._file.rename(clean_name(old), clean_name(new))

    def forget(self, *names: str) -> None:
        """Erase these people from the file: their names, crops and templates. All or none."""
        self._file.forget([clean_name(name) for name in names])
        self._rosters.clear()

    def change_recogniser(self, spec: str | os.PathLike[str]) -> None:
        """Recompute every template. The old recogniser stays in use until that is done."""
        recogniser = load_recogniser(os.fspath(spec))
        self._load(recogniser, HeadModel.default())
        self._file.set("recogniser", recogniser.spec)

    def roster(self, head_model: HeadModel, max_age_s: float = 0) -> Roster:
        """Everyone who is enrolled, with what other processes did until `max_age_s` ago."""
        key = ShapeMap.of(head_model).model_id
        with self._lock:
            last, version = self._rosters.get(key), self._file.version(max_age_s)
            if last and last.version == version:
                return last
            revision, recogniser = self._file.revision, self.recogniser
            calibration = self.require_calibration()
            if last and last.revision == revision:
                more, last_face = self._load(recogniser, head_model, after=last.last_face)
                index = last.index + more
            else:
                index, last_face = self._load(recogniser, head_model)
            roster = Roster(recogniser, calibration, index, revision, last_face, version)
            self._rosters[key] = roster
            return roster

    def require_calibration(self) -> Calibration:
        if (calibration := self.calibration) is None:
            raise InputError(
                f"{self.path}: how strangers score with {self.recogniser_spec} is not known, "
                "so it names no one; run `sellion gallery calibrate` first"
            )
        return calibration

    @abstractmethod
    def _refit(self, crop: Crop, head_model: HeadModel) -> EnrollableFace | None:
        """The face in a stored crop, fitted again."""

    def _load(
        self, recogniser: Recogniser, model: HeadModel, *, after: int = 0, name: str | None = None
    ) -> tuple[Index, int]:
        """The templates of some faces, computing those that are missing; and the last face's id."""
        rows = self._file.templates(_fingerprint(recogniser, model), after=after, name=name)
        known = [
            (person, vector, label) for _, person, _, vector, label in rows if vector and label
        ]
        missing = {face: person for face, person, space, _, _ in rows if space is None}
        if missing and name is None:
            _log.info("%s: computing %d templates from their crops", self.path, len(missing))
        known += self._recompute(recogniser, model, missing)
        if name is None and (lost := len(rows) - len(known)):
            _log.warning("%s: %d faces were not found again in their crops", self.path, lost)
        try:
            return Index.of(known), max((row[0] for row in rows), default=after)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.path}: the gallery's templates are damaged") from error

    def _recompute(
        self, recogniser: Recogniser, model: HeadModel, names: dict[int, str]
    ) -> list[tuple[str, bytes, bytes]]:
        """Commits as it goes, so that an interrupted run is taken up where it stopped."""
        faces, made = list(names), []
        for start in range(0, len(faces), _FACES_PER_COMMIT):
            some = faces[start : start + _FACES_PER_COMMIT]
            batch = [(face, self._template_from_crop(recogniser, model, face)) for face in some]
            if self._file.is_writable:
                self._file.add_templates(_fingerprint(recogniser, model), batch)
            made += [
                (names[face], vector, label) for face, (vector, label) in batch if vector and label
            ]
        return made

    def _template_from_crop(
        self, recogniser: Recogniser, model: HeadModel, face_id: int
    ) -> StoredTemplate:
        stored = self._file.crop(face_id)
        try:
            crop = stored and Crop.from_stored(stored)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.path}: the crop of face {face_id} is damaged") from error
        if not crop or (face := self._refit(crop, model)) is None:
            return StoredTemplate(None, None)
        return StoredTemplate(pack_template(recogniser.template(face)), pack_label(face.label))


def clean_name(name: str) -> str:
    """One spelling for text that looks the same: macOS writes a folder's é as e and an accent."""
    if not isinstance(name, str):
        raise InputError(f"a name is text, not {type(name).__name__}")
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"a name has 1 to {MAX_NAME_CHARACTERS} characters, not {len(name)}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"the name {name!r} holds a control character or bytes that are not text")
    return name


def _fingerprint(recogniser: Recogniser, head_model: HeadModel) -> str:
    return f"{recogniser.fingerprint} {ShapeMap.of(head_model).model_id}"
