from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.accounts import enter
from tests.stand_in.fixtures import stock
from tests.stand_in.server import Reply, StandIn

PLACE = "Heron Library"
ARTICLE = "https://en.wikipedia.org/wiki/Heron_Library"
CACHED = """async () => {
    const kept = await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()));
    return kept.flat().map((request) => new URL(request.url).pathname);
}"""


@pytest.fixture(scope="module")
def wikimedia(town):
    with StandIn() as stand_in:
        stock(stand_in, town)
        yield stand_in
    assert stand_in.breaches == []


@pytest.fixture(scope="module")
def server(program, wikimedia, browser):
    program.env |= wikimedia.environment
    return program.serve()


@pytest.fixture(scope="module")
def site(server, browser, program):
    """A new installation, in which the curator has typed a place and imported it."""
    page = browser.new_page()
    page.goto(server.setup_url)
    enter(page, "Create account")
    page.get_by_label("Place").fill(PLACE)
    click(page, "Find photos")
    expect(page.locator("#available")).to_contain_text("photos here")
    count = page.locator("#available").inner_text().removesuffix(" here")
    click(page, "Import")
    expect(page.locator("#totals")).to_contain_text(f"{count},")
    expect(page.locator("#live progress")).to_have_count(0)
    page.close()
    assert program("gazetteer", "fill").returncode == 0  # the server would, but only once a minute
    return server.url


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def test_a_photo_of_an_imported_place_is_located_and_named(site, open_page, town, axe):
    page = open_page(site)
    page.get_by_label("Choose a photo").set_input_files(town / "queries/query-2.jpg")
    click(page, "Locate")
    expect(page.locator("#status")).to_have_text("Located")
    expect(page.get_by_role("heading", level=1)).to_have_text(PLACE)
    article = page.locator(".reading li", has_text=f"{PLACE} is a landmark.")
    expect(article.get_by_role("link", name=PLACE)).to_have_attribute("href", ARTICLE)
    expect(page.locator("#matches .card").first.get_by_role("link", name="CC0")).to_be_visible()

    click(page, f"All photos and views of {PLACE}", "link")
    expect(page.locator(".pin.standpoint")).to_have_count(5)
    expect(page.locator("#scene img").nth(1)).to_have_class("shown")
    page.get_by_role("slider").press("Home")
    expect(page.locator("#scene img").first).to_have_class("shown")
    expect(page.locator("#play")).to_have_text("Play")
    axe(page)


@pytest.mark.parametrize("phone", [False, True])
def test_explore_finds_a_landmark_by_name(site, open_page, axe, phone):
    page = open_page(f"{site}explore/#3/0/100", phone=phone)
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.locator("#count")).to_have_text("0 photos found")
    page.get_by_role("searchbox").fill("héron")
    expect(page.locator("#landmarks h3")).to_have_text([PLACE])
    expect(page.locator("#in-view li")).not_to_have_count(0)
    axe(page)
    page.locator(".pin.landmark").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(PLACE)


def test_the_commons_page_explains_an_outage_and_counts_a_drawn_area(site, open_page, wikimedia, axe):
    page = open_page(f"{site}collection/commons/", phone=True, allow=["503"])
    enter(page, "Sign in")
    wikimedia.scripted["wikipedia"].append(Reply(502, b"Bad gateway"))
    page.get_by_label("Place", exact=True).fill(PLACE)
    click(page, "Search")
    expect(page.get_by_role("alert")).to_contain_text("Wikipedia is failing")
    click(page, "Search")
    expect(page.locator("#available")).to_contain_text("photos here")
    counted = page.locator("#available").inner_text()
    axe(page)

    click(page, "Draw an area")
    for x, y in ((15, 130), (45, 170)):
        page.locator(".map").click(position={"x": x, "y": y})
    click(page, "Count its photos")
    expect(page.locator("#available")).to_have_text("0 photos here")
    start = page.get_by_role("button", name="Import")
    expect(start).to_be_disabled()
    expect(page.get_by_label("Name", exact=True)).to_be_empty()  # the area is no longer the library's
    page.reload()
    click(page, "Count its photos")
    expect(page.locator("#available")).to_have_text("0 photos here")

    page.get_by_label("Place", exact=True).fill(PLACE)
    click(page, "Search")
    expect(page.locator("#available")).to_have_text(counted)
    expect(start).to_be_enabled()
    page.get_by_label("Place", exact=True).fill("Nowhere at all")
    click(page, "Search")
    expect(page.get_by_role("alert")).to_contain_text("no place called")
    expect(start).to_be_hidden()
    expect(page.locator("#places li, .pin.corner")).to_have_count(0)


def test_the_guide_sends_a_small_upright_photo_and_labels_it(site, open_page, town, axe, tmp_path):
    taken, exif = Image.open(town / "queries/query-2.jpg"), Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Secret maker"
    taken.resize((taken.width * 4, taken.height * 4)).rotate(90, expand=True).save(tmp_path / "big.jpg", exif=exif)
    page = open_page(f"{site}guide/", phone=True)
    page.evaluate("""() => {
        const { send } = XMLHttpRequest.prototype;
        XMLHttpRequest.prototype.send = function (body) { window.sent = body.get("photo"); send.call(this, body); };
    }""")
    page.get_by_label("Take a photo").set_input_files(tmp_path / "big.jpg")
    expect(page.locator("#labels").get_by_role("link", name=PLACE)).to_have_attribute("href", ARTICLE)
    expect(page.locator("#shot polygon")).to_have_count(1)
    sent = Image.open(BytesIO(bytes(page.evaluate("async () => [...new Uint8Array(await sent.arrayBuffer())]"))))
    assert sent.size == (1024, pytest.approx(1024 * taken.height / taken.width, abs=1))
    assert not sent.getexif()
    axe(page)


def test_the_app_keeps_nothing_but_its_offline_page(site, open_page):
    page = open_page(f"{site}sign-in/?next=/guide/", phone=True, allow=["ERR_INTERNET_DISCONNECTED"])
    enter(page, "Sign in")
    expect(page.get_by_role("heading", level=1)).to_contain_text("looking at")
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    for path in ("collection/", "photos/1/"):
        assert page.goto(site + path).from_service_worker
    assert [path for path in page.evaluate(CACHED) if not path.startswith("/static/")] == ["/offline/"]
    page.context.set_offline(True)
    page.goto(f"{site}collection/")
    expect(page.get_by_role("heading", level=1)).to_have_text("No connection")
