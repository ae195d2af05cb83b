import os
import subprocess
import sys

from PIL import Image


def test_a_worker_tracks_where_compiled_code_cannot_be_kept(tmp_path, astronaut):
    # As on a read-only install with no home, where Numba finds no folder for its cache.
    (tmp_path / "sitecustomize.py").write_text(
        "import numba.core.caching\nnumba.core.caching.CacheImpl._locator_classes = []\n"
    )
    Image.fromarray(astronaut).save(tmp_path / "a.jpg")
    done = subprocess.run(
        [sys.executable, "-m", "sellion", "track", tmp_path / "a.jpg", "--workers", "1"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "compiled code cannot be kept" in done.stderr
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].split(",")[4] == "1"
