"""Compiles and loads what the first request would otherwise wait for."""

import numpy as np

from sellion.draw.shape_map import draw_head
from sellion.geometry import Camera
from sellion.imaging import Picture
from sellion.jobs import Gallery
from sellion.server.choices import Choices
from sellion.server.replies import Replier
from sellion.server.service import Service

_SIZE_PX, _FRAMES = (640, 480), 12


def warm_up(service: Service) -> None:
    """On the model's own mean head, which the networks take for a face."""
    model, camera = service.head_model, service.camera
    width, height = (camera.width_px, camera.height_px) if isinstance(camera, Camera) else _SIZE_PX
    head = draw_head(model.mean_mm, model.triangles, side := min(width, height, *_SIZE_PX))
    margins = [((length - side) // 2, (length - side + 1) // 2) for length in (height, width)]
    grey = np.pad(head, margins, constant_values=255)
    choices = Choices(wireframe=True, rectified=True, image_format="webp")
    replier = Replier(choices, names=True)
    with service.tracker(choices, names=True) as tracker:
        for i in range(_FRAMES):
            picture = Picture.from_array(np.dstack([np.roll(grey, i * i // 2, axis=1)] * 3))
            replier.reply(picture, tracker.update(picture))
    with service.enrolling_tracker() as tracker, Gallery(None) as scratch:
        for face in tracker.analyze(picture).faces:
            scratch.enroll("the mean head", face)
            scratch.identify([face])
