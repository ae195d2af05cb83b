import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import sellion


@pytest.fixture
def yaw_lines(monkeypatch):
    """Plots frames, and gives the times and angles of each line in the top panel."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))

    def yaw_lines(frames):
        sellion.plot_angles(frames, "unused.png")
        return [line.get_xydata() for line in figures[-1].axes[0].lines if line.get_ls() == "-"]

    return yaw_lines


def test_a_lost_face_leaves_a_gap(posed, video, yaw_lines):
    [line] = yaw_lines(video([[posed(0, (yaw, 0, 0))] * (yaw != 2) for yaw in range(4)]))
    expected = [[0, 0], [0.1, 1], [np.nan] * 2, [0.3, 3]]
    np.testing.assert_allclose(line[[0, 2, 4, 5]], expected)


def test_a_long_video_is_thinned_without_losing_a_peak_or_a_gap(posed, video, yaw_lines):
    still, odd = [posed()], {7001: [posed(0, (40, 0, 0))], 9000: []}
    [line] = yaw_lines(video(odd.get(i, still) for i in range(20_000)))
    assert len(line) < 4200
    assert line[np.nanargmax(line[:, 1])] == pytest.approx((700, 40), abs=2)
    assert line[np.flatnonzero(np.isnan(line[:, 0]))[0] + 1, 0] == pytest.approx(900, abs=2)


def test_of_many_tracks_the_longest_are_kept(posed, video, yaw_lines):
    lines = yaw_lines(video([posed(0), posed(i)] for i in range(1, 250)))
    assert (len(lines), np.nanmax(lines[0][:, 0])) == (200, 24.8)


def test_names_are_drawn_as_text_and_no_face_is_a_plot_too(posed, video, tmp_path):
    sellion.plot_angles(video([[replace(posed(), name="$\\x$ 名")]], "$\\y$"), tmp_path / "a.svg")
    assert "$\\y$" in (tmp_path / "a.svg").read_text()
    sellion.plot_angles(video([[]]), tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert image.width > 1000


def test_what_cannot_be_plotted_is_refused(video, tmp_path, monkeypatch):
    with pytest.raises(sellion.InputError, match="of one video"):
        sellion.plot_angles([*video([[]]), *video([[]], "w.mp4")], tmp_path / "a.png")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(sellion.InputError, match="plot extra"):
        sellion.plot_angles([], tmp_path / "a.png")
