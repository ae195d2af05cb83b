import pytest
from PIL import Image

from tests.media.clips import write_clip


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, astronaut):
    """Each test runs in a folder that holds `in/a.jpg`, `in/a.png` and `in/sub/v.mp4`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/sub").mkdir(parents=True)
    head = astronaut[:240, 100:340]
    for name in ("a.jpg", "a.png"):
        Image.fromarray(head).save(tmp_path / "in" / name)
    write_clip(tmp_path / "in/sub/v.mp4", [head] * 4)
