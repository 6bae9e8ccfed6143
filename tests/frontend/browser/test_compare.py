"""A curator compares photos of the collection and uploads."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.accounts import sign_up
from tests.frontend.browser.phones import choose_before_scripts

WIDTHS = pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def site(program, town, browser):
    """The server's address, and the cookies of its curator."""
    added = program("add", *sorted(town.glob("reference/heron-library-[12].jpg")))
    assert added.returncode == 0, added.stderr
    server = program.serve()
    page = browser.new_page()
    page.goto(server.setup_url)
    sign_up(page)
    cookies = page.context.cookies()
    page.close()
    return server.url.rstrip("/"), cookies


@pytest.fixture
def as_curator(site, open_page):
    def as_curator(path, **options):
        page = open_page("about:blank", **options)
        page.context.add_cookies(site[1])
        page.goto(site[0] + path)
        return page

    return as_curator


def upload(page, place, path):
    page.get_by_role("group", name=f"{place} photo").get_by_label("Upload").set_input_files(path)


@WIDTHS
def test_a_photo_is_compared_with_one_found_by_name(as_curator, axe, phone):
    page = as_curator("/photos/1/", phone=phone)
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("group", name="Second photo").get_by_role("button", name="Find").click()
    page.get_by_label("File name or title").fill("LIBRARY-2")
    expect(page.locator("#finder li")).to_have_count(1)
    axe(page)
    page.get_by_role("button", name="heron-library-2.jpg").click()

    expect(page.get_by_role("heading", name="They match")).to_be_visible()
    for folded in (page.get_by_label("Matcher"), page.locator("[data-step=match]")):
        expect(folded).to_be_hidden()
    page.get_by_text("How long it took").click()
    page.get_by_text("Other ways of matching").click()
    expect(page.locator("[data-step=match]")).to_have_text(re.compile(r"\d ms"))
    page.get_by_label("Regions", exact=True).check()
    for layer in ("ellipses", "inliers", "region"):
        expect(page.locator(f".layer-{layer}")).to_have_attribute("d", re.compile(r"^M\d"))
    axe(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    mutual = page.locator("#tentative-count").inner_text()
    page.get_by_label("Matcher").select_option("ratio")
    expect(page.locator("#tentative-count")).not_to_have_text(mutual)
    by_ratio = page.locator("#tentative-count").inner_text()
    page.reload()
    expect(page.locator("#tentative-count")).to_have_text(by_ratio)
    expect(page.get_by_label("Matcher")).to_be_visible()


def test_an_uploaded_cut_is_laid_over_the_place_it_was_cut_from(as_curator, town, tmp_path):
    whole = town / "queries/query-1.jpg"
    Image.open(whole).crop((160, 48, 480, 480)).save(tmp_path / "cut.tiff")  # which no browser here can show
    page = as_curator("/review/compare/")

    upload(page, "First", tmp_path / "cut.tiff")
    upload(page, "Second", whole)

    expect(page.locator("#warped")).to_have_css("opacity", "0.5")
    beneath, warped = (image.bounding_box() for image in page.locator(".overlaid img").all())
    placed = [(warped["x"] - beneath["x"]) / beneath["width"], (warped["y"] - beneath["y"]) / beneath["height"]]
    sized = [warped[length] / beneath[length] for length in ("width", "height")]
    assert placed + sized == pytest.approx([0.25, 0.1, 0.5, 0.9], abs=0.01)
    page.get_by_role("slider").press("End")
    expect(page.locator("#warped")).to_have_css("opacity", "0")


def test_a_bad_file_and_a_plain_photo_are_explained(as_curator, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    Image.new("RGB", (300, 200), "grey").save(tmp_path / "wall.png")
    page = as_curator("/review/compare/?first=1", allow=["400"])

    upload(page, "Second", tmp_path / "notes.jpg")
    expect(page.get_by_role("alert")).to_contain_text("The second photo cannot be read")
    upload(page, "Second", tmp_path / "wall.png")

    expect(page.locator("#explanation")).to_contain_text("no regions in the second photo")
    expect(page.get_by_role("heading", name="Alignment")).to_be_hidden()
    expect(page.locator("#problem")).to_be_empty()


def test_a_file_chosen_before_the_script_arrives_is_taken(as_curator, town):
    page = as_curator("/review/compare/")
    choose_before_scripts(page, page.url, town / "queries/query-2.jpg")
    expect(page.get_by_role("group", name="First photo")).to_contain_text("query-2.jpg")
