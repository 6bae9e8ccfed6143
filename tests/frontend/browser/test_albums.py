import re
import zipfile

import pytest
from playwright.sync_api import expect

from search.formats.decode import decode
from tests.pictures import picture
from tests.raws import raw_file
from tests.trips import WALK, timed

DROP = """count => {
    const transfer = new DataTransfer();
    for (let number = 0; number < count; number++) transfer.items.add(new File([`${number}`], `${number}.jpg`));
    document.dispatchEvent(new DragEvent("drop", {dataTransfer: transfer}));
}"""


@pytest.fixture(scope="module")
def server(program, town):
    added = program("add", "--public", town / "reference.csv")
    assert added.returncode == 0, added.stderr
    return program.serve()


@pytest.fixture
def trip(town):
    files = {f"IMG_{k}.jpg": timed((town / f"queries/query-{k}.jpg").read_bytes(), 3600 * k) for k in (1, 2, 3)}
    files |= {"soon.jpg": timed(picture(1), 3620), "<b>lost.jpg": picture(2), "film.mp4": b"x"}
    return [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]


def button(page, name):
    return page.get_by_role("button", name=name)


def pick(page, name, files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


@pytest.mark.parametrize("phone", [True, False], ids=["phone", "desktop"])
def test_a_tourist_geotags_a_trip(server, open_page, axe, trip, tiles, phone):
    page = open_page(server.url, phone=phone)
    requested = []
    page.on("request", lambda request: requested.append(f"{request.url} {request.headers.get('referer')}"))
    page.get_by_role("link", name="Albums").click()
    expect(page.get_by_text("Up to 500 photos")).to_be_visible()
    axe(page)

    pick(page, "Choose photos", trip)
    expect(page.get_by_text("4 of 5 photos placed.")).to_be_visible()
    expect(page.locator("#working")).to_be_hidden()
    expect(page.get_by_text("film.mp4 was not added")).to_be_visible()
    expect(page.get_by_text("Kept until")).to_be_visible()
    expect(page.locator("#timeline h2")).to_have_text(
        ["Amber Town Hall", "Heron Library", "Twinspire Abbey", "Not placed"]
    )
    expect(page.locator(".map .route")).to_be_visible()
    axe(page)
    button(page, "Accept 4 confident").click()
    expect(page.locator(".map .pin.settled")).to_have_count(3)
    expect(page.locator(".map .pin.settled .count")).to_have_text(["2"])  # two photos of one spot share a pin

    lost = button(page, "<b>lost.jpg")
    if phone:
        lost.tap()
        button(page, "Place at the cross").tap()
    else:
        lost.drag_to(page.locator(".map"), target_position={"x": 90, "y": 200})
    expect(lost).to_contain_text("By hand")
    button(page, "Undo").click()
    expect(page.get_by_text("4 of 5 photos placed.")).to_be_visible()

    lost.press("Enter")
    expect(page.locator("#chosen-name")).to_be_focused()
    page.get_by_text("Type a position").click()
    page.get_by_label("Latitude").fill("51.4779")
    page.get_by_label("Longitude").fill("0")
    page.keyboard.press("Enter")
    expect(page.locator("#chosen-how")).to_contain_text("Placed by hand")
    expect(page.locator("#chosen-facts")).to_have_text("51.47790, 0.00000")
    axe(page)
    if not phone:
        with page.expect_response(lambda response: response.request.method == "POST") as moved:
            page.get_by_role("img", name="<b>lost.jpg").hover()
            page.mouse.down()
            page.mouse.move(200, 400, steps=4)
            page.mouse.up()
        assert moved.value.json()["photos"][-1]["placement"]["longitude"] < 0
        button(page, "Undo").click()
        expect(button(page, "Undo")).to_be_focused()

    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Copies with GPS").click()
    copy = zipfile.ZipFile(download.value.path()).read("<b>lost.jpg")
    assert decode(copy).metadata.position == pytest.approx((51.4779, 0))

    page.get_by_text("Track and clock").click()
    pick(page, "Add a track", {"name": "walk.gpx", "mimeType": "application/gpx+xml", "buffer": WALK})
    expect(page.locator("#tracks")).to_have_text("walk.gpx")
    button(page, "Show all").click()
    expect(page.locator(".map .doubted-track")).to_have_attribute("d", re.compile("L"))
    page.get_by_label("This photo was really taken at").fill("2024-06-01T23:00")
    page.keyboard.press("Enter")
    expect(page.locator("#track-problem")).to_contain_text("No photo was taken while the track ran")
    expect(page.locator("#devices")).to_contain_text("Set by you.")
    expect(button(page, "Undo")).to_be_in_viewport()
    axe(page)

    page.get_by_text("Links and sharing").click()
    button(page, "Make a link to share").click()
    expect(page.locator("#shared")).to_have_text("Shared")
    axe(page)
    own_link, share_link = page.url, page.get_by_label("Link to share").input_value()
    friend = open_page(share_link, phone=phone, allow=["status of 404"])
    button(friend, "IMG_1.jpg").click()
    friend.wait_for_function("() => document.querySelector('#chosen img').naturalWidth > 0")
    expect(button(friend, "Undo")).to_be_hidden()
    axe(friend)
    button(page, "Revoke the link").click()
    expect(friend.get_by_text("This album can’t be opened")).to_be_visible()

    expect(open_page(own_link).get_by_text("5 of 5 photos placed.")).to_be_visible()
    page.get_by_role("link", name="Albums").click()
    page.get_by_role("link", name="June 2024").click()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    key = own_link.split("#")[1]
    assert key not in f"{requested} {tiles.requests} {server.log.read_text()}"


def test_a_raw_pair_takes_a_late_sidecar_and_a_place_by_name(server, open_page, axe):
    def file(name, data):
        return {"name": name, "mimeType": "application/octet-stream", "buffer": data}

    page = open_page(f"{server.url}albums/", phone=True)
    page.add_init_script("Object.defineProperty(navigator, 'userAgent', {value: 'Android'})")
    page.reload()
    jpeg = timed(picture(1), 0)
    pick(page, "Choose photos", [file("a.jpg", jpeg), file("a.NEF", raw_file("nef", jpeg)), file("b.jpg", picture(2))])
    expect(page.get_by_text("0 of 2 photos placed.")).to_be_visible()
    expect(page.get_by_text("your phone removed them")).to_be_visible()
    page.get_by_text("Download", exact=True).click()
    expect(page.get_by_text("There are none yet")).to_be_visible()
    expect(page.get_by_role("link", name="Lightroom")).to_be_disabled()
    axe(page)

    page.reload()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add", exact=True).click()
    chooser.value.set_files(file("b.jpg.json", b'{"geoData": {"latitude": 3, "longitude": 4}}'))
    expect(page.get_by_text("1 of 2 photos placed.")).to_be_visible()

    button(page, "a.jpg").click()
    expect(page.get_by_text("The same shot as a.NEF")).to_be_visible()
    page.get_by_label("Put it at a town or sight").fill("Lisbon")
    page.get_by_role("option", name="Lisbon").first.click()
    expect(page.locator("#chosen-how")).to_contain_text("km")
    page.get_by_text("Download", exact=True).click()
    expect(page.get_by_text("carry the position only in an XMP file")).to_be_visible()
    axe(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Lightroom").click()
    archive = zipfile.ZipFile(download.value.path())
    assert archive.namelist() == ["a.jpg", "a.xmp"]
    assert decode(archive.read("a.jpg")).metadata.position == pytest.approx((38.7, -9.1), abs=0.1)


def test_hundreds_of_files_arrive_in_batches_and_too_many_are_refused_unsent(server, program, open_page):
    page = open_page(f"{server.url}albums/")
    page.evaluate(DROP, 501)
    expect(page.get_by_role("alert")).to_contain_text("holds up to 500. Nothing was sent.")
    assert page.url.endswith("/albums/")
    page.evaluate(DROP, 500)
    expect(page.locator(".tile")).to_have_count(500)
    folder = program.home / "albums" / page.url.split("/")[-2]
    assert len(list(folder.rglob("*.jpg"))) == 500

    page.get_by_text("Rename or delete").click()
    button(page, "Delete the album now").click()
    expect(button(page, "Choose photos")).to_be_visible()
    expect(page.locator("#remembered")).to_be_hidden()
    assert not folder.exists()
