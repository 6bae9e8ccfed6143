import pytest
from playwright.sync_api import expect

from tests.accounts import sign_up
from tests.stand_in.fixtures import stock
from tests.stand_in.server import StandIn
from tests.worlds import give_small_world


@pytest.fixture(scope="module")
def server(program, built_world_model, town):
    with StandIn() as services:
        stock(services, town)
        program.env |= services.environment | {"VISEARCH_CONTACT": ""}
        give_small_world(program, town)
        yield program.serve()
    assert services.breaches == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_newcomer_with_no_collection_gets_a_guess_checks_it_and_names_a_stop(server, open_page, axe, town):
    page = open_page(server.setup_url)
    sign_up(page)
    page.get_by_role("link", name="Locate a photo").click()
    page.get_by_label("Choose a photo").set_input_files(town / "queries/query-1.jpg")
    page.get_by_text("Choose an area").click()
    page.get_by_label("Town, sight or country").press_sequentially("sampl")
    expect(page.get_by_role("option")).to_contain_text("Sampleton, England")
    axe(page)
    page.keyboard.press("Enter")
    expect(page.locator("#hint-summary")).to_have_text("within 6 km")
    press(page, "Locate")

    expect(page.get_by_role("list", name="Where it may be").get_by_role("link").first).to_contain_text("Sampleton")
    expect(page.locator("path.heat").first).to_be_visible()
    axe(page)
    press(page, "Check this guess")
    page.get_by_label("Your e-mail or web address").fill("ann@example.org")
    press(page, "Check this guess")
    expect(page.locator("#status")).to_have_text("Located")
    expect(page.locator("#checked")).to_contain_text("from Wikimedia Commons")

    page.get_by_role("link", name="Guide").click()
    page.get_by_label("Take a photo").set_input_files(town / "queries/query-7.jpg")  # of a place that Commons lacks
    press(page, "Check this guess")
    expect(page.locator("#checked")).to_contain_text("The check could not confirm it")
    expect(page.get_by_role("button", name="Check more photos")).to_be_enabled()
    axe(page)

    page.get_by_role("link", name="Albums").click()
    page.locator("#picker").set_input_files(max((town / "queries").glob("*.jpg")))
    page.get_by_label("Add a stop").fill("Lisbon")
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Stops")).to_contain_text("Lisbon, Portugal you named it")
    expect(page.get_by_role("button", name="Check these stops")).to_be_visible()
    axe(page)
    press(page, "Remove Lisbon, Portugal")
    expect(page.get_by_role("list", name="Stops")).not_to_contain_text("Lisbon")
