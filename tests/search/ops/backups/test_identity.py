import re

import pytest
from django.core.exceptions import ImproperlyConfigured

from search.models import Identity
from search.ops.backups.upgrading import upgrade
from tests.pictures import write_picture


@pytest.mark.parametrize("starts_on_sqlite", [True, False])
def test_folder_served_on_postgresql_is_refused_without_it(cli, postgresql, starts_on_sqlite):
    if starts_on_sqlite:
        assert cli("sources").returncode == 0
    cli.env["DATABASE_URL"] = postgresql
    assert cli("sources").returncode == 0
    del cli.env["DATABASE_URL"]
    refused = cli("refresh")
    assert (refused.returncode, "DATABASE_URL" in refused.stderr) == (1, True)
    cli.env["DATABASE_URL"] = postgresql
    assert cli("sources").returncode == 0


def test_database_is_refused_another_folder_until_the_user_says_that_it_is_right(db, settings, tmp_path):
    upgrade()
    settings.VISEARCH_HOME = tmp_path
    with pytest.raises(ImproperlyConfigured, match="do not belong together") as refusal:
        upgrade()
    assert not list(tmp_path.iterdir())
    (tmp_path / "identity").write_text(re.search(r"put the line (\S+)", str(refusal.value))[1])
    upgrade()
    assert (tmp_path / "format").exists()


@pytest.mark.parametrize("photo", ["sources/1/1/a.jpg", "albums/a/uploads/a.jpg"])
def test_empty_database_is_refused_a_folder_that_holds_photos(db, home, photo):
    write_picture(home / photo, 1)
    with pytest.raises(ImproperlyConfigured, match="database is empty"):
        upgrade()
    assert not Identity.objects.exists()


def test_database_from_before_identities_is_tied_only_to_the_folder_that_has_its_index(collection, home):
    (home / "format").write_text("1")
    (home / "index").rename(home / "own")
    (other := home / "index" / ("0" * 32)).mkdir(parents=True)
    (other / "about.json").touch()
    with pytest.raises(ImproperlyConfigured, match="index of another database"):
        upgrade()
    (home / "index").rename(home / "other")
    (home / "own").rename(home / "index")
    upgrade()
    assert (home / "identity").read_text().strip() == Identity.objects.get().name
