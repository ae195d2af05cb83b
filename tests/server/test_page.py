"""The page, in a real browser with a fake camera."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.media.clips import read_clip, write_clip
from tests.server.browser import CHROMIUM, chromium
from tests.server.running import CLIP, TOKEN, encoded

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("camera")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """It fails a test in which a script fails, breaks the policy or asks another host."""
    faults = []
    page = browser.new_page(permissions=["camera"])
    page.on("pageerror", faults.append)
    page.on(
        "console", lambda m: m.type == "error" and "status of 4" not in m.text and faults.append(m)
    )
    own = re.compile(r"(blob:)?http://127\.0\.0\.1:|data:")
    page.on("request", lambda request: own.match(request.url) or faults.append(request))
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    page.close()
    assert faults == []


def drop(page, name, content, media_type=""):
    files = page.evaluate_handle(
        """([name, bytes, type]) => {
            const files = new DataTransfer();
            const content = Uint8Array.from(bytes, (c) => c.charCodeAt());
            files.items.add(new File([content], name, { type }));
            return files;
        }""",
        [name, content.decode("latin-1"), media_type],
    )
    page.dispatch_event("#stage", "drop", {"dataTransfer": files})


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    return download.value.path().read_bytes()


def pixels_of_colour(page, canvas, rgb):
    return page.locator(canvas).evaluate(
        """(canvas, rgb) => {
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            const isNear = (i) => rgb.every((level, k) => Math.abs(data[i + k] - level) < 9);
            return data.filter((_, i) => i % 4 == 0 && isNear(i)).length;
        }""",
        rgb,
    )


def enrol(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#people-status")).to_have_text(f"Enrolled {name}.")


def test_a_dropped_photo_shows_its_head_and_a_bad_file_its_cause(server, page, photo):
    page.goto(server.url)
    drop(page, "<i>a.jpg", photo[:9000], "image/jpeg")
    expect(page.locator("#error")).to_contain_text("<i>a.jpg: cut off")
    drop(page, "a.jpg", photo, "image/jpeg")
    (face,) = server.http.post("/api/analyze", content=photo).json()["faces"]
    expect(page.locator("#roll")).to_contain_text(f"{abs(face['roll_deg']):.1f}°")
    expect(page.locator("#label")).to_contain_text(f"({face['label_row']}, {face['label_col']})")
    expect(page.locator("#rectified")).to_have_js_property("naturalWidth", 160)
    expect(page.locator("#error")).to_be_empty()
    green_axis = 60, 220, 90
    assert pixels_of_colour(page, "#picture", green_axis) > 5
    page.get_by_label("Axes").uncheck()
    assert pixels_of_colour(page, "#picture", green_axis) == 0
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_of_two_faces_the_chosen_one_is_enrolled(server, page, astronaut, grace_hopper):
    both = np.hstack([astronaut[:300, 100:340], grace_hopper[::2, 16:496:2]])
    page.goto(server.url)
    drop(page, "a.jpg", encoded(both, quality=95), "image/jpeg")
    page.get_by_label("Which face").select_option("1")
    name = "<img src=x onerror=alert(1)>"
    enrol(page, name)
    expect(page.locator("#which option")).to_have_text(["Face 0", name])
    expect(page.locator("#people bdi")).to_have_text(name)
    page.get_by_role("button", name="Forget").press("Enter")
    expect(page.locator("#which option")).to_have_text(["Face 0", "Face 1"])
    assert server.http.get("/api/people").json() == []


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx"), ("a.wmv", "wmv2")])
def test_a_video_plays_with_its_own_frames_results(server, page, tmp_path, name, codec):
    clip = write_clip(tmp_path / name, read_clip(CLIP)[0][:16], codec)
    page.goto(server.url)
    page.set_input_files("#file", clip)
    expect(page.locator("#status")).to_contain_text("1 face in 16 frames")
    assert ("stills" in page.inner_text("#status")) == (codec == "wmv2")
    expect(page.locator("#seek")).to_have_value("15")
    table = server.http.post(f"/api/track?format=csv&filename={name}", content=clip.read_bytes())
    assert downloaded(page) == table.content
    row = list(csv.DictReader(table.text.splitlines()))[10]
    page.get_by_label("Frame").fill("10")
    expect(page.locator("#clock")).to_have_text("0.40 s")
    assert float(page.inner_text("#roll")[:-1]) == pytest.approx(float(row["roll_deg"]), abs=0.06)


def test_the_webcam_works_behind_a_token(locked_server, page):
    page.goto(locked_server.url)
    for token in ("wrong", TOKEN):
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        if token != TOKEN:
            expect(page.locator("#token-error")).to_have_text("That is not the token.")
    page.get_by_role("button", name="Turn on the webcam").press("Enter")
    expect(page.locator("#name")).to_have_text("unknown")
    enrol(page, "Eileen")
    expect(page.locator("#name")).to_have_text("Eileen")
    for rolled in (r"^\d\d\.", r"^−[5-9]\."):
        expect(page.locator("#roll")).to_have_text(re.compile(rolled))
    yaw_line = 10, 127, 116
    assert pixels_of_colour(page, "#plot", yaw_line) > 20
    page.get_by_role("button", name="Forget Eileen").click()
    expect(page.locator("#name")).to_have_text("unknown")
    page.get_by_role("button", name="Turn off the webcam").click()
    locked_server.wait_until_idle()
    rows = list(csv.DictReader(downloaded(page).decode().splitlines()))
    assert [int(row["frame"]) for row in rows] == list(range(len(rows)))
    assert {row["name"] for row in rows} == {"", "Eileen"}


def test_a_forbidden_camera_is_explained(server, page):
    page.context.clear_permissions()
    page.goto(server.url)
    page.get_by_role("button", name="Turn on the webcam").click()
    expect(page.locator("#error")).to_contain_text("may not use the camera")


def test_the_reference_lists_every_route_and_can_try_one(server, page, photo):
    paths = server.http.get("/openapi.json").json()["paths"]
    reply = page.goto(f"{server.url}/docs")
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    expect(page.locator("h3 code")).to_have_text([path for path in paths for _ in paths[path]])
    trial = page.locator("details").first
    trial.get_by_text("Try it").click()
    trial.get_by_label("File").set_input_files({"name": "a", "mimeType": "", "buffer": photo})
    trial.get_by_role("button", name="Send").click()
    expect(trial.locator("output")).to_contain_text('"yaw_deg"')
