"""Headless Chromium, whose camera plays a clip."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.media.clips import read_clip
from tests.server.running import CLIP, encoded

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


@contextmanager
def chromium(folder):
    camera = folder / "camera.mjpeg"
    camera.write_bytes(b"".join(encoded(rgb, quality=90) for rgb in read_clip(CLIP)[0]))
    arguments = [
        *("--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--disable-gpu", "--disable-quic", "--no-first-run"),
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        yield browser
        browser.close()
