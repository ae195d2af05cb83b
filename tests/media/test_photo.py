import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from sellion import InputError
from sellion.media import Video, open_media
from tests.media.clips import looks_like, noise, quarters


def read(path):
    with open_media(str(path)) as photo:
        return photo.read().to_rgb()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(10))
def test_a_photo_is_upright_as_a_viewer_shows_it(tmp_path, orientation, suffix):
    image = Image.fromarray(quarters())
    image.getexif()[0x0112] = orientation
    image.save(tmp_path / f"a.{suffix}", exif=image.getexif())
    assert looks_like(read(tmp_path / f"a.{suffix}"), np.asarray(ImageOps.exif_transpose(image)))


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("RGB", "顔 é.JPEG"),
        ("RGB", "a.Bmp"),
        ("RGB", "a.avif"),
        ("RGBA", "a.png"),
        ("P", "a.png"),
        ("P", "a.gif"),
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("L", "a.jpg"),
        ("LA", "a.png"),
        ("1", "a.png"),
    ],
)
def test_colour_modes_and_names(tmp_path, mode, name):
    image = Image.fromarray(quarters()).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / name)
    assert looks_like(read(tmp_path / name), np.asarray(image.convert("RGB")))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_decoded_in_place_is_exactly_what_pillow_gives(tmp_path, progressive):
    Image.fromarray(noise(1)[0, :47, :61]).save(tmp_path / "a.jpg", progressive=progressive)
    with Image.open(tmp_path / "a.jpg") as image:
        assert np.array_equal(read(tmp_path / "a.jpg"), image)


@pytest.mark.parametrize(
    ("white", "dtype", "name"),
    [(65535, "u2", "a.png"), (65535, ">u2", "a.tif"), (4095, "u2", "a.pgm"), (1, "f4", "a.tif")],
)
def test_deep_grey_is_scaled_not_clipped(tmp_path, white, dtype, name):
    ramp = np.tile(np.linspace(0, 1, 256), (8, 1))
    Image.fromarray((ramp * white).astype(dtype)).save(tmp_path / name)
    assert np.allclose(read(tmp_path / name)[..., 0], ramp * 255, atol=1)


def test_what_is_transparent_is_not_seen(tmp_path):
    Image.fromarray(np.dstack([quarters(), np.zeros((48, 64), np.uint8)])).save(tmp_path / "a.png")
    assert (read(tmp_path / "a.png") == 255).all()


@pytest.mark.parametrize("name", ["a.jpg", "no suffix"])
def test_the_content_counts_not_the_name(tmp_path, name):
    Image.fromarray(quarters()).save(tmp_path / name, "PNG")
    assert np.array_equal(read(tmp_path / name), quarters())


def test_an_animated_gif_is_a_video(tmp_path):
    first, *others = map(Image.fromarray, noise(3))
    first.save(tmp_path / "a.gif", append_images=others, duration=100)
    with open_media(str(tmp_path / "a.gif")) as video:
        assert isinstance(video, Video)
        assert [time_s for _, time_s in video.read()] == pytest.approx([0, 0.1, 0.2])


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "tiff", "gif"])
def test_a_cut_off_photo_is_named(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(noise(1)[0]).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"a\.{suffix}: .*damaged"):
        read(path)


def test_a_huge_declared_size_is_refused(tmp_path):
    path = tmp_path / "a.png"
    Image.new("L", (1, 1)).save(path)
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 100_000, 100_000) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match=r"limit of \d+ megapixels"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"<html>404</html>", "not a photo"),
        ("a.HEIC", b"\0\0\0\x18ftypheic" + bytes(20), "export the photo as JPEG"),
        ("a.txt", b"some notes\n" * 500, "not a video"),
    ],
    ids=["empty", "html", "heic", "text"],
)
def test_other_files_are_refused_with_their_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)
