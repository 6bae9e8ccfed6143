import csv
import html
from pathlib import Path

import pytest

from tests.stand_in.server import StandIn

LANDMARKS = Path(__file__).resolve().parents[3] / "shared" / "data" / "landmarks"
LICENCE_URL = "https://creativecommons.org/licenses/by-sa/4.0"


@pytest.fixture
def services(settings, monkeypatch):
    """Empty stand-ins, which this process and its subprocesses use. A breach of their rules fails the test."""
    with StandIn() as stand_in:
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
            setattr(settings, name, [value] if name.endswith("MEDIA") else value)
        yield stand_in
    assert stand_in.breaches == []


@pytest.fixture
def stocked_services(services, request):
    """With real landmarks if the measuring data is there, or else the sample town.

    `services.wikipedia.pages[0]` is a place to search for, with photos around it.
    """
    stock(services, LANDMARKS if LANDMARKS.is_dir() else request.getfixturevalue("town"))
    return services


def stock(services, folder):
    """A file for each of a set's references that has a position, and an article for each of its landmarks."""
    for number, row in enumerate(_placed_rows(folder / "reference.csv")):
        facts = {
            "ObjectName": html.escape(row["title"]),
            "Artist": f'<a href="//commons.wikimedia.org/wiki/User:Someone">{html.escape(row["author"])}</a>',
            "LicenseShortName": row["licence"],
            "LicenseUrl": LICENCE_URL,
            "Categories": "|".join([*row.get("tags", "").split("; "), "Self-published work"]),
        }
        title = f"File:{row['title']} {number}.jpg"
        services.commons.add(title, *_position(row), photo=folder / row["file"], extmetadata=facts)
    landmarks = {row["landmark"]: row for row in _placed_rows(folder / "queries.csv") if row["covered"] == "1"}
    for name, row in landmarks.items():
        services.wikipedia.add(name, *_position(row), type="landmark", extract=f"{name} is a landmark.")


def _placed_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if row["latitude"]]


def _position(row):
    return float(row["latitude"]), float(row["longitude"])
