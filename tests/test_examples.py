"""What the examples print. Their clip rolls by 12° × sin(πt) and slides by 50 px × sin(πt / 2)."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import sellion

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def printed(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return printed


def numbers(pattern, text):
    """The numbers at each # of the pattern, a row for each match."""
    return np.array(re.findall(pattern.replace("#", r"([-+\d.]+)"), text), float)


def test_the_interview_finds_the_four_tilts_and_nothing_else(run):
    text = run("interview.py")
    assert text.startswith("face 0: 0.0 to 4.0 s, in 120 of 120 frames\n")
    assert numbers("tilt: range # deg, mean speed #", text)[0] == pytest.approx([24, 24], abs=3)
    assert re.findall(r"(\w+) from", text) == ["right", "left", "right", "left"]
    assert numbers("from # to #", text).mean(1) == pytest.approx([0.5, 1.5, 2.5, 3.5], abs=0.11)


def test_the_robot_greets_once_and_follows_the_face(run):
    text = run("greeter.py")
    assert re.findall("Hello.*", text) == ["Hello, Eileen Collins!"]
    times_s, pans_deg = numbers(r"# s: \(looks #", text).T
    assert times_s[pans_deg > 0].max() < 2 < times_s[pans_deg < 0].min()
    assert re.findall("Hello.*", run("greeter.py", EXAMPLES / "astronaut.mp4")) == ["Hello there!"]


def test_the_watch_list_names_only_the_listed(run, tmp_path, grace_hopper):
    text = run("watch_list.py")
    assert numbers("^Eileen Collins: # to # s\nnot on the list: #\n$", text)[0] == pytest.approx(
        [2, 3.9, 1], abs=0.35
    )
    with sellion.Gallery(tmp_path / "list.sellion") as gallery:
        gallery.enroll("Grace Hopper", sellion.analyze(grace_hopper)[0])
    assert run("watch_list.py", gallery.path, EXAMPLES / "astronaut.mp4") == "not on the list: 1\n"


def test_an_openface_script_reads_the_roll(run):
    text = run("from_openface.py")
    assert text.startswith("frames 1 to 120, 120 with a face\n")
    assert np.ptp(numbers("roll: # to #", text)) == pytest.approx(24, abs=3)


def test_the_mediapipe_loop_follows_the_nose_and_the_roll(run):
    times_s, x_px, roll_deg = numbers("# s: nose at #, .* roll # deg", run("from_mediapipe.py")).T
    assert times_s == pytest.approx(np.arange(8) / 2)
    assert x_px == pytest.approx(240 + 50 * np.sin(np.pi * times_s / 2), abs=12)
    assert roll_deg - roll_deg.mean() == pytest.approx(12 * np.sin(np.pi * times_s), abs=2.5)


def test_the_readme_lists_every_example():
    readme = (EXAMPLES / "README.md").read_text("utf-8")
    assert [path.name for path in EXAMPLES.glob("*.py") if f"({path.name})" not in readme] == []
