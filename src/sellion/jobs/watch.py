"""What `sellion watch` does differently from `sellion track`."""

from collections import Counter
from dataclasses import replace
from typing import Any

from sellion.jobs.gallery import Gallery
from sellion.jobs.summary import Summary, counted
from sellion.tracking import Face, Frame, Tracker
from sellion.tracking.naming import Namer

_MOST_NAMES = 20


class WatchTracker(Tracker):
    """Shows a face to the recogniser only if its soft label leaves someone on the list."""

    def __init__(self, *, gallery: Gallery, far: float, hit_rate: float, **options: Any) -> None:
        self._watch_list = Namer(gallery, far, hit_rate)
        super().__init__(**options)

    def reset(self) -> None:
        super().reset()
        self._watch_list.reset()

    def analyze(self, *arguments: Any, **options: Any) -> Frame:
        frame = super().analyze(*arguments, **options)
        return replace(frame, faces=self._watch_list.name_photo(frame.faces))

    def update(self, *arguments: Any, **options: Any) -> Frame:
        frame = super().update(*arguments, **options)
        return replace(frame, faces=self._watch_list.name_frame(frame.faces, frame.time_s))


class WatchSummary(Summary):
    """Of those who did not match, it keeps a count and nothing else. A track is one face."""

    def __init__(self) -> None:
        super().__init__()
        self._faces = self._compared = self._matched = 0
        self._by_name: Counter[str] = Counter()
        self._outcomes: dict[int, set[str | None]] = {}  # by id; None is compared but unnamed

    def add_photo(self, frame: Frame) -> None:
        self.add_video_frame(frame)

    def add_video_frame(self, frame: Frame) -> None:
        self.frames += 1
        if frame.index == 0:
            self._outcomes.clear()
        for face in frame.faces:
            self._add(face)

    def lines(self) -> list[str]:
        if not self.frames:
            return []
        unmatched, spared = self._faces - self._matched, self._faces - self._compared
        lines = [f"{counted(self._faces, 'face')}, {self._matched:,} matched"]
        for name, count in self._by_name.most_common(_MOST_NAMES):
            lines.append(f"  {name}: {count:,}")
        if (others := len(self._by_name) - _MOST_NAMES) > 0:
            lines.append(f"  and {counted(others, 'more name')}")
        lines.append(
            f"{unmatched:,} never recognised; labels ruled out {spared:,} of those "
            "before they reached the recogniser"
        )
        return lines + super().lines()

    def _add(self, face: Face) -> None:
        self._faces += face.id not in self._outcomes
        outcomes = self._outcomes.setdefault(face.id, set())
        if face.match_score is None or face.name in outcomes:
            return
        self._compared += not outcomes
        if face.name is not None:
            self._matched += outcomes <= {None}
            self._by_name[face.name] += 1
        outcomes.add(face.name)
