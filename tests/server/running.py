"""A real `sellion serve` on a free loopback port."""

import io
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import numpy as np
from PIL import Image
from websockets.sync.client import connect

COMMAND = [sys.executable, "-m", "sellion", "serve"]
CLIP = Path(__file__).resolve().parents[2] / "examples" / "astronaut.mp4"
TOKEN = "a+token/for=the.tests"


@dataclass
class Server:
    process: subprocess.Popen
    http: httpx2.Client
    port: int
    temporary: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def live(self, query="", **options):
        return connect(f"ws://127.0.0.1:{self.port}/api/live?{query}", proxy=None, **options)

    def load(self):
        info = self.http.get("/api/info").json()
        return info["uploads"], info["streams"]

    def wait_until_idle(self):
        wait_for(lambda: self.load() == (0, 0))
        assert not list(self.temporary.iterdir())

    def stop(self):
        """What it printed after its address."""
        self.process.terminate()
        return self.process.communicate(timeout=60)[1]


@contextmanager
def started(temporary, *arguments, token=""):
    environment = os.environ | {"TMPDIR": str(temporary), "SELLION_TOKEN": token}
    command = [*COMMAND, "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving at http://127\.0\.0\.1:(\d+)", said)):
                said += (line := process.stderr.readline())
                assert line, said
            assert not token or token not in said
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            url = f"http://127.0.0.1:{found[1]}"
            with httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
                yield Server(process, http, int(found[1]), temporary)
        finally:
            process.kill()


def wait_for(condition):
    until_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < until_s
        time.sleep(0.01)


def encoded(rgb, kind="JPEG", **settings):
    file = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(rgb)).save(file, kind, **settings)
    return file.getvalue()
