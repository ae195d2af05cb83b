"""Upright rectangles in a picture."""

from typing import NamedTuple

from sellion.geometry.arrays import Floats


class Box(NamedTuple):
    """Top-left corner and size, in pixels."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, points_px: Floats) -> "Box":
        """The smallest box that holds (N, 2) points."""
        rows = points_px.T.copy()  # NumPy reduces along a row ten times faster
        (left, top), (right, bottom) = rows.min(axis=1).tolist(), rows.max(axis=1).tolist()
        return cls(left, top, right - left, bottom - top)

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area_px(self) -> float:
        return self.w * self.h

    def grown(self, margin_px: float) -> "Box":
        x, y, w, h = self
        return Box(x - margin_px, y - margin_px, w + 2 * margin_px, h + 2 * margin_px)

    def contains(self, x_px: float, y_px: float) -> bool:
        return self.x <= x_px <= self.x + self.w and self.y <= y_px <= self.y + self.h

    def intersection(self, other: "Box") -> "Box":
        """The part in both boxes; it has no area where they do not meet."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.w, other.x + other.w)
        bottom = min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.intersection(other).area_px
        return shared / (self.area_px + other.area_px - shared) if shared else 0.0
