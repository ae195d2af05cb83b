"""Each head as a wireframe, with its axes, its id or name, and its soft label."""

from collections.abc import Iterable

import cv2
import numpy as np

from sellion.draw import wireframe
from sellion.draw.blur import blur_head
from sellion.geometry import Box
from sellion.geometry.arrays import Floats, Pixels
from sellion.imaging import Picture
from sellion.tracking import Face, Frame

Colour = tuple[int, int, int]

_ID_COLOURS = (
    (94, 234, 212),
    (253, 224, 71),
    (244, 154, 214),
    (147, 197, 253),
    (253, 170, 110),
    (190, 242, 100),
    (196, 181, 253),
)
# x, y and -z: the third axis is drawn out of the face, where it shows which way that points.
_AXES_MM = np.array([[0.0, 0, 0], [45, 0, 0], [0, 45, 0], [0, 0, -90]])
_AXIS_COLOURS = ((255, 70, 70), (60, 220, 90), (60, 130, 255))
_SUBPIXEL_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_DARK = (20, 20, 30)
_SMALLEST_CAPTIONED_PX = 70


def draw_frame(picture: Picture, frame: Frame, hidden: Iterable[Box] = ()) -> Pixels:
    """A new RGB array of `picture`, with `hidden` faces blurred and those of `frame` drawn."""
    rgb = picture.to_rgb()
    for box in hidden:
        blur_head(rgb, box)
    for face in sorted(frame.faces, key=lambda face: -face.pose.position_mm[2]):
        colour = _ID_COLOURS[face.id % len(_ID_COLOURS)]
        size_px = max(face.box.w, face.box.h)
        net, features, axes = head_lines_px(face)
        # On a small face the lines are close together, and would hide it.
        opacity = min(size_px / 500, 0.4)
        _faint_lines(rgb, net, (255, 255, 255), round(size_px / 500), opacity)
        _faint_lines(rgb, features, colour, round(size_px / 220), min(size_px / 130, 0.9))
        for axis, axis_colour in zip(axes, _AXIS_COLOURS, strict=True):
            _lines(rgb, axis[None], axis_colour, round(size_px / 120))
        _tags(rgb, face, colour, size_px)
    return rgb


def head_lines_px(face: Face) -> tuple[Floats, Floats, Floats]:
    """The (N, 2, 2) ends of the lines of a head's net, of its features and of its three axes."""
    origin, *tips = face.camera.project_px(face.pose.to_camera_mm(_AXES_MM))
    return (
        _visible_px(face, wireframe.NET_SCHEME, wireframe.net()),
        _visible_px(face, wireframe.FEATURE_SCHEME, wireframe.features()),
        np.array([[origin, tip] for tip in tips]),
    )


def _visible_px(face: Face, scheme: str, lines: wireframe.Lines) -> Floats:
    """The (N, 2, 2) ends of the lines that are on the camera's side of the head."""
    position_mm = np.array(face.pose.position_mm)
    to_camera = -position_mm @ face.pose.camera_from_head / np.linalg.norm(position_mm)
    is_near = lines.outward @ to_camera > 0.1
    return np.asarray(face.landmarks_px(scheme)[lines.ends[is_near]])


def _lines(rgb: Pixels, ends_px: Floats, colour: Colour, width_px: int) -> None:
    # A point near the camera's plane lands arbitrarily far away.
    fixed = (ends_px.clip(-1e5, 1e5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    cv2.polylines(rgb, fixed, False, colour, max(width_px, 1), cv2.LINE_AA, _SUBPIXEL_BITS)


def _faint_lines(
    rgb: Pixels, ends_px: Floats, colour: Colour, width_px: int, opacity: float
) -> None:
    if not ends_px.size:
        return
    limits = rgb.shape[1], rgb.shape[0]
    points_px = ends_px.reshape(-1, 2)
    left, top = (points_px.min(axis=0) - width_px - 2).clip(0, limits).astype(int)
    right, bottom = (points_px.max(axis=0) + width_px + 3).clip(0, limits).astype(int)
    part = rgb[top:bottom, left:right]
    if part.size:
        drawn = part.copy()
        _lines(drawn, ends_px - (left, top), colour, width_px)
        cv2.addWeighted(drawn, opacity, part, 1 - opacity, 0, part)


def _tags(rgb: Pixels, face: Face, colour: Colour, size_px: float) -> None:
    """Who it is above the head; where there is room, its cell and expression below."""
    x_px, height_px = face.box.centre_px[0], max(round(size_px / 12), 9)
    who = str(face.id) if face.name is None else f"{face.id} {face.name}"
    _tag(rgb, who, (x_px, face.box.y - 0.7 * height_px), height_px, _DARK, colour)
    if size_px >= _SMALLEST_CAPTIONED_PX:
        caption = f"({face.label.row}, {face.label.col}) {face.expression or ''}".strip()
        height_px = max(round(size_px / 17), 9)
        _tag(
            rgb, caption, (x_px, face.box.y + face.box.h + 2 * height_px), height_px, colour, _DARK
        )


def _tag(
    rgb: Pixels, text: str, at_px: tuple[float, float], height_px: int, ink: Colour, paper: Colour
) -> None:
    """Text whose baseline has its middle at `at_px`, moved as far as it takes to be in view."""
    weight, pad = max(height_px // 10, 1), height_px // 3
    scale = cv2.getFontScaleFromHeight(_FONT, height_px, weight)
    (width_px, height_px), _ = cv2.getTextSize(text, _FONT, scale, weight)
    left = max(min(round(at_px[0] - width_px / 2), rgb.shape[1] - width_px - pad), pad)
    base = max(min(round(at_px[1]), rgb.shape[0] - pad - 1), height_px + pad)
    corners = (left - pad, base - height_px - pad), (left + width_px + pad, base + pad)
    cv2.rectangle(rgb, *corners, paper, cv2.FILLED)
    cv2.putText(rgb, text, (left, base), _FONT, scale, ink, weight, cv2.LINE_AA)
