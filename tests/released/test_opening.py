"""What users stored with version 0.1.0 opens whole. Only commands and HTTP are used, so that modules may move."""

import json
import tarfile

import httpx
import pytest

from tests.released.stored import PASSWORD, SETTINGS, STORED, read

FACTS = json.loads((STORED / "facts.json").read_text())
FACTS["replies"]["review/landmarks/hidden/"][0]["name"] = "Heron Library"  # 0.1.0 gave only a curator's name there


def as_far_as(reply, earlier):
    """The reply without the fields that have been added since."""
    if isinstance(reply, dict) and isinstance(earlier, dict):
        return {name: as_far_as(value, earlier[name]) for name, value in reply.items() if name in earlier}
    if isinstance(reply, list) and isinstance(earlier, list) and len(reply) == len(earlier):
        return [as_far_as(*pair) for pair in zip(reply, earlier, strict=True)]
    # Processors round differently.
    return earlier if isinstance(earlier, float) and reply == pytest.approx(earlier, abs=1e-6) else reply


@pytest.fixture(params=["folder", "backup", "backup-on-postgresql"])
def opened(request, cli):
    for part in STORED.glob("*.tar.xz"):
        with tarfile.open(part) as archive:
            archive.extractall(cli.home.parent)
    backup = cli.home.with_name("backup")
    if "postgresql" in request.param:
        cli.env["DATABASE_URL"] = request.getfixturevalue("postgresql")
    if request.param != "folder":
        cli.home = cli.home.with_name("restored")
        cli.env["VISEARCH_HOME"] = str(cli.home)
        restored = cli("restore", backup)
        assert restored.returncode == 0, restored.stderr
    cli.env |= SETTINGS
    return cli


def test_everything_comes_back_and_outlasts_a_refresh(opened, town):
    def assert_same_replies(but=()):
        for path, earlier in FACTS["replies"].items():
            assert path in but or as_far_as(read(api, path, opened.home), earlier) == earlier, path

    def index_formats():
        return {json.loads(about.read_text())["format"] for about in opened.home.glob("index/*/about.json")}

    def run(*arguments):
        result = opened(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    opened.env["VISEARCH_WORKERS"] = "0"  # so that nothing is made again before it is asked for
    site = opened.serve().url.rstrip("/")
    keys = {"Authorization": f"Bearer {FACTS['token']}", "X-Album-Key": FACTS["album_key"]}
    with httpx.Client(base_url=f"{site}/api/v1/", headers=keys, timeout=600) as api, httpx.Client() as browser:
        assert_same_replies()
        assert browser.get(f"{site}/api/v1/photos/").json()["count"] == 4  # the rest are private
        assert api.get("photos/", params={"q": "heron"}).json()["count"] == 3
        assert api.get("photos/", params={"q": "mungo"}).json()["count"] >= 3  # by their landmark's name

        photo = {"photo": (town / "queries/query-3.jpg").read_bytes()}
        answer = api.post("locate/", files=photo).json()
        assert (answer["status"], answer["landmarks"][0]["name"]) == ("located", "St Mungo’s")
        assert answer["camera"]["landmark_id"] == FACTS["landmark"]

        form = {"username": "ada", "password": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.get(f"{site}/sign-in/").cookies["csrftoken"]
        browser.post(f"{site}/sign-in/", data=form)
        assert [token["name"] for token in browser.get(f"{site}/api/v1/tokens/").json()["results"]] == ["nightly"]

        assert index_formats() == {1}
        opened.env["VISEARCH_WORKERS"] = "1"
        assert "Nothing is missing or damaged" in run("check", "--deep")
        assert "Photos in the collection: 7" in run("refresh", "--rescan")  # the two removed ones stay out
        assert index_formats() == {2}
        # Sources say when they were last scanned, and a refresh has an album's photos located again.
        assert_same_replies(but=("sources/", FACTS["album"]))
        decided = [photo for photo in FACTS["replies"][FACTS["album"]]["photos"] if photo["decided"]]
        photos = read(api, FACTS["album"], opened.home)["photos"]
        assert as_far_as([photo for photo in photos if photo["decided"]], decided) == decided != []
        assert "1 entries" in run("gazetteer", "status")
        for decision in (FACTS["tagging"], FACTS["removal"]):
            assert api.post(f"review/decisions/{decision['decision']}/undo/").status_code == 201
        tags = [api.get(f"photos/{FACTS[kind]['photo']}/").json()["tags"] for kind in ("tagging", "removal")]
        assert tags == [["library", "dome", "synthetic"]] * 2
