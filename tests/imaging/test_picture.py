import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sellion import Box
from sellion.imaging import Picture

boxes = st.builds(Box, *[st.floats(-50, 300)] * 2, *[st.floats(0, 300)] * 2)


@pytest.fixture(scope="module")
def rgb(astronaut):
    return cv2.GaussianBlur(astronaut[:240, :320], (0, 0), 3)


@pytest.fixture(scope="module")
def layouts(rgb):
    frame = av.VideoFrame.from_ndarray(rgb).reformat(format="yuv420p")
    planes = [
        np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]
    return [
        Picture.from_array(rgb[..., ::-1], bgr=True),
        Picture.from_array(np.dstack([rgb, rgb[..., 0]])),
        Picture.from_yuv(*planes, full_range=False, matrix="bt601"),
    ]


def test_every_layout_gives_the_same_colours(rgb, layouts):
    plain, affine = Picture.from_array(rgb), np.array([[0.9, 0.3, 20], [-0.3, 0.9, 60]])
    for read in (
        Picture.to_rgb,
        lambda p: p.warp_rgb(affine, (90, 70)),
        lambda p: p.resize_rgb((64, 48)),
    ):
        for picture in layouts:
            assert np.abs(read(picture).astype(int) - read(plain)).mean() < 2


@given(boxes)
def test_a_crop_keeps_the_whole_pictures_coordinates(layouts, box):
    for picture in layouts:
        crop = picture.crop(box)
        at_px = np.array([[crop.box.centre_px]], np.float32) - 0.5
        assert crop.sample_rgb(at_px, 1) == pytest.approx(picture.sample_rgb(at_px, 1), abs=6)


@given(boxes, st.integers(1, 7))
def test_a_grey_patch_says_where_its_cells_lie(box, step_px):
    rows, cols = np.mgrid[:120, :130]
    patch = Picture.from_array((rows + cols).astype(np.uint8)).grey_patch(box, step_px)
    if patch.levels.size > 1:
        rows, cols = np.indices(patch.levels.shape) * patch.step_px
        expected = patch.origin_x_px + cols + patch.origin_y_px + rows
        np.testing.assert_allclose(patch.levels, expected, atol=1e-3)
