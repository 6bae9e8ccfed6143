import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from search.backups.contents import Contents
from search.backups.upgrading import upgrade
from search.backups.versions import DATA_FORMAT, applied_migrations
from search.models import Source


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


@pytest.mark.parametrize(("file", "cause"), [("sources/1/a.jpg", "database is empty"), ("restoring", "cut short")])
def test_empty_database_is_refused_the_files_of_another(db, home, file, cause):
    upgrade()
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).touch()
    MigrationRecorder(connection).flush()
    with pytest.raises(ImproperlyConfigured, match=cause):
        upgrade()
