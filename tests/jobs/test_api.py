import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sellion
from tests.media.clips import write_clip


@pytest.fixture
def folder(tmp_path, astronaut):
    write_clip(tmp_path / "a.mp4", [astronaut] * 3)
    (tmp_path / "b.jpg").write_text("broken")
    Image.fromarray(astronaut).save(tmp_path / "c.png")
    write_clip(tmp_path / "d.mp4", [astronaut] * 2)
    return tmp_path


def outline(frames):
    return [(Path(f.source).name, f.index, f.time_s, [face.id for face in f.faces]) for f in frames]


def test_a_broken_file_is_raised_after_the_others_are_tracked(folder):
    frames = []
    with pytest.raises(sellion.InputError, match=r"b\.jpg: not a photo"):
        frames.extend(sellion.track(folder))
    assert outline(frames) == [
        *[("a.mp4", i, pytest.approx(i / 25), [0]) for i in range(3)],
        ("c.png", 0, 0, [0]),
        *[("d.mp4", i, pytest.approx(i / 25), [0]) for i in range(2)],
    ]


def test_on_error_takes_the_errors_and_no_file_is_read_twice(folder):
    errors = []
    frames = list(sellion.track([folder / "c.png", folder, "missing.mp4"], on_error=errors.append))
    assert [Path(f.source).name[0] for f in frames] == list("caaadd")
    assert [Path(str(e).split(": ")[0]).name for e in errors] == ["b.jpg", "missing.mp4"]


def test_a_camera_that_does_not_suit_a_file_names_the_file(folder):
    with pytest.raises(sellion.InputError, match=r"c\.png: .*another shape"):
        next(sellion.track(folder / "c.png", camera=sellion.Camera.from_focal(640, 360, 500)))


def test_a_path_and_its_arrays_give_one_answer(folder, astronaut):
    [from_path] = sellion.analyze(folder / "c.png")
    for [face] in (sellion.analyze(astronaut), sellion.analyze(astronaut[..., ::-1], bgr=True)):
        assert face.pose.angle_to_deg(from_path.pose) < 0.01


def test_each_call_has_its_own_options(astronaut):
    near, far = (sellion.analyze(astronaut, camera=sellion.Lens(f))[0] for f in (1000, 2000))
    assert far.pose.position_mm[2] / near.pose.position_mm[2] == pytest.approx(2, rel=0.1)
    assert sellion.analyze(astronaut, region=[300, 300, 200, 200]) == []


def test_each_function_points_to_the_other(folder, astronaut):
    with pytest.raises(sellion.InputError, match=r"sellion\.track"):
        sellion.analyze(folder / "a.mp4")
    with pytest.raises(sellion.InputError, match=r"sellion\.analyze"):
        sellion.track(astronaut)


def test_threads_get_what_one_thread_gets(astronaut, grace_hopper):
    def position(rgb):
        return sellion.analyze(rgb)[0].pose.position_mm

    photos = [astronaut, grace_hopper, np.fliplr(astronaut)] * 6
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(position, photos)) == list(map(position, photos))


def test_a_second_call_loads_nothing(astronaut, monkeypatch):
    sellion.analyze(astronaut)
    monkeypatch.delattr("sellion.jobs.api.Tracker")
    assert len(sellion.analyze(astronaut)) == 1


def test_the_package_and_the_command_import_nothing_heavy():
    code = "import sys, sellion.cli; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_public_name_loads_and_is_in_the_stub():
    stub = Path(sellion.__file__).with_suffix(".pyi").read_text()
    for name in sellion.__all__:
        assert getattr(sellion, name).__name__ == name
        assert f" as {name}\n" in stub


def test_the_version_is_the_distributions():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert project["version"] == sellion.__version__


@pytest.mark.parametrize("not_a_face", ["ada.jpg", [], None])
def test_only_a_face_is_enrolled(not_a_face):
    with pytest.raises(sellion.InputError, match="one face"):
        sellion.Gallery(None).enroll("Ada", not_a_face)
