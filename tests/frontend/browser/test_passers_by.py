import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.frontend.browser.phones import SMALL_PHONE, is_in_sight, touch

BOX = (310, 225, 330, 300)  # of a passer-by, in a photo of 640 by 480


@pytest.fixture(scope="module")
def site(program, town):
    added = program("add", "--public", town / "reference.csv")
    assert added.returncode == 0, added.stderr
    return program.serve().url


@pytest.fixture
def painting(site, open_page, town, tmp_path):
    """Locates the library with somebody in front of it, and follows the link."""
    spoilt = Image.open(town / "queries/query-2.jpg")
    spoilt.paste("magenta", BOX)
    spoilt.save(tmp_path / "mine.png")

    def painting(**options):
        page = open_page(site, **options)
        page.get_by_label("Choose a photo").set_input_files(tmp_path / "mine.png")
        page.get_by_role("button", name="Locate", exact=True).click()
        page.get_by_role("link", name="Remove passers-by").click()
        expect(page.locator("#paint")).to_have_attribute("width", "640")
        return page

    return painting


def on_photo(page, x, y):
    box = page.locator("#paint").bounding_box()
    return {"x": box["x"] + x / 640 * box["width"], "y": box["y"] + y / 480 * box["height"]}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def magenta_in_download(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    red, green, blue = np.asarray(Image.open(download.value.path()), int).transpose(2, 0, 1)
    return download.value.suggested_filename, int((np.minimum(red, blue) - green > 100).sum())


def test_a_finger_paints_out_a_passer_by(painting, axe):
    page = painting(phone=True)
    axe(page)
    touch(page, [[on_photo(page, 320, 225)], [on_photo(page, 320, 300)]])
    button(page, "Remove").click()
    expect(page.get_by_role("radio", name="Best")).to_be_checked()
    expect(page.locator("#credits")).to_contain_text("Heron Library")
    expect(page.locator("#download-size")).to_have_text("640 × 480")
    axe(page)
    assert magenta_in_download(page, "Download") == ("mine-cleared.jpg", 0)


def test_two_fingers_zoom_and_leave_no_paint(painting):
    page = painting(phone=True)
    spreading = [[on_photo(page, 320 - gap, 240), on_photo(page, 320 + gap, 240)] for gap in range(60, 260, 40)]
    touch(page, spreading)
    page.wait_for_function("() => visualViewport.scale > 1.2", timeout=20_000)
    expect(button(page, "Undo")).to_be_disabled()


def test_the_keyboard_alone_can_paint_and_undo(painting):
    page = painting()
    page.locator("#paint").focus()
    for key in ["ArrowUp", *["Shift+ArrowDown"] * 5]:
        page.keyboard.press(key)
    button(page, "Clear").press("Enter")
    expect(button(page, "Remove")).to_be_disabled()
    button(page, "Undo").press("Enter")
    button(page, "Remove").press("Enter")
    expect(page.get_by_role("radio", name="Best")).to_be_focused()
    assert magenta_in_download(page, "As PNG") == ("mine-cleared.png", 0)


def test_too_much_paint_is_refused_and_can_be_undone(painting):
    page = painting(allow=["400"])
    page.set_viewport_size(SMALL_PHONE)
    page.get_by_label("Brush").fill("15")
    page.mouse.move(**on_photo(page, 20, 100))
    page.mouse.down()
    for x, y in ((620, 100), (20, 240), (620, 380)):
        page.mouse.move(**on_photo(page, x, y))
    page.mouse.up()
    button(page, "Remove").click()
    expect(page.get_by_role("alert")).to_contain_text("the limit is 30%. Paint over just what should go.")
    assert is_in_sight(page.get_by_role("alert"))
    button(page, "Undo").click()
    expect(button(page, "Remove")).to_be_disabled()


def test_slow_work_shows_in_sight_and_can_be_cancelled(painting):
    page = painting(phone=True)
    page.set_viewport_size(SMALL_PHONE)
    page.route("**/passers-by/", lambda route: None)
    touch(page, [[on_photo(page, 320, 225)], [on_photo(page, 320, 300)]])
    button(page, "Remove").click()
    expect(page.locator("#working")).to_be_visible()
    assert is_in_sight(page.locator("#working"))
    button(page, "Cancel").click()
    page.route("**/passers-by/", lambda route: route.continue_())
    button(page, "Remove").click()
    expect(page.get_by_role("radio", name="Best")).to_be_checked()
