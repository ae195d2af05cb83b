"""Kernels work whatever happens to their cache. Each check needs a process of its own."""

import os
import subprocess
import sys

import pytest

HEADER = "from sellion.compiled import kernel\n"
CALLER = HEADER + "from callee import inner\n@kernel\ndef outer():\n    return inner()\n"
CALLEE = HEADER + "@kernel\ndef inner():\n    return {}\n"
CALL = "from caller import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(value, first="", **variables):
        (tmp_path / "callee.py").write_text(CALLEE.format(value))
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
        command = [sys.executable, "-B", "-c", first + CALL]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )

    return run


def test_code_is_reused_until_a_kernel_that_it_calls_changes(run):
    assert [run(value).stdout for value in (1, 1, 20)] == ["1 0\n", "1 1\n", "20 0\n"]


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache lies elsewhere")
def test_a_kernel_runs_where_no_folder_can_be_written(run, tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file stops root too
    done = run(1, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert (done.stdout, done.stderr.count("NUMBA_CACHE_DIR")) == ("1 0\n", 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_kernel_runs_on_a_full_disk_and_leaves_no_wrong_cache(run):
    run(1)
    done = run(20, "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (4000, 4000)); ")
    assert (done.stdout, done.stderr.count("NUMBA_CACHE_DIR")) == ("20 0\n", 1)
    assert run(20).stdout == "20 0\n"
