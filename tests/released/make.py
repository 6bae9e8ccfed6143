"""Makes the stored data beside this file, by using a released version as a curator and a visitor would.

    git worktree add ../released 3220d19
    python -m tests.released.make ../released

The data stands for what users have on their disks, so it is never made again with a later version.
"""

import csv
import json
import os
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from io import BytesIO
from pathlib import Path

import httpx
from PIL import Image

from search.sample.town import render_town
from tests.programs import Cli, wait_for
from tests.released.stored import CENTURY_DAYS, PASSWORD, SETTINGS, STORED, read
from tests.trips import WALK, timed

LIBRARY = [f"heron-library-{view}.jpg" for view in (1, 2, 3, 4, 6)]
ABBEY = [f"twinspire-abbey-{view}.jpg" for view in (2, 3, 4, 5)]
ARCHIVES = {"visearch": "database", **{name: name for name in ("albums", "index", "previews", "tables")}, "": "rest"}
GAZETTEER = "title\tlatitude\tlongitude\ttype\nHeron Library\t54.7428\t-2.392\tlandmark\n"


def main(released, work):
    class Released(Cli):
        @staticmethod
        def _command(arguments):
            return [sys.executable, str(released / "manage.py"), *map(str, arguments)]

    def run(*arguments):
        result = cli(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    os.chdir(work)  # or the web server would import the code in the current folder
    cli = Released(work)
    cli.env |= {"PYTHONPATH": str(released), "VISEARCH_WORKERS": "1", **SETTINGS}
    render_town(town := work / "town")
    (work / "places.tsv").write_text(GAZETTEER)
    run("gazetteer", "load", work / "places.tsv")
    run("shell", "-c", f"User.objects.create_user('ada', password={PASSWORD!r})")
    token = run("token", "--name", "nightly")
    try:
        address = f"{cli.serve().url.rstrip('/')}/api/v1/"
        with httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=600) as api:
            facts = {"token": token, **use(api, town, cli.home)}
    finally:
        cli.stop_all()
    with closing(sqlite3.connect(cli.home / "visearch.sqlite3")) as database:
        # The bin is emptied after 30 days, and has no setting for that.
        database.execute(f"UPDATE search_binnedphoto SET binned_at = datetime(binned_at, '+{CENTURY_DAYS} days')")
        database.commit()
    run("backup", work / "backup")
    pack(work)
    (STORED / "facts.json").write_text(json.dumps(facts, ensure_ascii=False, separators=(",", ":")) + "\n")


def use(api, town, home):
    """Gives the replies that a later version must give too, and what a test needs to ask for them."""

    def post(path, **options):
        reply = api.post(path, **options)
        assert reply.is_success, reply.text
        wait_for(lambda: not api.get("jobs/?active=true").json()["count"])
        return reply.json()

    def decide(path, **fields):
        return post(f"review/{path}/", json={"seen": api.get("review/photos/").json()["seen"], **fields})["id"]

    def landmark_of(photo):
        return next(row["id"] for row in api.get("landmarks/?bbox=-3,54,-2,55").json() if photo in members(row["id"]))

    def members(landmark):
        return api.get(f"review/landmarks/{landmark}/").json()["photo_ids"]

    rows = {Path(row["file"]).name: row for row in csv.DictReader((town / "reference.csv").read_text().splitlines())}
    # The curator's own folder lies inside the data folder, so that no path of this machine is stored.
    (mine := home / "my photos").mkdir()
    for name in LIBRARY:
        (mine / name).write_bytes(smaller(town / "reference" / name))
    with (mine / "list.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, rows[LIBRARY[0]])
        table.writeheader()
        table.writerows(rows[name] | {"file": name} for name in LIBRARY)
    post("sources/", json={"path": str(mine / "list.csv")})
    files = [("files", (name, smaller(town / "reference" / name))) for name in ABBEY]
    post("sources/upload/", files=files, data={"name": "Abbaye d’été", "public": "true"})

    photos = {photo["name"]: photo["id"] for photo in api.get("photos/").json()["results"]}
    library, abbey = ([photos[name] for name in names] for names in (LIBRARY, ABBEY))
    for name in ABBEY:
        decide("photos/move", photo_ids=[photos[name]], position=rows[name])
    assert api.delete(f"photos/{library[4]}/").is_success
    decide("photos/move", photo_ids=library[:1], position=None)
    tagging = decide("photos/tag", photo_ids=library[1:2], add=["Příbram"], remove=["dome"])
    removal = decide("photos/remove", photo_ids=library[3:4])
    landmark = landmark_of(abbey[0])
    decide(f"landmarks/{landmark}/rename", name="St Mungo’s", wikipedia="https://en.wikipedia.org/wiki/Abbey")
    decide(f"landmarks/{landmark}/cover", photo_id=abbey[3])
    decide(f"landmarks/{landmark_of(library[1])}/hide", hidden=True)
    post(f"landmarks/{landmark}/3d/")
    assert api.get(f"landmarks/{landmark}/3d/").json()["model"]["placement"]

    made = post("albums/", json={"title": "Summer"})
    album, api.headers["X-Album-Key"] = f"albums/{made['id']}/", made["key"]
    trip = [("files", (f"{n}.jpg", timed(smaller(town / f"queries/query-{n}.jpg"), 60 * n))) for n in (3, 8)]
    post(f"{album}photos/", files=trip)
    post(f"{album}track/", files={"track": ("walk.gpx", WALK)})
    last = api.get(album).json()["photos"][-1]["id"]
    post(f"{album}photos/{last}/", json={"decision": "place", "latitude": 54.73, "longitude": -2.41})
    post(f"{album}share/")
    offer = {"photo": ("gift.jpg", smaller(town / "queries/query-2.jpg"))}
    offered = post("contributions/", files=offer, data={"consent": "true", "author": "Grace"})["id"]
    post("jobs/refresh/")

    paths = ["sources/", "photos/", "review/decisions/", "review/landmarks/hidden/", album]
    paths += [f"review/landmarks/{landmark}/", f"landmarks/{landmark}/3d/", f"landmarks/{landmark}/3d/ply/"]
    paths += [f"photos/{pk}/{kind}/" for pk in library[:3] + abbey for kind in ("original", "preview")]
    paths += [f"{album}photos/{last}/preview/", f"contributions/{offered}/preview/"]
    return {
        "album_key": made["key"],
        "album": album,
        "landmark": landmark,
        "tagging": {"decision": tagging, "photo": library[1]},
        "removal": {"decision": removal, "photo": library[3]},
        "replies": {path: read(api, path, home) for path in paths},
    }


def smaller(path):
    Image.open(path).save(saved := BytesIO(), "JPEG", quality=50, optimize=True)
    return saved.getvalue()


def pack(work):
    """Each archive holds a part of the data folder and its copy in the backup, which then takes no room."""
    parts = {}
    for path in sorted(path for root in ("home", "backup") for path in (work / root).rglob("*") if path.is_file()):
        name = str(path.relative_to(work)).removeprefix("home/").removeprefix("backup/").removeprefix("files/")
        parts.setdefault(next(part for start, part in ARCHIVES.items() if name.startswith(start)), []).append(path)
    for part, paths in parts.items():
        with tarfile.open(STORED / f"{part}.tar.xz", "w:xz") as archive:
            for path in paths:
                archive.add(path, path.relative_to(work))


if __name__ == "__main__":
    STORED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
