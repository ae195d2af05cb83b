import av
import numpy as np
import pytest

from sellion.export import OverlayVideo
from tests.media.clips import looks_like, quarters, read_clip


def write(path, pictures, times_s):
    video = OverlayVideo(path)
    for rgb, time_s in zip(pictures, times_s, strict=True):
        video.write(rgb, time_s)
    video.close()
    pictures, times_s, error = read_clip(path)
    assert error is None
    return pictures, times_s


def test_a_browser_can_play_it(tmp_path):
    pictures, _ = write(tmp_path / "a.mp4", [quarters(65, 47)] * 2, [0, 0.1])
    with av.open(tmp_path / "a.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.name, stream.pix_fmt, stream.width, stream.height) == (
            "h264",
            "yuv420p",
            66,
            48,
        )
        assert container.duration == 200_000
    mp4 = (tmp_path / "a.mp4").read_bytes()
    assert mp4.index(b"moov") < mp4.index(b"mdat")
    assert looks_like(pictures[1][:47, :65], quarters(65, 47))


@pytest.mark.parametrize(
    ("given_s", "shown_s"),
    [
        ([0, 0.03, 0.5, 0.51], [0, 0.03, 0.5, 0.51]),
        ([1.4, 1.5], [0, 0.1]),
        ([0, 0.1, 0.1, 0.2], [0, 0.1, 0.1, 0.2]),
        ([0, 0.1, 0.2, 0, 0.1], [0, 0.1, 0.2, 0.3, 0.4]),
        ([3], [0]),
    ],
)
def test_each_frame_is_shown_at_its_own_time(tmp_path, given_s, shown_s):
    _, times_s = write(tmp_path / "a.mp4", [quarters()] * len(given_s), given_s)
    assert times_s == pytest.approx(shown_s, abs=1e-4)


def test_another_shape_gets_black_bars(tmp_path):
    white = np.full((96, 64, 3), 255, np.uint8)
    pictures, _ = write(tmp_path / "a.mp4", [quarters(), white], [0, 0.1])
    assert (pictures[1][24, :, 0] > 128).tolist() == [False] * 16 + [True] * 32 + [False] * 16
