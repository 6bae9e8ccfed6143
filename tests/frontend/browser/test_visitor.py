import re
import shutil

import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.frontend.browser.phones import SMALL_PHONE, choose_before_scripts, is_in_sight, touch

MARKUP = "<b>x</b>"
TRANSFER = """bytes => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], "mine.jpg", {type: "image/jpeg"}));
    return transfer;
}"""


@pytest.fixture(scope="module")
def site(program, town, tmp_path_factory):
    """The town is public, and the abbey's title is markup."""
    folder = tmp_path_factory.mktemp("marked")
    shutil.copytree(town / "reference", folder / "reference")
    rows = (town / "reference.csv").read_text().splitlines()
    (folder / "photos.csv").write_text("\n".join(re.sub(r"[^,]*Twinspire Abbey[^,]*", MARKUP, row) for row in rows))
    added = program("add", "--public", folder / "photos.csv")
    assert added.returncode == 0, added.stderr
    return program.serve().url


@pytest.fixture
def two_scenes(town, tmp_path):
    """The town hall on the left and the library on the right."""
    left, right = (Image.open(town / f"queries/query-{number}.jpg") for number in (1, 2))
    both = Image.new("RGB", (left.width + right.width, left.height))
    both.paste(left)
    both.paste(right, (left.width, 0))
    both.save(tmp_path / "both.jpg", quality=92)
    return tmp_path / "both.jpg"


def choose(page, path):
    page.get_by_label("Choose a photo").set_input_files(path)


def locate(page):
    page.get_by_role("button", name="Locate", exact=True).click()
    expect(page.locator("#status")).to_be_visible()
    return page.get_by_role("heading", level=1)


def points_on_preview(page, *fractions):
    page.wait_for_function("() => document.querySelector('#preview').naturalWidth > 0")
    box = page.locator("#preview").bounding_box()
    return [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in fractions]


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_photo_can_be_dropped_or_pasted(site, open_page, town, event):
    page = open_page(site)
    transfer = page.evaluate_handle(TRANSFER, list((town / "queries/query-2.jpg").read_bytes()))
    if event == "drop":
        page.dispatch_event("body", "drop", {"dataTransfer": transfer})
    else:
        page.evaluate("clipboardData => document.dispatchEvent(new ClipboardEvent('paste', {clipboardData}))", transfer)
    expect(locate(page)).to_contain_text("Heron Library")
    expect(page.get_by_text("came without a position")).to_be_visible()


def test_a_box_dragged_with_the_mouse_picks_the_scene(site, open_page, two_scenes):
    page = open_page(site)
    choose(page, two_scenes)
    start, end = points_on_preview(page, (0.98, 0.98), (0.52, 0.02))
    page.mouse.move(**start)
    page.mouse.down()
    page.mouse.move(**end, steps=4)
    page.mouse.up()
    expect(locate(page)).to_contain_text("Heron Library")


def test_a_swipe_marks_nothing_and_a_finger_picks_the_scene_by_the_corners(site, open_page, two_scenes):
    page = open_page(site, phone=True)
    choose(page, two_scenes)
    touch(page, [[point] for point in points_on_preview(page, (0.4, 0.1), (0.45, 0.5), (0.5, 0.9))])
    expect(page.locator(".region")).to_be_hidden()
    page.get_by_role("button", name="Mark a region").click()
    expect(page.get_by_text("Only this part is searched")).to_be_visible()
    for drag in ([(0.25, 0.25), (0.1, 0.1), (0.02, 0.03)], [(0.75, 0.75), (0.6, 0.9), (0.48, 0.97)]):
        touch(page, [[point] for point in points_on_preview(page, *drag)])
    expect(locate(page)).to_contain_text("Amber Town Hall")
    part, whole = (page.locator(selector).bounding_box()["width"] for selector in (".region", ".framed"))
    assert part / whole == pytest.approx(0.46, abs=0.02)
    page.get_by_role("button", name="Search the whole photo").click()
    expect(page.locator(".region")).to_be_hidden()


def test_a_box_can_be_moved_with_the_keyboard_after_the_result(site, open_page, two_scenes):
    page = open_page(site)
    choose(page, two_scenes)
    locate(page)
    page.get_by_role("link", name="Narrow it down").click()
    page.get_by_role("button", name="Mark a region").press("Enter")
    for _ in range(13):
        page.keyboard.press("ArrowRight")
    expect(locate(page)).to_contain_text("Heron Library")


def test_a_heic_that_the_browser_cannot_show_is_still_located(site, open_page, town, tmp_path):
    pillow_heif.from_pillow(Image.open(town / "queries/query-1.jpg")).save(tmp_path / "IMG_1.HEIC", quality=80)
    page = open_page(site, phone=True)
    choose(page, tmp_path / "IMG_1.HEIC")
    expect(page.get_by_text("can’t display the file")).to_be_visible()
    expect(locate(page)).to_contain_text("Amber Town Hall")
    page.wait_for_function("() => document.querySelector('.framed img').naturalWidth > 0")


