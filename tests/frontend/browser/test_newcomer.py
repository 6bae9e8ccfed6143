import json
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.accounts import PASSWORD, enter
from tests.frontend.browser.phones import choose_before_scripts
from tests.pictures import write_picture


@pytest.fixture
def first_page(program, open_page, tmp_path):
    """The collection page of a new installation, just after its account has been made."""
    program.env["VISEARCH_HOME"] = str(tmp_path / "home")
    page = open_page(program.serve().setup_url)
    enter(page, "Create account")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Welcome")
    yield page
    page.close()
    program.stop_all()


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def wait_for_import(page, totals):
    expect(page.locator("#totals")).to_contain_text(totals)
    expect(page.locator("#live progress")).to_have_count(0)


def test_a_newcomer_goes_from_the_setup_link_to_a_located_photo(first_page, open_page, tiles, town, tmp_path):
    page, site = first_page, first_page.url.removesuffix("collection/")

    with page.expect_response(lambda response: response.request.method == "POST"):
        click(page, "Add the sample town")
    hasty = open_page(site)
    hasty.get_by_label("Choose a photo").set_input_files(town / "queries/query-2.jpg")
    click(hasty, "Locate")
    expect(hasty.locator("#status")).to_have_text("Located")
    click(hasty, "Delete")
    expect(hasty.get_by_text("has been deleted")).to_be_visible()
    wait_for_import(page, "36 photos, 34 with a position")
    click(page, "Locate a photo", "link")
    click(page, "Locate sample photo 1")
    expect(page.locator("#status")).to_have_text("Located")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Amber Town Hall")
    expect(page.get_by_role("button", name="Estimated position")).to_be_visible()
    expect(page.locator("#wrong-geotag .card")).to_have_count(1)
    expect(page.locator("#no-position .card")).to_have_count(1)
    expect(page.locator(".leaflet-tile-loaded[src]").first).to_be_visible()
    assert set(tiles.requests) == {(200, site)}

    click(page, "Details", "link")
    expect(page.locator(".layer-inliers")).to_be_visible()
    click(page, "Search with this one")
    expect(page.get_by_text("left out of this search")).to_be_visible()

    click(page, "Collection", "link")
    click(page, "Remove")
    expect(page.locator("#totals")).to_have_count(0)
    assert list((tmp_path / "home").rglob("*.jpg")) == []
    assert "recent searches" not in page.request.get(site).text()

    folder = tmp_path / "my photos"
    shutil.copytree(town / "reference", folder / "reference", ignore=shutil.ignore_patterns("[b-z]*", "*-[56].jpg"))
    rows = (town / "reference.csv").read_text().splitlines()
    (folder / "photos.csv").write_text("\n".join([*rows[:5], "reference/cut.jpg"]))
    (folder / "reference/cut.jpg").write_bytes((town / "queries/query-2.jpg").read_bytes()[:3000])
    page.get_by_label("Folder or catalogue").fill(str(folder / "photos.csv"))
    click(page, "Add folder")
    click(page, "Import 5 photos")
    wait_for_import(page, "4 photos")
    click(page, "See what went wrong", "link")
    expect(page.locator(".notes li", has_text="cut.jpg").first).to_contain_text("cut off")

    visitor = open_page(site, phone=True)
    visitor.get_by_label("Choose a photo").set_input_files(town / "queries/query-1.jpg")
    click(visitor, "Locate")
    expect(visitor.locator("#status")).to_have_text("Unknown")

    click(page, "Sign out")
    page.goto(f"{site}collection/")
    page.get_by_label("Username").fill("curator")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Sign in")
    click(page, "Make public")
    expect(page.get_by_role("button", name="Make private")).to_be_visible()
    visitor.reload()
    expect(visitor.locator("#status")).to_have_text("Located")

    (folder / "photos.csv").write_text("\n".join(rows[:5]))
    click(page, "Rescan")
    expect(page.get_by_text("4 unchanged")).to_be_visible()

    click(visitor, "Delete")
    expect(visitor.get_by_text("has been deleted")).to_be_visible()


