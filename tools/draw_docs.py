"""Rebuild the pictures in docs/images from sellion's own results.

The portrait is scikit-image's `astronaut`, which is in the public domain.
"""

from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PolyCollection
from skimage import data

import sellion
from sellion.draw import draw_frame
from sellion.imaging import Picture

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
AXIS_COLOURS = ("#e03030", "#1fa040", "#2f6fe8")
CAMERA = sellion.Camera.from_focal(400, 440, 1150)
POSITION_MM = (0, -10, 900)


def panels(count, width_in, height_in):
    figure, axes = plt.subplots(1, count, figsize=(width_in, height_in), layout="constrained")
    figure.get_layout_engine().set(h_pad=0.12)
    for panel in axes:
        panel.set_axis_off()
    return figure, axes


def draw_head(panel, head_mm, triangles, pose):
    """Flat-shaded triangles, the far ones first."""
    corners_mm = pose.to_camera_mm(head_mm)[triangles]
    normals = np.cross(corners_mm[:, 1] - corners_mm[:, 0], corners_mm[:, 2] - corners_mm[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    light = 0.35 + 0.6 * (normals @ [-0.3, -0.35, -0.89]).clip(0)
    order = np.argsort(-corners_mm[..., 2].mean(axis=1))
    colours = light[order, None] * [0.96, 0.98, 1.0]
    polygons = CAMERA.project_px(corners_mm[order])
    panel.add_collection(PolyCollection(polygons, color=colours, linewidths=0.3))
    panel.set(xlim=(0, CAMERA.width_px), ylim=(CAMERA.height_px, 0), aspect="equal")


def draw_axes(panel, pose):
    ends_mm = np.vstack([np.zeros(3), np.diag([115, 150, -125])])
    origin, *tips = CAMERA.project_px(pose.to_camera_mm(ends_mm))
    for name, tip, colour in zip(("x", "y", "−z"), tips, AXIS_COLOURS, strict=True):
        if np.linalg.norm(tip - origin) < 10:  # seen end on, pointing at the viewer
            panel.plot(*origin, "o", color=colour, markerfacecolor="white", markersize=9, zorder=4)
            panel.plot(*origin, ".", color=colour, markersize=6, zorder=4)
            place = origin + (0, -26)  # noqa: RUF005
        else:
            style = {"arrowstyle": "-|>", "color": colour, "lw": 2, "shrinkA": 0, "shrinkB": 0}
            panel.annotate("", tip, origin, arrowprops=style)
            place = tip + 18 * (tip - origin) / np.linalg.norm(tip - origin)
        panel.text(*place, name, color=colour, size=14, weight="bold", ha="center", va="center")


def conventions():
    views = {
        "All angles 0\nthe head's axes are the camera's": (0, 0, 0),
        "Yaw +40°\nnose to the picture's left": (40, 0, 0),
        "Pitch +25°\nnose up": (0, 25, 0),
        "Roll +25°\nclockwise": (0, 0, 25),
    }
    model = sellion.HeadModel.default()
    figure, axes = panels(len(views), 11, 3.8)
    for panel, (title, angles_deg) in zip(axes, views.items(), strict=True):
        pose = sellion.HeadPose.from_angles(*angles_deg, POSITION_MM)
        draw_head(panel, model.mean_mm, model.triangles, pose)
        draw_axes(panel, pose)
        panel.set_title(title, size=11)
    figure.savefig(IMAGES / "axes.png", dpi=100)


def overview():
    affine = cv2.getRotationMatrix2D((224, 118), -10, 2.3)
    affine[:, 2] += (200 - 224, 215 - 118)
    size_px = CAMERA.width_px, CAMERA.height_px
    rgb = cv2.warpAffine(data.astronaut(), affine, size_px, None, cv2.INTER_CUBIC)
    frame = sellion.Tracker(CAMERA).analyze(rgb)
    [face] = frame.faces
    figure, (overlay, head, rectified) = panels(3, 10, 4.1)
    overlay.imshow(draw_frame(Picture.from_array(rgb), frame))
    overlay.set_title("yaw {}°, pitch {}°, roll {}°".format(*map(round, face.pose.as_angles())))
    draw_head(
        head, *face.mesh(posed=False), sellion.HeadPose.from_angles(25, 0, 0, (-30, -15, 750))
    )
    head.set_title("the fitted head, turned")
    rectified.imshow(face.rectified(size_px).pixels)
    rectified.set_title("the rectified face")
    figure.savefig(IMAGES / "overview.jpg", dpi=115, pil_kwargs={"quality": 90})


if __name__ == "__main__":
    IMAGES.mkdir(parents=True, exist_ok=True)
    conventions()
    overview()
