import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_heading(page):
    def is_sound(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in re.findall(r"]\((?!https://)([^)]+)\)", prose(page)) if not is_sound(link)] == []


def test_the_code_that_the_pages_name_exists():
    text = "".join(map(prose, PAGES))
    paths = re.findall(r"`((?:benchmarks|frontend|geo|search|tests|visearch_site)/[\w/.]*)`", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_screenshot_is_shown_and_small():
    text = "".join(map(prose, PAGES))
    sizes = {path.name: path.stat().st_size for path in (ROOT / "docs" / "screenshots").iterdir()}
    assert set(sizes) == set(re.findall(r"screenshots/([\w.-]+)\)", text))
    assert max(sizes.values()) < 150_000


def test_the_settings_page_lists_the_variables_that_are_read():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "visearch_site").glob("*.py"))
    listed = re.findall(r"`(VISEARCH_[A-Z_]+)", prose(ROOT / "docs" / "settings.md"))
    assert set(listed) == set(re.findall(r'"(VISEARCH_[A-Z_]+)"', source))


def test_nothing_asks_pypi_for_visearch_which_is_another_project_there():
    files = [*PAGES, *(ROOT / name for name in ("pyproject.toml", "Makefile", "Dockerfile", "requirements.txt"))]
    files += [path for top in ("benchmarks", "frontend", "geo", "search") for path in (ROOT / top).rglob("*.py")]
    by_name = re.compile(r"""visearch\[|(pipx?|uv tool) install( -\S+)* ['"]?visearch|uvx visearch""")
    assert [path.name for path in files if by_name.search(path.read_text(encoding="utf-8"))] == []


def test_every_library_has_its_licence_listed():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    listed = re.findall(r"[\w-]+", prose(ROOT / "docs" / "licences.md"))
    assert {re.match(r"[\w-]+", one)[0] for one in needed} - set(listed) == set()
