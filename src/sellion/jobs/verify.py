"""The job behind `sellion verify`: whether two photos show the same person."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from sellion.errors import InputError
from sellion.export.rows import SCORE_DECIMALS
from sellion.export.tables import csv_path
from sellion.identity.coverings import MOST_SHARE_OF_BOTH, covered_share
from sellion.identity.evidence import is_side_on
from sellion.identity.recognisers import Recogniser, Template
from sellion.jobs.destinations import check_writable, open_output
from sellion.jobs.guard import Guard
from sellion.jobs.summary import counted
from sellion.jobs.watcher import Watcher
from sellion.media import MediaFile, Video, open_media
from sellion.tables import Row, read_table
from sellion.tracking import Tracker


class PhotoPath(NamedTuple):
    given: str
    path: str


Pair = tuple[PhotoPath, PhotoPath]


class _Look(NamedTuple):
    template: Template
    is_side_on: bool
    covered_share: float


def read_pairs(table: str) -> list[Pair]:
    """The columns `a` and `b`. A relative path starts at the table's folder or the current one."""
    pairs = [(_photo(row, "a"), _photo(row, "b")) for row in read_table(table, ("a", "b"))]
    if not pairs:
        raise InputError(f"{table}: there are no pairs below the header")
    return pairs


def _photo(row: Row, column: str) -> PhotoPath:
    given = row.cells[column]
    if not given or "\0" in given:
        raise row.error(f"{column} names no file")
    beside = os.fspath(Path(row.path).parent / given)
    is_here, is_beside = (os.path.exists(path) for path in (given, beside))  # noqa: PTH110
    if is_here and is_beside and not Path(given).samefile(beside):
        raise row.error(f"{given} is both beside the table and in the current folder; which?")
    return PhotoPath(given, given if is_here else beside)


class VerifyJob:
    """Writes `a,b,score,same`. A `threshold` of None leaves `same` empty."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        output: str | None,
        keep_safe: Sequence[str],
        watcher: Watcher,
    ) -> None:
        self.compared = self.same = self.failures = 0
        self.faceless: list[str] = []
        self._pairs, self._output, self._watcher = pairs, output, watcher
        # A template is kept only while a later pair needs it.
        self._uses = Counter(photo.path for pair in pairs for photo in pair)
        self._looks: dict[str, _Look | None] = {}
        if output is not None:
            check_writable(output)
            if Path(output).suffix.lower() != ".csv" and not Path(output).is_char_device():
                raise InputError(f"{output}: the scores are written to a .csv file")
            Guard(MediaFile(path, path) for path in (*self._uses, *keep_safe)).check(Path(output))

    def run(self, tracker: Tracker, recogniser: Recogniser, threshold: float | None) -> None:
        """An earlier output is left alone unless some photo can be read."""
        waiting, file = ["a,b,score,same\n"], None
        with ExitStack() as stack:
            for done, pair in enumerate(self._pairs):
                if self._watcher.wants_stop:
                    break
                self._watcher.on_frame(pair[0].path, done / len(self._pairs))
                a, b = (self._look(photo.path, tracker, recogniser) for photo in pair)
                cells = self._judge(a, b, threshold)
                waiting.append(
                    ",".join([*(csv_path(photo.given) for photo in pair), *cells]) + "\n"
                )
                if file is None and (a is not None or b is not None or self.faceless):
                    file = open_output(self._output, stack)
                if file is not None:
                    file.write("".join(waiting).encode())
                    file.flush()
                    waiting.clear()

    def line(self) -> str:
        unscored = len(self._pairs) - self.compared
        line = f"{counted(self.compared, 'pair')} compared, {self.same:,} judged the same"
        return line + f"; {unscored:,} without a score" * (unscored > 0)

    def _judge(self, a: _Look | None, b: _Look | None, threshold: float | None) -> list[str]:
        if a is None or b is None:
            return ["", "0"]
        score = float(a.template @ b.template)
        # No calibration holds for these, in which strangers score as high as one person does.
        are_covered = min(a.covered_share, b.covered_share) > MOST_SHARE_OF_BOTH
        is_unsure = are_covered or a.is_side_on or b.is_side_on
        is_same = threshold is not None and (-math.inf if is_unsure else score) >= threshold
        self.compared += 1
        self.same += is_same
        return [f"{score:.{SCORE_DECIMALS + 2}f}", "" if threshold is None else str(int(is_same))]

    def _look(self, path: str, tracker: Tracker, recogniser: Recogniser) -> _Look | None:
        if path not in self._looks:
            self._looks[path] = self._compute(path, tracker, recogniser)
        self._uses[path] -= 1
        return self._looks[path] if self._uses[path] else self._looks.pop(path)

    def _compute(self, path: str, tracker: Tracker, recogniser: Recogniser) -> _Look | None:
        try:
            with open_media(path) as media:
                if isinstance(media, Video):
                    raise InputError(f"{path}: a video, not a photo")
                picture = media.read()
                faces = tracker.analyze(picture, media.lens).faces
        except InputError as error:
            self.failures += 1
            self._watcher.on_error(error)
            return None
        if not faces:
            self.faceless.append(path)
            self._watcher.on_error(InputError(f"{path}: no face was found"))
            return None
        return _Look(recogniser.template(faces[0]), is_side_on(faces[0]), covered_share(faces[0]))
