"""What the angles of a face are measured from."""

from typing import Literal

from sellion.errors import InputError
from sellion.geometry import HeadPose
from sellion.tracking import Face, Frame

RelativeTo = Literal["camera", "sight", "neutral"] | HeadPose
"""The word "neutral" is each track's first pose; a `HeadPose` is the neutral pose of all."""

_FORGET_AFTER_S = 60.0  # far longer than a tracker keeps a lost face's id


class Reference:
    """Give it the frames of a run in order."""

    def __init__(self, relative_to: RelativeTo) -> None:
        if not (isinstance(relative_to, HeadPose) or relative_to in ("camera", "sight", "neutral")):
            raise InputError(
                f"angles are relative to camera, sight, neutral or a pose, not {relative_to!r}"
            )
        self._relative_to = relative_to
        self._last: tuple[str, int] | None = None
        self._neutrals: dict[int, tuple[HeadPose, float]] = {}  # by id, with when it was last seen

    def poses(self, frame: Frame) -> list[tuple[Face, HeadPose]]:
        """Each face with its pose from the reference."""
        if self._relative_to != "neutral":
            return [(face, face.pose.relative_to(self._relative_to)) for face in frame.faces]
        if self._last is None or frame.source != self._last[0] or frame.index < self._last[1]:
            self._neutrals = {}
        self._last = frame.source, frame.index
        for face in frame.faces:
            neutral, _ = self._neutrals.get(face.id, (face.pose, 0))
            self._neutrals[face.id] = neutral, frame.time_s
        self._neutrals = {
            face_id: (neutral, seen_s)
            for face_id, (neutral, seen_s) in self._neutrals.items()
            if abs(frame.time_s - seen_s) < _FORGET_AFTER_S
        }
        return [(face, face.pose.relative_to(self._neutrals[face.id][0])) for face in frame.faces]
