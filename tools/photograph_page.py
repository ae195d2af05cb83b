"""Rebuild docs/images/page.jpg: the page of `sellion serve`, on the example clip.

It needs the test extra and Chromium. Run it from the checkout: python -m tools.photograph_page
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from tests.server.browser import chromium
from tests.server.running import CLIP, started

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "page.jpg"


def main():
    with (
        TemporaryDirectory() as name,
        started(Path(name)) as server,
        chromium(Path(name)) as browser,
    ):
        server.http.get("/api/shape-map")
        server.http.post("/api/people?name=Eileen", content=CLIP.read_bytes())
        page = browser.new_page(viewport={"width": 1200, "height": 860}, reduced_motion="reduce")
        page.goto(server.url, wait_until="networkidle")
        page.set_input_files("#file", CLIP)
        expect(page.locator("#status")).to_contain_text("120 frames", timeout=60_000)
        page.get_by_label("Frame").fill("66")
        expect(page.locator("#clock")).to_have_text("2.20 s")
        page.get_by_label("Frame").blur()
        page.screenshot(path=PICTURE, quality=65, full_page=True)


if __name__ == "__main__":
    main()
