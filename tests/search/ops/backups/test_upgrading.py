import os

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from search.models import Source
from search.ops.backups.making import Contents, timed_name
from search.ops.backups.tables import DATA_FORMAT, applied_migrations
from search.ops.backups.upgrading import delete_old_backups, upgrade


@pytest.mark.django_db(transaction=True)
def test_older_database_is_backed_up_before_it_is_migrated_and_that_backup_restores(home, cli):
    Source.objects.create(name="Kept")
    current = applied_migrations()
    call_command("migrate", "sessions", "zero", verbosity=0)
    upgrade()
    assert applied_migrations() == current
    [backup] = (home / "backups").iterdir()
    assert "sessions.session" not in Contents.read(backup).tables

    assert (restored := cli("restore", backup)).returncode == 0, restored.stderr
    assert cli.sql("SELECT name, (SELECT count(*) FROM django_session) FROM search_source") == [("Kept", 0)]


def test_newer_files_are_refused(db, home):
    upgrade()
    assert int((home / "format").read_text()) == DATA_FORMAT
    (home / "format").write_text(str(DATA_FORMAT + 1))
    with pytest.raises(ImproperlyConfigured, match="newer version"):
        upgrade()


def test_newer_database_is_refused(db):
    MigrationRecorder(connection).record_applied("search", "from_the_future")
    with pytest.raises(ImproperlyConfigured, match="newer version"):
        upgrade()


def test_restore_that_was_cut_short_is_not_taken_for_a_new_site(db, home):
    (home / "restoring").touch()
    MigrationRecorder(connection).flush()
    with pytest.raises(ImproperlyConfigured, match="cut short"):
        upgrade()


def test_only_the_backups_that_an_upgrade_made_expire(home):
    made = f"before-upgrading-{timed_name()}"
    for name in (made, f"{made}.a1_b.unfinished", f"{made} (keep)", "mine"):
        (home / "backups" / name).mkdir(parents=True)
        os.utime(home / "backups" / name, (0, 0))
    delete_old_backups()
    assert sorted(os.listdir(home / "backups")) == [f"{made} (keep)", "mine"]
