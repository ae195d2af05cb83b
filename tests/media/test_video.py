import socket
import struct
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sellion.media.cut_off import is_cut_off
from tests.media.clips import looks_like, noise, quarters, read_clip, write_clip

FASTSTART = {"movflags": "faststart"}


@pytest.mark.parametrize(
    ("abcd", "shown"),
    [
        ((0, 1, -1, 0), lambda rgb: np.rot90(rgb, -1)),  # a phone held upright
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda rgb: np.rot90(rgb, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda rgb: rgb.transpose(1, 0, 2)),
    ],
)
def test_the_display_matrix_is_applied(tmp_path, abcd, shown):
    path = write_clip(tmp_path / "a.mp4", [quarters()] * 3)
    mp4 = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in abcd)
    struct.pack_into(">5i", mp4, mp4.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(mp4)
    pictures, _, error = read_clip(path)
    assert error is None
    assert looks_like(pictures[-1], shown(quarters()))


@pytest.mark.parametrize(
    ("codec", "settings"),
    [
        ("libx264", {"pix_fmt": "yuv420p10le"}),
        ("libx264", {"pix_fmt": "yuv422p"}),
        ("libx264", {"colorspace": 1}),
        ("mjpeg", {"pix_fmt": "yuvj420p"}),
        ("rawvideo", {"pix_fmt": "yuyv422"}),
        ("ffv1", {"pix_fmt": "bgr0"}),
    ],
)
def test_pixel_formats_keep_their_colours(tmp_path, codec, settings):
    pictures, _, _ = read_clip(write_clip(tmp_path / "a.mkv", [quarters()], codec, **settings))
    assert looks_like(pictures[0], quarters())


def test_an_odd_size_is_kept(tmp_path):
    pictures, _, _ = read_clip(write_clip(tmp_path / "a.mkv", [quarters(65, 47)], "ffv1"))
    assert looks_like(pictures[0], quarters(65, 47))


def test_pixels_are_made_square(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [quarters(48, 48)], sample_aspect_ratio=Fraction(4, 3))
    assert looks_like(read_clip(path)[0][0], quarters(64, 48))


def test_a_new_resolution_keeps_the_first_size_and_a_new_shape_its_own(tmp_path):
    sizes = [(64, 48), (128, 96), (48, 64)]
    parts = [write_clip(tmp_path / "part.h264", [quarters(*s)] * 2).read_bytes() for s in sizes]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    pictures, _, error = read_clip(tmp_path / "a.h264")
    assert error is None
    assert [p.shape[1::-1] for p in pictures] == [(64, 48)] * 4 + [(48, 64)] * 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, name):
    times_ms = [0, 33, 70, 500, 510, 1400]
    _, times_s, _ = read_clip(write_clip(tmp_path / name, noise(6), times_ms=times_ms))
    assert times_s == pytest.approx(np.divide(times_ms, 1000))


@pytest.mark.parametrize("name", ["a.avi", "a.h264"])
def test_formats_without_display_times_count_up_evenly(tmp_path, name):
    path = write_clip(tmp_path / name, [quarters()] * 12, max_b_frames=3)
    assert read_clip(path)[1] == pytest.approx(np.arange(12) / 25)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", FASTSTART),
        ("a.mp4", "libx264", {"frag_duration": "200000", "movflags": "empty_moov"}),
        ("a.mkv", "libx264", None),
        ("a.mkv", "libx264", {"live": "1"}),
        ("a.avi", "mpeg4", None),
        ("a.wmv", "wmv2", None),
        ("a.ts", "libx264", None),
        ("a.m2ts", "libx264", None),
        ("a.flv", "flv", None),
        ("a.ogv", "libvpx", None),
    ],
)
def test_a_cut_off_video_is_named_after_its_good_frames(tmp_path, name, codec, options):
    path = write_clip(tmp_path / name, noise(), codec, container_options=options)
    whole, _, error = read_clip(path)
    assert (len(whole), error) == (40, None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 | 1])
    pictures, _, error = read_clip(path)
    assert 15 < len(pictures) < 40
    assert np.array_equal(pictures[:15], whole[:15])
    assert error.startswith(f"{path}: cut off")


def test_an_mp4_that_lost_its_index_says_so(tmp_path):
    path = write_clip(tmp_path / "a.mp4", noise())
    path.write_bytes(path.read_bytes()[:9000])
    assert "cut off before its index" in read_clip(path)[2]


def test_data_appended_by_a_phone_is_no_damage(tmp_path):
    path = write_clip(tmp_path / "a.mp4", noise(3))
    path.write_bytes(path.read_bytes() + b"maker's own trailer")
    assert read_clip(path)[2] is None


@pytest.mark.parametrize("cores", [1, 4])
@pytest.mark.parametrize("broken", [10, -3, -2, -1])
def test_threads_hide_no_lost_frame(tmp_path, monkeypatch, cores, broken):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: cores)
    path = write_clip(tmp_path / "a.mp4", noise())
    with av.open(path) as container:
        at = container.streams.video[0].index_entries[broken].pos
    mp4 = path.read_bytes()
    path.write_bytes(mp4[:at] + b"\x7f" * 8 + mp4[at + 8 :])
    pictures, _, error = read_clip(path)
    assert len(pictures) >= 35
    assert "damaged" in error


def test_real_clips_raise_no_alarm(shared_data):
    errors = []
    for name in ("default.wmv", "face_noface.mov", "no_face.mp4", "0686_02_003_gloria_estefan.avi"):
        pictures, times_s, error = read_clip(shared_data / "video" / name)
        assert len(pictures) > 90
        assert (np.diff(times_s) > 0).all()
        errors.append(error)
    assert errors == [None] * 4


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    assert "sound but no video" in read_clip(tmp_path / "a.wav")[2]


@pytest.mark.parametrize("name", ["concat:a.mp4", "pipe:0.mp4", "10%d é?.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    pictures, _, error = read_clip(write_clip(name, noise(2)))
    assert (len(pictures), error) == (2, None)


@pytest.mark.parametrize("name", ["a.m3u8", "a.mp4"])
def test_a_playlist_opens_no_connection(tmp_path, name):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        (tmp_path / name).write_text(playlist)
        assert "not a video" in read_clip(tmp_path / name)[2]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_playlist_opens_no_other_file(tmp_path):
    write_clip(tmp_path / "other.mp4", noise(2))
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "not a video" in read_clip(tmp_path / "a.mp4")[2]


@given(
    st.sampled_from(["mov", "avi", "matroska", "asf", "mpegts", "flv", "ogg", "gif"]),
    st.sampled_from([b"", b"RIFF", b"OggS\0", b"\x18\x53\x80\x67", b"\0\0\0\1mdat"]),
    st.binary(max_size=64),
)
def test_the_length_checks_answer_for_any_bytes(tmp_path_factory, format_name, start, rest):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(start + rest)
    assert is_cut_off(str(path), format_name) in (True, False)
