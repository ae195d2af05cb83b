"""Results drawn over their picture."""

from sellion.draw.heads import draw_frame

__all__ = ["draw_frame"]
