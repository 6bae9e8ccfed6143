"""A curator checks a workbook's columns, imports it, and mends one print's caption."""

from playwright.sync_api import expect

from search.formats.workbooks import read_workbook
from tests.accounts import sign_up
from tests.catalogues import HEADER, ROWS, write_scans, write_workbook


def test_a_catalogue_is_checked_imported_and_edited(program, open_page, axe, tmp_path):
    write_scans(tmp_path)
    server = program.serve()
    page = open_page(server.setup_url)
    sign_up(page)
    page.goto(f"{server.url}collection/")
    page.get_by_label("Folder or catalogue").fill(f'"{write_workbook(tmp_path / "my prints.xlsx")}"')
    page.get_by_role("button", name="Add folder").click()
    expect(page.get_by_label("Scan", exact=True)).to_have_value("file")
    expect(page.get_by_text("Café <b>Zoë</b>")).to_be_visible()
    page.get_by_label("Notes").select_option("title")
    page.get_by_label("Description").select_option("title")
    expect(page.get_by_label("Notes")).to_have_value("")
    page.reload()
    expect(page.get_by_label("Description")).to_have_value("title")
    axe(page)
    assert page.request.get(f"{server.url}api/v1/sources/").json()["count"] == 0

    page.get_by_role("button", name="Import 4 photos").click()
    expect(page.locator("#totals")).to_contain_text("4 photos")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download with results").click()
    assert read_workbook(download.value.path().read_bytes())[0].rows[4][: len(HEADER) - 2] == ROWS[0][:-2]
    page.get_by_role("link", name="Columns").click()
    expect(page.get_by_label("Description")).to_have_value("title")

    [tram] = page.request.get(f"{server.url}api/v1/photos/?q=carfax").json()["results"]
    page.goto(f"{server.url}photos/{tram['id']}/")
    page.get_by_text("Edit title, date and tags").click()
    expect(page.get_by_label("Date")).to_have_value("c. 1910")
    page.get_by_label("Title").fill("Horse tram")
    page.get_by_label("Date").fill("1900s")
    page.get_by_label("Tags, with").fill("tram; horse")
    axe(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Horse tram")
    expect(page.get_by_text("1900 to 1909")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Tram at Carfax")

    page.goto(f"{server.url}review/photos/?q=carfax")
    expect(page.locator("#count")).to_contain_text("1 photo")
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel").click()
    [sheet] = read_workbook(download.value.path().read_bytes())
    assert [row[0] for line, row in sheet.rows.items() if line > 3] == ["0042"]
