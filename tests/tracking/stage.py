"""Small videos with a known story, made by moving portraits over a backdrop."""

import cv2
import numpy as np

SIZE_PX = (640, 360)


def head_of(portrait, centre_px, half_px):
    x, y = centre_px
    part = portrait[y - half_px : y + half_px, x - half_px : x + half_px]
    return cv2.resize(part, (150, 150), interpolation=cv2.INTER_AREA)


def backdrop(seed=0):
    blotches = np.random.default_rng(seed).integers(40, 200, (5, 8, 3), np.uint8)
    return cv2.resize(blotches, SIZE_PX, interpolation=cv2.INTER_CUBIC)


def scene(*placed, seed=0):
    """Each (picture, x, y) is drawn centred there, in front of those before it."""
    frame = backdrop(seed)
    for picture, x, y in placed:
        height, width, _ = picture.shape
        shift = np.array([[1, 0, x - width / 2], [0, 1, y - height / 2]], float)
        cv2.warpAffine(picture, shift, SIZE_PX, frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def ids_of(results):
    return [[face.id for face in frame.faces] for frame in results]
