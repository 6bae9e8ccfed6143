"""The Python interface starts Django by itself, so each test is a program of its own."""

import subprocess
import sys
from pathlib import Path

from tests.pictures import picture

ROOT = Path(__file__).resolve().parents[1]

GUEST = """
import asyncio, logging, os, time
import pytest, visearch

logging.basicConfig(level="INFO")
os.umask(0o022)
handlers, zone = logging.root.handlers[:], time.localtime().tm_gmtoff
with pytest.raises(visearch.UnreadableInput, match="not a visearch data folder"):
    visearch.open(".")

async def cell():  # as in a notebook
    collection = visearch.open("data")
    assert collection.geodataframe().empty
    added = collection.add("prints.csv")
    assert len(added.problems) == 1 and "lost.jpg" in added.problems[0]
    return collection

collection = asyncio.run(cell())
assert (logging.root.handlers, logging.root.level, time.localtime().tm_gmtoff) == (handlers, logging.INFO, zone)
assert (os.umask(0o022), os.stat("data/visearch.sqlite3").st_mode & 0o077) == (0o022, 0)
assert visearch.open("data") == collection
with pytest.raises(RuntimeError, match="already using"):
    visearch.open("other")

(row,) = collection.geodataframe("gift", year_from=1905, bbox=(-2, 51, -1, 52), order="oldest").to_dict("records")
assert (row["date"], row["box"], row["extra_by_looks"], row["geometry"].x) == ("c. 1910", "007", "gift", -1.25)
assert row["file"] == os.path.abspath("a.jpg")
for call, cause in [
    (lambda: collection.add("nowhere"), "nowhere"),
    (lambda: visearch.draw_sample("."), "not empty"),
    (lambda: collection.add(""), "empty"),
    (lambda: collection.locate("prints.csv"), "prints.csv"),
    (lambda: collection.locate("a.jpg", near=(91, 0, 10)), "latitude"),
    (lambda: collection.locate_all(), "nothing to locate"),
    (lambda: collection.find(bbox=(1, 2)), "west,south"),
    (lambda: collection.find(order="newest"), "oldest or latest"),
    (lambda: collection.find(top=0), "at least 1"),
]:
    with pytest.raises(visearch.UnreadableInput, match=cause):
        call()
with pytest.raises(TypeError, match="no filter 'year'"):
    collection.find(year=1910)
"""


def run(cli, folder, *arguments):
    environment = cli.env | {"PYTHONPATH": str(ROOT), "TZ": "XXX-9", "VISEARCH_WORKERS": "1"}
    del environment["DJANGO_SETTINGS_MODULE"]
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_documented_examples_run(cli, tmp_path):
    run(cli, tmp_path, "-m", "doctest", ROOT / "docs" / "python.md")
    assert (tmp_path / "heron.gpkg").exists()
    assert not cli.home.exists()


def test_it_leaves_its_host_program_as_it_was_and_names_the_cause_of_bad_input(cli, tmp_path):
    (tmp_path / "a.jpg").write_bytes(picture(1))
    rows = "file,latitude,longitude,date,box,by_looks\na.jpg,51.75,-1.25,c. 1910,007,gift\nlost.jpg,,,,,\n"
    (tmp_path / "prints.csv").write_text(rows)
    run(cli, tmp_path, "-c", GUEST)
