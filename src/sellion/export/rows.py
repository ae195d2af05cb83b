"""The columns of a table, and the values that a face gives them. See docs/output.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sellion.export.reference import RelativeTo
from sellion.geometry import AngleOrder, HeadPose
from sellion.head import ACTION_NAMES, landmark_map
from sellion.tracking import Face, Frame, Solution

TIME_DECIMALS, SCORE_DECIMALS = 6, 4


Value = float | str | None


class Column(NamedTuple):
    name: str
    decimals: int | None
    """0 for whole numbers, and None for text."""
    is_optional: bool = False
    """Whether a face that was found may leave it empty."""


@dataclass(frozen=True)
class RowLayout:
    """The measurements, which follow `source, frame, time_s, face_id, found` in every row."""

    angles: AngleOrder = "pitch-first"
    landmarks: str | None = None
    names: bool = False
    """Whether there is a gallery."""
    solved: bool = False
    """Whether the frames are `Solution`s, which add the note columns."""
    relative_to: RelativeTo = "camera"
    many_sources: bool = False
    """Whether the rows come from several inputs, which OpenFace's columns do not tell apart."""

    @property
    def note_columns(self) -> tuple[Column, ...]:
        """These end every row, with or without a face."""
        notes = (
            Column("genuine_landmarks", 0),
            Column("hypotheses_tried", 0),
            Column("reason", None),
        )
        return notes if self.solved else ()

    def notes(self, frame: Frame) -> list[Value]:
        if not (self.solved and isinstance(frame, Solution)):
            return []
        return [int(frame.genuine.sum()), frame.hypotheses_tried, frame.reason or None]

    @property
    def columns(self) -> tuple[Column, ...]:
        points = landmark_map(self.landmarks).names if self.landmarks else ()
        groups: tuple[tuple[Sequence[str], int | None], ...] = (
            (["confidence"], 3),
            (["box_x", "box_y", "box_w", "box_h"], 1),
            (["yaw_deg", "pitch_deg", "roll_deg"], 3),
            (["qx", "qy", "qz", "qw"], 6),
            (["x_mm", "y_mm", "z_mm"], 2),
            (ACTION_NAMES, 3),
            (["label_row", "label_col"], 0),
            (["label_radius"], 2),
            (["expression"], None),
            (["name"] * self.names, None),
            (["match_score"] * self.names, SCORE_DECIMALS),
            ([f"lm_{point}_{axis}" for point in points for axis in "xy"], 2),
        )
        optional = "expression", "name", "match_score", *ACTION_NAMES
        return tuple(
            Column(name, decimals, name in optional) for names, decimals in groups for name in names
        )

    def measure(self, face: Face, pose: HeadPose | None = None) -> list[Value]:
        """`pose` is the one from a `Reference`. It gives the rotation, never the position."""
        pose, label = pose or face.pose, face.label
        return [
            face.confidence,
            *face.box,
            *pose.as_angles(self.angles),
            *pose.quaternion_xyzw,
            *face.pose.position_mm,
            *face.actions.values(),
            *(label.row, label.col, label.radius, face.expression),
            *((face.name, face.match_score) if self.names else ()),
            *(face.landmarks_px(self.landmarks).ravel().tolist() if self.landmarks else ()),
        ]


def as_unicode(source: str) -> str:
    """A file name whose bytes are not valid text keeps them as escapes."""
    return source.encode(errors="backslashreplace").decode()
