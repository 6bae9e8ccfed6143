"""A walk through the pages in Debian's Firefox. Playwright cannot drive it, so Mozilla's own client does."""

import shutil

import pytest

from tests.accounts import PASSWORD
from tests.programs import wait_for

driver = pytest.importorskip("marionette_driver")  # installed on x86-64 Linux

PATIENCE_S = 180  # only keeps a broken test from hanging
PAGES = ("explore/", "photos/1/", "collection/", "collection/commons/", "review/", "review/photos/", "review/compare/")


class Firefox(driver.marionette.Marionette):
    def until(self, condition, *arguments):
        """Waits for a JavaScript expression to hold on a page whose scripts have run, and gives its value."""

        def value():
            try:
                script = f"return document.readyState === 'complete' && ({condition})"
                return self.execute_script(script, arguments)
            except driver.errors.JavascriptException as error:
                if "unloaded" not in str(error):
                    raise

        return wait_for(value, PATIENCE_S)

    def find(self, selector, text=""):
        found = "[...document.querySelectorAll(arguments[0])].find((each) => each.textContent.includes(arguments[1]))"
        return self.until(found, selector, text)

    def press(self, text):
        button = self.find("a, button, summary", text)
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", [button])
        button.click()

    def choose(self, path):
        self.find("[type=file]").send_keys(str(path))

    def drag(self, selector, start, end):
        """Points are in pixels from the element's middle."""
        element, mouse = self.find(selector), self.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*start, origin=element).pointer_down().pointer_move(*end, origin=element)
        mouse.pointer_up().perform()


@pytest.fixture
def firefox(tmp_path):
    if (path := shutil.which("firefox-esr")) is None:
        pytest.skip("firefox-esr is not installed")
    options = {"headless": True, "workspace": str(tmp_path), "gecko_log": str(tmp_path / "firefox.log")}
    browser = Firefox(app="fxdesktop", bin=path, port=0, startup_timeout=PATIENCE_S, **options)
    browser.start_session({"strictFileInteractability": False})
    browser.set_window_rect(width=1280, height=1000)
    yield browser
    browser.cleanup()


def test_the_pages_work_in_firefox(firefox, cli, town, tmp_path):
    cli.env |= {"VISEARCH_OFFLINE": "1", "VISEARCH_WORKERS": "1"}
    cli("add", "--public", town / "reference.csv").check_returncode()
    server, photo = cli.serve(), town / "queries/query-2.jpg"

    firefox.navigate(server.url)
    firefox.press("Choose an area")
    firefox.find("[name=hint_latitude]").send_keys("51.75")
    firefox.find("[name=hint_longitude]").send_keys("-1.25")
    firefox.press("Done")
    firefox.choose(photo)
    firefox.until("document.querySelector('#preview').naturalWidth")
    firefox.drag("#preview", (-200, -140), (200, 140))
    firefox.find("#submit").click()
    firefox.find(".narrowed", "Only the marked part")
    firefox.go_back()
    firefox.find("#hint-summary", "within 2 km")
    firefox.go_forward()
    firefox.press("Search everywhere")
    firefox.find("h1", "Heron Library")
    firefox.find(".map .pin.estimate")
    result = firefox.get_url()
    firefox.press("Details")
    firefox.find(".layer-inliers[d^=M]")

    firefox.navigate(result)
    firefox.press("Remove passers-by")
    firefox.find("#paint[width='640']")
    firefox.drag("#paint", (0, -10), (0, 50))
    firefox.find("#retouch .primary:enabled", "Remove").click()
    firefox.find("#credits", "Heron Library")

    firefox.navigate(f"{server.url}guide/")
    firefox.choose(photo)
    firefox.find("#labels a", "Heron Library").click()
    firefox.find(".eyebrow", "Landmark")
    firefox.navigate(f"{server.url}albums/")
    firefox.choose(photo)
    firefox.find("#accept-all", "confident")

    firefox.navigate(server.setup_url)
    firefox.find("[name=username]").send_keys("curator")
    for field in firefox.find_elements(driver.By.CSS_SELECTOR, "[type=password]"):
        field.send_keys(PASSWORD)
    for world in firefox.find_elements(driver.By.CSS_SELECTOR, ":checked"):
        world.click()  # it is a large download
    firefox.press("Create account")
    firefox.find("button", "Sign out")
    for page in PAGES:
        firefox.navigate(server.url + page)
        assert not firefox.find_elements(driver.By.CSS_SELECTOR, ".error-page"), page

    log = (tmp_path / "firefox.log").read_text(errors="replace").splitlines()
    assert [line for line in log if line.startswith(f"JavaScript error: {server.url}")] == []