def test_a_bad_file_is_named_and_another_can_be_chosen(site, open_page, town):
    page = open_page(site, allow=["status of 400"])
    choose(page, town / "queries.csv")
    page.get_by_role("button", name="Locate", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("not a JPEG")
    page.get_by_label("Change").set_input_files(town / "queries/query-1.jpg")
    expect(locate(page)).to_contain_text("Amber Town Hall")


def test_the_explored_view_becomes_the_hint(site, open_page, town):
    page = open_page(f"{site}explore/#14/51.4779/0")
    expect(page.locator("#count")).to_have_text("0 photos in this view")
    page.get_by_role("link", name="Locate a photo within this view").click()
    expect(page.get_by_label("Longitude")).to_have_value("0.00000")
    choose(page, town / "queries/query-1.jpg")
    locate(page)
    expect(page.locator("#status")).to_have_text("Unknown")
    page.get_by_role("link", name="Narrow it down").click()
    page.locator("#hint").get_by_role("button", name="Search everywhere").click()
    expect(locate(page)).to_contain_text("Amber Town Hall")


def test_a_tap_marks_an_area_as_wide_as_the_maps_scale_allows(site, open_page, town):
    page = open_page(f"{site}?hint_latitude=54&hint_longitude=-2&hint_radius_m=900000", phone=True)
    choose(page, town / "queries/query-1.jpg")
    page.locator(".map").tap()
    assert 100_000 < float(page.get_by_label("Radius").input_value()) < 900_000
    page.get_by_role("button", name="Done").click()
    expect(page.locator("#hint-summary")).to_have_text(re.compile(r"within \d+ km"))
    expect(page.get_by_role("button", name="Locate", exact=True)).to_be_focused()


def test_look_alikes_of_a_located_photo_wait_to_be_asked_for(site, open_page, town):
    page = open_page(site)
    choose(page, town / "queries/query-1.jpg")
    locate(page)
    expect(page.locator("#lookalikes .card").first).to_be_hidden()
    page.get_by_role("heading", name="Look-alikes").click()
    expect(page.locator("#lookalikes .card").first).to_be_visible()


def test_an_empty_view_leads_back_to_the_photos(site, open_page):
    page = open_page(f"{site}explore/#14/51.4779/0")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#count")).to_have_text("34 photos in this view")


def test_a_tap_beyond_longitude_180_is_wrapped(site, open_page):
    page = open_page(f"{site}?hint_latitude=-16&hint_longitude=-179.99&hint_radius_m=100000")
    page.locator(".map").click(position={"x": 100, "y": 160})
    assert 170 < float(page.get_by_label("Longitude").input_value()) < 180


def test_explore_zooms_into_a_cluster_and_opens_a_photo(site, open_page):
    page = open_page(f"{site}explore/")
    expect(page.locator("#count")).to_have_text("34 photos in this view")
    page.locator(".pin.cluster", has=page.locator(".count")).first.press("Enter")
    expect(page.locator("#count")).not_to_have_text("34 photos in this view")
    page.locator("#in-view a").first.click()
    expect(page.get_by_role("button", name="Search with this one")).to_be_visible()


def test_markup_in_a_title_stays_text_in_a_popup(site, open_page, town):
    page = open_page(site)
    choose(page, town / "queries/query-3.jpg")
    locate(page)
    page.locator(".map .pin.supports").first.press("Enter")
    expect(page.locator(".popup a")).to_have_text(MARKUP)
    expect(page.locator("b")).to_have_count(0)


def test_the_estimate_is_in_the_middle_of_the_map(site, open_page, town):
    page = open_page(site)
    choose(page, town / "queries/query-2.jpg")
    locate(page)
    boxes = [page.locator(selector).bounding_box() for selector in (".map .pin.estimate", ".map")]
    pin, frame = (box["y"] + box["height"] / 2 for box in boxes)
    assert pin == pytest.approx(frame, abs=30)
    photos = page.locator(".map .pin.supports:not(.dot)").all()
    assert photos
    assert all(is_in_sight(photo) for photo in photos)


def test_details_draws_the_layers_that_are_ticked(site, open_page, town):
    page = open_page(site)
    choose(page, town / "queries/query-1.jpg")
    locate(page)
    page.get_by_role("link", name="Details").first.click()
    expect(page.locator(".layer-region")).to_be_visible()
    expect(page.locator(".layer-tentative")).to_be_hidden()
    expect(page.get_by_role("checkbox")).to_have_count(0)
    page.get_by_text("Figures and layers").click()
    page.get_by_label("Tentative matches").check()
    page.get_by_label("Inliers").uncheck()
    expect(page.locator(".layer-tentative")).to_be_visible()
    expect(page.locator(".layer-inliers")).to_be_hidden()


def test_without_tiles_the_map_has_a_notice_a_scale_and_its_markers(site, open_page, tiles):
    tiles.down = True
    page = open_page(f"{site}explore/", allow=["status of 503"])
    expect(page.get_by_text("Map tiles can’t be reached")).to_be_visible()
    expect(page.locator(".leaflet-control-scale")).to_have_text(re.compile(r"\d+ k?m"))
    expect(page.locator(".pin.cluster").first).to_be_visible()


def test_no_page_is_wider_than_a_phone(site, open_page, town):
    page = open_page(site, phone=True)
    choose(page, town / "queries/query-1.jpg")
    locate(page)
    links = [page.locator(selector).first.get_attribute("href") for selector in (".card-photo", ".card h3 a")]
    for url in (page.url, *(site + link.lstrip("/") for link in ("", "explore/", "sign-in/", *links))):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"], url


def test_offline_asks_for_no_tiles(site, program, open_page, tiles, monkeypatch):
    monkeypatch.setitem(program.env, "VISEARCH_OFFLINE", "1")
    page = open_page(f"{program.serve().url}explore/")
    expect(page.locator(".pin.cluster").first).to_be_visible()
    assert tiles.requests == []


def test_back_and_reload_show_the_area_that_is_searched(site, open_page, town):
    page = open_page(site)
    page.get_by_text("Choose an area").click()
    page.get_by_label("Latitude").fill("51.75")
    page.get_by_label("Longitude").fill("-1.25")
    expect(page.locator(".leaflet-control-scale")).to_have_text(re.compile(r"^\d km"))
    choose(page, town / "queries/query-1.jpg")
    locate(page)
    for go in (page.go_back, page.reload):
        go()
        expect(page.locator("#hint-summary")).to_have_text("within 2 km")
    page.get_by_role("button", name="Search everywhere").click()
    page.reload()
    expect(page.locator("#hint-summary")).to_have_text("everywhere")
    choose(page, town / "queries/query-1.jpg")
    expect(locate(page)).to_contain_text("Amber Town Hall")


def test_a_small_phone_has_locate_the_results_buttons_and_the_areas_map_in_sight(site, open_page, town, tmp_path):
    Image.open(town / "queries/query-1.jpg").crop((150, 0, 490, 480)).save(tmp_path / "upright.jpg")
    page = open_page(site, phone=True)
    page.set_viewport_size(SMALL_PHONE)
    choose(page, tmp_path / "upright.jpg")
    points_on_preview(page)
    page.evaluate("scrollTo(0, 0)")
    assert is_in_sight(page.locator("#submit"))
    locate(page)
    photo = page.locator(".asked .stage").bounding_box()
    buttons = [each.bounding_box() for each in page.locator(".result-actions .button").all()]
    assert len({(round(each["x"]), round(each["width"])) for each in buttons}) == 1
    assert buttons[0]["x"] > photo["x"] + photo["width"]

    page.get_by_role("link", name="Narrow it down").click()
    page.get_by_text("Choose an area").click()
    expect(page.locator("#hint .pin.estimate")).to_be_in_viewport()
    expect(page.locator("#hint .pin.cluster").first).to_be_attached()
    assert is_in_sight(page.get_by_label("Town, sight or country"))
    assert is_in_sight(page.get_by_role("button", name="Done"))


@pytest.mark.parametrize("path", ["", "guide/"])
def test_a_stalled_upload_can_be_cancelled_and_a_failed_one_tried_again(site, open_page, town, path):
    page = open_page(site + path, phone=True, allow=["Failed to load resource"])
    page.set_viewport_size(SMALL_PHONE)
    again = page.get_by_role("button", name="Try again" if path else "Locate", exact=True)
    page.route(site + path, lambda route: None)
    page.locator("[type=file]").first.set_input_files(town / "queries/query-2.jpg")
    if not path:
        again.click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#working")).to_be_hidden()
    expect(again).to_be_enabled()
    assert is_in_sight(again)
    for fail, words in (
        (lambda route: route.abort(), "could not be reached"),
        (lambda route: route.fulfill(status=404), "no longer here"),
        (lambda route: route.continue_(), "Heron Library"),
    ):
        page.route(site + path, fail)
        again.click()
        expect(page.locator("main")).to_contain_text(words)


def test_a_double_tap_sends_a_form_once(site, open_page, town):
    page = open_page(site, phone=True)
    choose(page, town / "queries/query-1.jpg")
    locate(page)
    page.wait_for_load_state()
    sent = page.get_by_role("button", name="Delete").evaluate(
        "({form}) => [1, 2].map(() => form.dispatchEvent(new Event('submit', {bubbles: true, cancelable: true})))"
    )
    assert sent == [True, False]


@pytest.mark.parametrize(("path", "sign"), [("", "#photo-name"), ("guide/", "#labels a"), ("albums/", "#accept-all")])
def test_a_file_chosen_before_the_script_arrives_is_taken(site, open_page, town, path, sign):
    page = open_page("about:blank")
    choose_before_scripts(page, site + path, town / "queries/query-2.jpg")
    expect(page.locator(sign)).to_be_visible()
