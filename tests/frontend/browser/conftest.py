"""A real server, a real Chromium, and a stand-in for the tile host."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import Locator, expect, sync_playwright

from tests.programs import Cli

PATIENCE_MS = 180_000  # only keeps a broken test from hanging
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}


class TileHandler(BaseHTTPRequestHandler):
    """Like OpenStreetMap's, it refuses a page that sends no Referer."""

    def do_GET(self):
        status = 503 if self.server.down else 200 if self.headers["Referer"] else 403
        self.server.requests.append((status, self.headers["Referer"]))
        self.send_response(status)
        self.end_headers()
        if status == 200:
            tile = BytesIO()
            Image.new("RGB", (256, 256), "#f2efe9").save(tile, "PNG")
            self.wfile.write(tile.getvalue())

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="package")
def tile_host():
    with ThreadingHTTPServer(("127.0.0.1", 0), TileHandler) as server:
        server.down, server.requests = False, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def tiles(tile_host):
    tile_host.down, tile_host.requests = False, []
    return tile_host


@pytest.fixture(scope="package", autouse=True)
def scripts_first():
    """Playwright acts within milliseconds of a link's click, which no person can, and so may beat the page's scripts.

    A test of a slow network acts through the page instead, as in `page.set_input_files(selector, path)`.
    """

    def patient(action):
        def act(locator, *arguments, **options):
            locator.first.wait_for(state="attached")
            locator.page.wait_for_load_state("domcontentloaded")
            return action(locator, *arguments, **options)

        return act

    with pytest.MonkeyPatch.context() as patch:
        for name in ("check", "click", "fill", "press", "select_option", "set_input_files", "tap", "uncheck"):
            patch.setattr(Locator, name, patient(getattr(Locator, name)))
        yield


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        if (path := next(filter(None, map(shutil.which, names)), None)) is None:
            pytest.skip("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def program(browser, tile_host, tmp_path_factory):
    """The program in a fresh home, shared by one module's tests."""
    cli = Cli(tmp_path_factory.mktemp("site"))
    tile_url = f"http://127.0.0.1:{tile_host.server_port}/{{z}}/{{x}}/{{y}}.png"
    cli.env |= {"VISEARCH_TILE_URL": tile_url, "VISEARCH_WORKERS": "1"}
    yield cli
    cli.stop_all()


@pytest.fixture
def open_page(browser, tiles):
    """Opens a page in a browser of its own. The test fails on any console error that it did not allow."""
    contexts, errors = [], []

    def open_page(url, *, phone=False, allow=()):
        def record(text):
            if not any(allowed in text for allowed in allow):
                errors.append(text)

        contexts.append(browser.new_context(**PHONE if phone else DESKTOP))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and record(f"{message.text} {message.location}"))
        page.on("pageerror", lambda error: record(str(error)))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="session")
def axe():
    """Call it with a page, as that stands now. It fails on any serious or critical accessibility finding."""

    def check(page):
        findings = [
            (violation["id"], node["target"], node["failureSummary"])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert findings == [], page.url

    return check


@pytest.fixture
def sound(axe):
    def sound(page):
        axe(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    return sound
