"""Retakes the manual's screenshots, from a new site that holds only the sample town. It needs the dev extra."""

import secrets
import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.old_prints import SEPIA, aged
from tests.programs import Cli

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "screenshots"
PATIENCE_MS = 180_000


def shoot(page: Page, name: str, height: int, width: int = 1200) -> None:
    page.set_viewport_size({"width": width, "height": height})
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    page.wait_for_timeout(2500)  # maps and pictures fade in
    Image.open(BytesIO(page.screenshot())).save(FOLDER / f"{name}.webp", quality=82, method=6)


def press(page: Page, name: str, role: str = "button") -> None:
    page.get_by_role(role, name=name).first.click()


def as_visitor(page: Page, site: str, town: Path) -> None:
    page.goto(site)
    press(page, "Locate sample photo 1")
    expect(page.locator("#status")).to_have_text("Located")
    result = page.url
    shoot(page, "result", 1120, 1280)
    press(page, "Details", "link")
    shoot(page, "details", 840)
    page.goto(result)
    press(page, "All photos and views", "link")
    shoot(page, "landmark", 820)

    page.goto(f"{site}albums/")
    page.locator("#picker").set_input_files(sorted((town / "queries").glob("*.jpg")))
    expect(page.locator("#accept-all")).to_contain_text("confident")
    expect(page.locator("#working")).to_be_hidden()
    shoot(page, "album", 900)

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{site}guide/")
    page.get_by_label("Take a photo").set_input_files(town / "queries/query-2.jpg")
    expect(page.locator("#labels a")).to_be_visible()
    shoot(page, "guide", 700, 375)


def as_curator(page: Page, site: str, setup_url: str) -> None:
    page.goto(setup_url)
    page.get_by_label("Username").fill("curator")
    password = secrets.token_urlsafe()
    for field in page.locator("[type=password]").all():
        field.fill(password)
    press(page, "Create account")
    page.wait_for_url("**/collection/")
    page.reload()  # drops the welcome message
    shoot(page, "collection", 800)
    page.goto(f"{site}review/")
    shoot(page, "review", 920)
    press(page, "Compare", "link")
    for place, name in (("First", "amber-town-hall-1.jpg"), ("Second", "amber-town-hall-3.jpg")):
        page.get_by_role("group", name=f"{place} photo").get_by_role("button", name="Find").click()
        page.get_by_label("File name or title").fill(name)
        expect(page.locator("#finder li")).to_have_count(1)
        press(page, name)
    expect(page.get_by_role("heading", name="They match")).to_be_visible()
    shoot(page, "compare", 1060)


def then_and_now(page: Page, site: str, cli: Cli, town: Path) -> None:
    scan = cli.home.with_name("library.jpg")
    Image.fromarray(aged(np.asarray(Image.open(town / "queries/query-2.jpg")), SEPIA, np.random.default_rng(2))).save(
        scan
    )
    rows = "file,title,date,latitude,longitude", "library.jpg,The library,1920s,54.74267,-2.39246"
    (listing := scan.with_suffix(".csv")).write_text("\n".join(rows))
    cli("add", "--public", listing).check_returncode()
    (found,) = page.request.get(f"{site}api/v1/photos/?q=1920s").json()["results"]
    page.goto(f"{site}photos/{found['id']}/then-and-now/")
    shoot(page, "then-and-now", 900)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    expect.set_options(timeout=PATIENCE_MS)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        cli = Cli(Path(scratch))
        cli.env |= {"VISEARCH_OFFLINE": "1", "VISEARCH_WORKERS": "1", "DATABASE_URL": "", "REDIS_URL": ""}
        cli("add", "--sample").check_returncode()
        try:
            server = cli.serve()
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.set_viewport_size({"width": 1280, "height": 1120})
            as_visitor(page, server.url, cli.home / "sources" / "1")
            page.set_viewport_size({"width": 1200, "height": 800})
            as_curator(page, server.url, server.setup_url)
            then_and_now(page, server.url, cli, cli.home / "sources" / "1")
        finally:
            cli.stop_all()


if __name__ == "__main__":
    main()
