"""The small picture kept with each template, from which another template can be made later."""

import io
import json
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from sellion.geometry import Box, Camera
from sellion.geometry.arrays import Floats, Pixels
from sellion.identity.gallery_file import StoredCrop
from sellion.imaging import Picture

_LONGEST_FACE_PX = 160  # deep recognisers see a face at about 100 px
_JPEG_QUALITY = 92


class Crop(NamedTuple):
    """A face with its surroundings. All positions are in the crop's own pixels."""

    rgb: Pixels
    camera: Camera
    """The camera that would have taken just this, looking where the real one did."""
    box: Box
    five_px: Floats
    """The landmarks of the `five` scheme, which say where to look for the face."""

    @classmethod
    def of(cls, picture: Picture, camera: Camera, box: Box, five_px: Floats) -> "Crop":
        shrink = min(_LONGEST_FACE_PX / max(box.w, box.h, 1), 1)
        size_px = np.array([picture.width_px, picture.height_px])
        width, height = np.maximum(np.rint(size_px * shrink), 1).astype(int).tolist()
        image = Image.fromarray(picture.to_rgb()).resize((width, height), Image.Resampling.LANCZOS)
        scale = (width, height) / size_px

        def moved(points_px: object) -> Floats:
            return np.asarray((np.asarray(points_px) - picture.origin_px + 0.5) * scale - 0.5)

        (fx, fy), (cx, cy) = (
            (scale * (camera.fx_px, camera.fy_px)).tolist(),
            moved((camera.cx_px, camera.cy_px)).tolist(),
        )
        return cls(
            np.asarray(image),
            Camera(width, height, fx, fy, cx, cy, camera.distortion, camera.fisheye),
            Box(*moved(box[:2]).tolist(), *(scale * box[2:]).tolist()),
            moved(five_px),
        )

    @classmethod
    def from_stored(cls, stored: StoredCrop) -> "Crop":
        placement = json.loads(stored.placement)
        with Image.open(io.BytesIO(stored.jpeg), formats=["JPEG"]) as image:
            camera = Camera(*image.size, *placement["camera"], **placement.get("lens", {}))
            rgb = np.asarray(image.convert("RGB"))
        return cls(rgb, camera, Box(*placement["box"]), np.reshape(placement["five"], (5, 2)))

    def as_stored(self) -> StoredCrop:
        camera, jpeg = self.camera, io.BytesIO()
        Image.fromarray(self.rgb).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
        placement: dict[str, ArrayLike] = {
            "camera": (camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px),
            "box": self.box,
            "five": self.five_px,
        }
        rounded = {
            key: np.asarray(value, float).round(2).tolist() for key, value in placement.items()
        }
        if camera.distortion:
            rounded["lens"] = {"distortion": camera.distortion, "fisheye": camera.fisheye}
        return StoredCrop(json.dumps(rounded), jpeg.getvalue())
