"""An archive's whole job: a catalogue goes in, its prints are placed and named, and the results come out."""

import csv
from io import BytesIO

import numpy as np
import pytest
from openpyxl import load_workbook
from PIL import Image
from playwright.sync_api import expect

from benchmarks.old_prints import BADLY_FADED, SEPIA, aged
from search.common.geometry import distance_m
from tests.accounts import sign_up
from tests.catalogues import HEADER, write_workbook
from tests.programs import wait_for

PRINTS = [  # a catalogue's row, and the sample query that is aged into its scan
    (["0011", "scans/1.jpg", "Market day", "c. 1910", None, 7, "=1+1"], 1, SEPIA),
    (["0012", "scans/2.jpg", "Tram at the library", "1920s", None, 7, None], 2, SEPIA),
    (["0013", "scans/3.jpg", "Unidentified building", "before 1914", None, 8, None], 3, BADLY_FADED),
    (["0014", "scans/4.jpg", "Untitled", 1905, None, 8, "Gift of <b>Mrs Hall</b>"], 5, SEPIA),
    (["0015", "scans/5.jpg", "Pulled down in 1931", "1930", None, 9, None], 8, SEPIA),
]


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def archive(town, tmp_path):
    """The catalogue, and a list of modern photos of which one is there twice."""
    (tmp_path / "scans").mkdir()
    for row, number, wear in PRINTS:
        pixels = np.asarray(Image.open(town / f"queries/query-{number}.jpg"))
        Image.fromarray(aged(pixels, wear, np.random.default_rng(number))).save(tmp_path / row[1])
    modern = [row | {"file": town / row["file"]} for row in rows_of(town / "reference.csv") if not row["flaw"]]
    Image.open(modern[0]["file"]).resize((480, 360)).save(tmp_path / "small copy.jpg")
    with (tmp_path / "modern.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, [*modern[0], "date"], restval="2024")
        table.writeheader()
        table.writerows([*modern, modern[0] | {"file": "small copy.jpg"}])
    return write_workbook(tmp_path / "prints.xlsx", [row for row, *_ in PRINTS], {}), tmp_path / "modern.csv"


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def done(page, words):
    expect(page.locator("#done")).to_contain_text(words)


def test_the_whole_job(program, archive, town, open_page, sound):
    catalogue, modern = archive
    program("add", "--public", modern).check_returncode()
    server = program.serve()
    page = open_page(server.setup_url)
    sign_up(page)

    def get(path):
        return page.request.get(f"{server.url}api/v1/{path}").json()

    def visit(path):
        wait_for(lambda: not get("jobs/?active=true")["count"])
        page.goto(f"{server.url}{path}")

    def print_with(shelf_mark):
        (found,) = get(f"photos/?q={shelf_mark}")["results"]
        return found["id"]

    # Catalogue in
    visit("collection/")
    page.get_by_label("Folder or catalogue").fill(str(catalogue))
    press(page, "Add folder")
    page.get_by_label("Neg").select_option("shelf_mark")
    page.get_by_label("Description").select_option("title")
    press(page, "Import 5 photos")
    expect(page.locator("#totals")).to_contain_text("39 photos")

    # One print is placed from a search
    visit(f"photos/{print_with('0011')}/")
    press(page, "Search with this one")
    sound(page)
    press(page, "Save this position and name")
    expect(page.get_by_text("At Amber Town Hall, by curator")).to_be_visible()
    sound(page)

    # one from its card, and two at once
    visit("review/?kind=position")
    (first, *_) = get("review/queue/?kind=position")["items"]
    expect(page.locator("figcaption")).to_contain_text(f"{first['photo']['when']} · {first['photo']['shelf_mark']}")
    expect(page.get_by_role("radio", name=first["candidates"][0]["name"])).to_be_checked()
    sound(page)
    page.keyboard.press("a")
    done(page, f"at “{first['candidates'][0]['name']}”")
    visit("review/?kind=position")
    press(page, "Accept many at once", "link")
    sound(page)
    press(page, "Accept 2 photos")
    done(page, "Placed 2 photos")

    # and the one that nothing matches by a name, and then on the map
    visit("review/?kind=unplaced")
    expect(page.get_by_text("Verified match")).to_have_count(0)
    press(page, "Fix")
    page.locator(".map").click(position={"x": 80, "y": 120})
    page.keyboard.press("Escape")
    expect(page.locator("#fixing")).to_be_hidden()
    press(page, "Fix")
    page.keyboard.type("saltm")
    page.get_by_role("option", name="Saltmarket Station").click()
    sound(page)
    page.locator(".map").click(position={"x": 80, "y": 120})
    page.keyboard.press("Enter")
    done(page, "Placed 5.jpg at “Saltmarket Station”")

    # A duplicate's Fix asks before it removes
    visit("review/?kind=duplicate")
    expect(page.locator("figure").first).to_contain_text("To remove small copy.jpg")
    press(page, "Fix")
    expect(page.locator("figure").first).to_contain_text("To keep small copy.jpg")
    sound(page)
    press(page, "Cancel")
    assert get("photos/")["count"] == 39
    press(page, "Accept")
    done(page, "Removed small copy.jpg")

    # Then and now, which visitors see once the prints are public
    visit(f"photos/{print_with('0012')}/")
    press(page, "Then and now", "link")
    expect(page.get_by_text("Only curators can open this page")).to_be_visible()
    sound(page)
    link = page.get_by_label("Permanent link").input_value()
    assert open_page(server.url).request.get(link).status == 404
    visit("collection/")
    press(page, "Make public")
    expect(page.get_by_role("button", name="Make public")).to_have_count(0)
    visitor = open_page(link, phone=True)
    expect(visitor.get_by_role("heading", level=2)).to_have_text(["Then: 1920s", "Now: 2024"])
    visitor.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    visitor.locator(".wipe").tap(position={"x": visitor.locator(".wipe").bounding_box()["width"] / 4, "y": 60})
    expect(visitor.get_by_role("slider")).to_have_value("25")
    visitor.keyboard.press("ArrowRight")
    expect(visitor.locator(".wipe-then")).to_have_css("clip-path", "inset(0px 74% 0px 0px)")
    sound(visitor)
    with visitor.expect_download() as download:
        press(visitor, "Download", "link")
    assert b"Tram at the library" in Image.open(download.value.path()).info["xmp"]

    # Results out
    with page.expect_download() as download:
        page.get_by_role("link", name="Download with results").first.click()  # the newest source is first
    _, _, header, *rows = load_workbook(BytesIO(download.value.path().read_bytes()))["Prints"].values
    results = [dict(zip(header, row, strict=True)) for row in rows]
    assert [[result[heading] for heading in HEADER] for result in results] == [row for row, *_ in PRINTS]
    assert {result["visearch_decided_by"] for result in results} == {"curator"}
    truths = rows_of(town / "queries.csv")
    for result, (_, number, _) in zip(results[:4], PRINTS, strict=False):
        truth = truths[number - 1]
        placed = result["visearch_latitude"], result["visearch_longitude"]
        assert distance_m(placed, (float(truth["latitude"]), float(truth["longitude"]))) < 100
        assert result["visearch_landmark"] == truth["landmark"]
        assert result["visearch_confidence"] >= 0.8
    assert (results[4]["visearch_landmark"], results[4]["visearch_review"]) == ("Saltmarket Station", "placed by hand")
