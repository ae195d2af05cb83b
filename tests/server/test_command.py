"""Starting and stopping `sellion serve`."""

import socket
import sys
from dataclasses import asdict

import pytest
from typer.testing import CliRunner

from sellion.cli.app import app
from sellion.server import Limits
from tests.server.running import started, wait_for


def refusal(*arguments):
    result = CliRunner().invoke(app, ["serve", *map(str, arguments)], env={"SELLION_TOKEN": None})
    assert result.exit_code == 2
    (line,) = result.stderr.splitlines()
    return line


def test_a_port_in_use_is_one_line_and_makes_no_gallery(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"listen on 127.0.0.1:{port}" in refusal("--port", port, "--gallery", tmp_path / "g")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_other_addresses_are_not_bound_without_a_token(host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it was bound"))
    assert "needs a token" in refusal("--host", host)
    assert "16 or more" in refusal("--host", host, "--token", "")


def test_a_weak_token_is_refused_and_not_shown():
    assert "letmein" not in refusal("--token", "letmein")


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in refusal()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_stopping_ends_uploads_and_streams_and_leaves_no_file(tmp_path):
    with (
        started(tmp_path) as server,
        server.live(),
        socket.create_connection(("127.0.0.1", server.port)) as upload,
    ):
        assert server.http.get("/api/info").json()["limits"] == asdict(Limits())
        upload.sendall(b"POST /api/track HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        wait_for(lambda: any(tmp_path.iterdir()))
        assert server.stop() == ""
    assert server.process.returncode == 0
    assert not list(tmp_path.iterdir())
