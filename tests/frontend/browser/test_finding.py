"""The search box and filters of Explore and Photos."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.accounts import enter, serve_with_curator

PRINTS = [
    ("heron-library-1.jpg", "Tram at the <b>library</b>", "c. 1910", 51.75, "PH/1/01"),
    ("twinspire-abbey-1.jpg", "Market day", "1920s", 51.75, "PH/1/02"),
    ("amber-town-hall-1.jpg", "The last tram", "1950", 52.75, "PH/2/01"),
    ("juniper-theatre-1.jpg", "Tram depot", "1890", "", "PH/2/02"),
]
LONG_NAME = "county_record_office_glass_plate_negatives_second_scanning_run_{k:04}.tif"
# More than a page of private photos, which have no previews.
SCANS = f"""
from search.models import Photo
Photo.objects.bulk_create(Photo(name=f{LONG_NAME!r}, width=4, height=3) for k in range(210))
"""


@pytest.fixture(scope="module")
def site(program, town, browser, tmp_path_factory):
    table = tmp_path_factory.mktemp("prints") / "prints.csv"
    with table.open("w", newline="") as file:
        rows = [(town / "reference" / name, *cells, cells[2] and -1.25) for name, *cells in PRINTS]
        csv.writer(file).writerows([("file", "title", "date", "latitude", "box", "longitude"), *rows])
    assert program("add", "--public", table).returncode == 0
    assert program("shell", "-c", SCANS).returncode == 0
    program.env["VISEARCH_WORKERS"] = "0"
    return serve_with_curator(program, browser)


@pytest.fixture
def open_photos(site, open_page):
    def open_photos(query=""):
        page = open_page(f"{site}/review/photos/{query}", allow=["404", "409", "ERR_FAILED"])
        enter(page, "Sign in")
        expect(page.locator("#count")).to_contain_text("photo")
        return page

    return open_photos


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_explore_combines_words_years_the_view_and_a_picture(site, open_page, town, axe, phone):
    page = open_page(f"{site}/explore/#15/51.75/-1.25", phone=phone)
    count, found, words = page.locator("#count"), page.locator("#in-view li > a"), page.get_by_role("searchbox")
    expect(count).to_have_text("2 photos in this view")
    slider, middle = page.locator(".year-slider"), {"y": 22}
    end = middle | {"x": slider.bounding_box()["width"] - 12}
    slider.drag_to(slider, source_position=end, target_position=middle | {"x": 1})
    expect(count).to_have_text("0 photos in this view")
    expect(page.get_by_label("To year")).to_have_value("1890")
    page.get_by_label("Latest year").press("End")
    words.fill("PH/1/01")
    expect(count).to_have_text("0 photos found")

    words.fill("tram")
    page.get_by_label("Order").select_option("oldest")
    expect(found).to_have_text(["Tram depot", PRINTS[0][1], "The last tram"])
    page.get_by_label("Earliest year").fill("1900")
    expect(count).to_have_text("2 photos found")
    expect(page.locator(".pin.cluster")).to_have_count(2)
    page.get_by_label("Search with a picture").set_input_files(town / "queries/query-2.jpg")
    expect(found).to_have_text([PRINTS[0][1]])
    axe(page)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]

    found.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(PRINTS[0][1])
    page.go_back()
    expect(count).to_have_text("1 photo found")
    expect(words).to_have_value("tram")
    expect(page.get_by_label("Earliest year")).to_have_value("1900")
    press(page, "Clear the picture")
    expect(count).to_have_text("2 photos found")

    page.goto(f"{site}/explore/?q=tram&in_view=true#15/52.75/-1.25")
    expect(count).to_have_text("1 photo found in this view")


def test_photos_keeps_its_filter_list_and_selection_through_back_and_reload(open_photos, axe):
    page = open_photos()
    count, selected = page.locator("#count"), page.locator("#selected")
    page.get_by_role("combobox", name="Source").select_option(index=1)
    expect(count).to_have_text("4 photos")
    page.get_by_role("link", name="History").click()
    page.go_back()
    expect(count).to_have_text("4 photos")
    press(page, "Select all")
    expect(selected).to_have_text("4 photos selected")
    page.get_by_role("searchbox").fill("PH/1")
    expect(count).to_have_text("2 photos")
    expect(selected).to_be_hidden()
    page.get_by_role("checkbox", name="twinspire-abbey-1.jpg").check()
    axe(page)
    page.get_by_role("link", name="Market day").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Market day")
    for again in (page.go_back, page.reload):
        again()
        expect(page.get_by_role("checkbox", name="twinspire-abbey-1.jpg")).to_be_checked()
        expect(count).to_have_text("2 photos")


def test_a_long_list_is_counted_and_selected_as_it_says(open_photos):
    page = open_photos("?q=glass&source=99")
    expect(page.locator("#count")).to_have_text("210 photos")
    expect(page).to_have_url(re.compile(r"\?q=glass$"))
    expect(page.locator("#listed a").first).to_have_text(re.compile(r"^county.*…+.*_0209\.tif$"))
    press(page, "Show more")
    press(page, "Select these 96")
    page.reload()
    expect(page.locator("#listed :checked")).to_have_count(96)
    press(page, "Select all 210")
    expect(page.locator("#selected")).to_have_text("210 photos selected")

    page.route("**/review/photos/?*tram*", lambda route: route.abort())
    page.get_by_role("searchbox").fill("tram")
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    expect(page.locator("#listed li")).to_have_count(0)
    page.unroute_all()
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("#count")).to_have_text("3 photos")


def test_a_photo_that_was_removed_elsewhere_leaves_the_selection(open_photos):
    page, other = open_photos("?q=tram"), open_photos("?q=depot")
    for each in (page, other):
        press(each, "Select all")
    press(other, "Remove")
    expect(other.locator("#done")).to_contain_text("Removed")
    press(page, "Remove")
    expect(page.get_by_role("alert")).to_contain_text("not in the collection")
    expect(page.locator("#selected")).to_have_text("2 photos selected")
    other.get_by_role("button", name="Undo").click()
    expect(other.locator("#count")).to_have_text("1 photo")