def test_hundreds_of_uploaded_files_all_arrive(first_page, tmp_path):
    rng = np.random.default_rng(5)
    folder = tmp_path / "camera"
    folder.mkdir()
    for number in range(210):
        Image.fromarray(rng.integers(0, 255, (24, 32, 3), np.uint8)).save(folder / f"{number % 7}-{number}.png")
    (folder / "film.mp4").write_bytes(b"a film")
    for copy in sorted(folder.glob("*.png"))[12:]:
        shutil.copy(folder / "0-0.png", copy)  # copies are quick to import, and are counted all the same

    first_page.get_by_label("Name for them").fill("Harbour walk")
    first_page.get_by_label("Choose photos").set_input_files(sorted(folder.iterdir()))
    expect(first_page.locator("#upload-problems")).to_have_text("film.mp4: This kind of file is not read.")
    expect(first_page.locator("#upload-status")).to_have_text("Sent 210 of 211 files")
    wait_for_import(first_page, "12 photos")
    expect(first_page.get_by_text("198 already in the collection")).to_be_visible()
    expect(first_page.locator("#live h3")).to_have_text("Harbour walk Private")
    click(first_page, "Rename")
    first_page.keyboard.type("Quay <b>walk</b>\n")
    expect(first_page.locator("#live h3")).to_have_text("Quay <b>walk</b> Private")


def test_a_dropped_folders_sidecar_stays_with_its_own_photo(first_page, town, tmp_path):
    album = tmp_path / "album"
    (album / "trip").mkdir(parents=True)
    Image.open(town / "queries/query-1.jpg").resize((80, 60)).save(album / "IMG_1.jpg")
    Image.open(town / "queries/query-2.jpg").resize((40, 30)).save(album / "trip/IMG_1.jpg")
    (album / "trip/IMG_1.jpg.json").write_text(json.dumps({"geoData": {"latitude": 43.7, "longitude": 10.4}}))

    drag = {"x": 600, "y": 300, "data": {"items": [], "files": [str(album)], "dragOperationsMask": 1}}
    screen = first_page.context.new_cdp_session(first_page)
    for kind in ("dragEnter", "dragOver", "drop"):
        screen.send("Input.dispatchDragEvent", {"type": kind, **drag})
    wait_for_import(first_page, "2 photos, 1 with a position")
    photos = first_page.request.get(first_page.url.replace("collection", "api/v1/photos")).json()["results"]
    assert {photo["width"]: photo["latitude"] for photo in photos} == {80: None, 40: 43.7}


def test_a_renamed_folder_is_pointed_at_its_new_place(first_page, axe, tmp_path):
    page, site, questions = first_page, first_page.url.removesuffix("collection/"), []
    folder = write_picture(tmp_path / "holiday" / "a.jpg", 1, gps=(48, 2)).parent
    page.get_by_label("Folder or catalogue", exact=True).fill(str(folder))
    click(page, "Add folder")
    wait_for_import(page, "1 photo")
    csrf = {"X-CSRFToken": page.locator("[name=csrfmiddlewaretoken]").first.input_value()}
    page.request.post(
        f"{site}api/v1/review/photos/tag/", headers=csrf, data={"seen": 0, "photo_ids": [1], "add": ["x"]}
    )

    renamed = folder.rename(tmp_path / "Paris 2024")
    click(page, "Rescan")
    expect(page.get_by_text("This folder is no longer there")).to_be_visible()
    click(page, "Change location")
    page.get_by_label("New location").fill(str(renamed))
    axe(page)
    click(page, "Save and rescan")
    expect(page.get_by_text("Last import: 1 unchanged")).to_be_visible()

    page.on("dialog", lambda dialog: questions.append(dialog.message))
    click(page, "Remove")
    expect(page.locator("#totals")).to_have_count(0)
    assert "1 retagged photo" in questions[0]

    choose_before_scripts(page, page.url, renamed / "a.jpg")
    wait_for_import(page, "1 photo")
