"""Rebuild examples/astronaut.mp4: scikit-image's public-domain portrait, moved and rolled."""

import math
from pathlib import Path

import av
import cv2
from skimage import data

CLIP = Path(__file__).resolve().parents[1] / "examples" / "astronaut.mp4"
SIZE_PX, RATE_HZ, FRAMES = (480, 360), 30, 120
FACE_PX = (224, 118)


def picture_at(portrait, phase_rad):
    roll_deg = 12 * math.sin(2 * phase_rad)
    scale = 1.75 + 0.15 * math.cos(phase_rad)
    affine = cv2.getRotationMatrix2D(FACE_PX, -roll_deg, scale)
    affine[0, 2] += SIZE_PX[0] / 2 - FACE_PX[0] + 50 * math.sin(phase_rad)
    affine[1, 2] += SIZE_PX[1] / 2 - FACE_PX[1] + 8 * math.cos(3 * phase_rad)
    return cv2.warpAffine(portrait, affine, SIZE_PX, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)


def main():
    portrait = data.astronaut()
    CLIP.parent.mkdir(exist_ok=True)
    with av.open(CLIP, "w", container_options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", RATE_HZ, {"crf": "24", "preset": "slow"})
        stream.width, stream.height = SIZE_PX
        stream.thread_count = 1  # the same bytes on any number of cores
        for i in range(FRAMES):
            rgb = picture_at(portrait, 2 * math.pi * i / FRAMES)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())


if __name__ == "__main__":
    main()
