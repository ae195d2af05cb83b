import pytest
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

import sellion

DEFAULT_PX, FIFTY_MM_PX = 250, 50 * 400 / 43.267  # for 320x240, whose diagonal is 400
FIFTY = {"FocalLengthIn35mmFilm": 50}
# 24 mm across 4,000 pixels: a diagonal of 30 mm.
CANON = {"ExifImageWidth": 4000, "ExifImageHeight": 3000, "FocalLength": 50 * 30 / 43.267}
CANON |= {"FocalPlaneXResolution": 4000 / 24 * 25.4}


@pytest.fixture
def photo(tmp_path, astronaut):
    def photo(tags, width=320, name="a.jpg"):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[k]: v for k, v in tags.items()})
        exif[ExifTags.Base.Orientation] = 6
        upright = Image.fromarray(astronaut[:240, 60 : 60 + width])
        upright.rotate(90, expand=True).save(tmp_path / name, exif=exif)
        return tmp_path / name

    return photo


@pytest.mark.parametrize(
    ("tags", "focal_px"),
    [
        (FIFTY, FIFTY_MM_PX),
        (FIFTY | {"ExifImageWidth": 4032, "ExifImageHeight": 3024}, FIFTY_MM_PX),  # resized
        (FIFTY | {"DigitalZoomRatio": IFDRational(0, 0)}, FIFTY_MM_PX),
        (CANON, FIFTY_MM_PX),
        (FIFTY | {"ExifImageWidth": 6000, "ExifImageHeight": 4000}, DEFAULT_PX),  # cropped
        (FIFTY | {"DigitalZoomRatio": 2.0}, DEFAULT_PX),
        (CANON | {"ExifImageWidth": 320, "ExifImageHeight": 240}, DEFAULT_PX),  # a stale density
        ({"FocalLengthIn35mmFilm": 0}, DEFAULT_PX),
        ({"FocalLengthIn35mmFilm": 65535}, DEFAULT_PX),
        ({"FocalLength": 4.2}, DEFAULT_PX),
    ],
)
def test_the_focal_length_is_taken_only_where_it_can_be_believed(photo, tags, focal_px):
    [face] = sellion.analyze(photo(tags))
    assert face.camera.fx_px == pytest.approx(focal_px, rel=1e-3)


def test_a_shape_that_no_sensor_has_is_a_crop(photo):
    assert sellion.analyze(photo(FIFTY, width=256))[0].camera.fx_px == 200


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_track_and_solve_use_it_unless_a_camera_is_given(photo, name):
    path = photo(FIFTY, name=name)
    [frame], [given] = sellion.track(path), sellion.track(path, camera=sellion.Lens(300))
    assert (frame.camera.fx_px, given.camera.fx_px) == pytest.approx((FIFTY_MM_PX, 300), rel=1e-3)
    assert sellion.analyze(path, camera=sellion.Lens())[0].camera.fx_px == DEFAULT_PX
    points = "\n".join(f"{x + 1} {y + 1}" for x, y in frame.faces[0].landmarks_px())
    path.with_suffix(".pts").write_text(f"{{\n{points}\n}}")
    assert next(sellion.solve_file(path.with_suffix(".pts"))).camera == frame.camera
