import pytest
from playwright.sync_api import expect

from tests.stand_in.fixtures import stock
from tests.stand_in.server import Reply, StandIn

PLACE = "Heron Library"


@pytest.fixture(scope="module")
def wikimedia(town):
    with StandIn() as stand_in:
        stock(stand_in, town)
        yield stand_in
    assert stand_in.breaches == []


@pytest.fixture(scope="module")
def site(program, wikimedia):
    program.env |= wikimedia.environment | {"VISEARCH_AUTO_GAZETTEER": "1"}
    assert program("password", "curator", "--create", stdin="a long pass phrase\n").returncode == 0
    return program.serve().url


def signed_in(open_page, url, **options):
    page = open_page(url, **options)
    page.get_by_label("Username").fill("curator")
    page.get_by_label("Password").fill("a long pass phrase")
    page.get_by_role("button", name="Sign in").click()
    return page
