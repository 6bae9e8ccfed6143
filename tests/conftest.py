import shutil
from pathlib import Path

import dj_database_url
import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.test import override_settings
from rest_framework.test import APIClient

from search.models import Bookmark, ChangeRecord, Revision, Source
from search.models.revision import forget_changes
from tests.programs import Cli
from tests.servers import postgresql, postgresql_server, redis_socket  # noqa: F401
from tests.stand_in.fixtures import services, stocked_services  # noqa: F401
from tests.worlds import small_world  # noqa: F401


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory):
    """Each test has a data folder of its own."""
    settings.VISEARCH_HOME = tmp_path_factory.mktemp("home")
    return settings.VISEARCH_HOME


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if request.config.getoption("--postgresql"):
        server = request.getfixturevalue("postgresql_server")
        database = connections.settings["default"]
        database |= dj_database_url.parse(server.url("postgres")) | {"TEST": database["TEST"]}
        database["TEST"]["NAME"] = "tests"
        del connections["default"]


@pytest.fixture(scope="session")
def django_db_keepdb(request):
    """PostgreSQL's goes with its server, and cannot be dropped while finished threads are still connected."""
    return request.config.getoption("--postgresql")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the measuring data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    from search.sample.town import render_town

    folder = tmp_path_factory.mktemp("town")
    render_town(folder)
    return folder


@pytest.fixture(scope="session")
def run_jobs():
    """Call it to do all waiting background work in this process, as a worker would."""
    from search.jobs.running import work

    return work


@pytest.fixture(scope="session")
def imported_town(town, run_jobs, django_db_setup, django_db_blocker, tmp_path_factory):
    """The data folder and the rows that importing the town leaves."""
    from search.collection import add_paths

    folder = tmp_path_factory.mktemp("imported")
    with django_db_blocker.unblock(), override_settings(VISEARCH_HOME=folder), transaction.atomic():
        add_paths([town / "reference.csv"], public=True)
        run_jobs()
        own = [
            model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in ("search", "geo")
        ]
        kept = [model for model in own if model not in (Revision, ChangeRecord, Bookmark)]
        rows = {model: list(model._base_manager.values()) for model in kept}
        transaction.set_rollback(True)
    return folder, rows


@pytest.fixture
def collection(imported_town, home, db):
    """The town's references, public and searchable. Gives their source."""
    folder, rows = imported_town
    shutil.copytree(folder, home, dirs_exist_ok=True)
    with transaction.atomic():
        for model, values in rows.items():
            model._base_manager.bulk_create(model(**row) for row in values)
        forget_changes()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(rows)):
            connection.cursor().execute(statement)
    return Source.objects.get()


@pytest.fixture(scope="session")
def built_world_model():
    from search.engine.meanings import fetch_world_model

    if not (state := fetch_world_model()).ready:
        pytest.skip(state.message)


@pytest.fixture
def world_model(built_world_model, db):
    """The real model. It is built once, and then stays in the machine's cache."""


@pytest.fixture
def curator_user(django_user_model):
    return django_user_model.objects.create_user("curator", password="a long pass phrase")


@pytest.fixture
def curator(curator_user):
    client = APIClient()
    client.force_login(curator_user)
    return client


@pytest.fixture
def visitor(db):
    return APIClient()


@pytest.fixture
def cli(tmp_path_factory):
    """The real program in a new data folder: `cli("add", folder)`, `cli.start(...)`, `cli.serve()`."""
    program = Cli(tmp_path_factory.mktemp("program"))
    yield program
    program.stop_all()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail tests that skip for want of a program or the model")
    parser.addoption("--postgresql", action="store_true", help="run the database's tests on a PostgreSQL of their own")


def pytest_collection_modifyitems(config, items):
    """Tests that need no database, or that drive a browser or a program of their own, would only run again."""
    if config.getoption("--postgresql"):
        wanted = [item for item in items if _uses_the_database_directly(item)]
        config.hook.pytest_deselected(items=[item for item in items if item not in wanted])
        items[:] = wanted


def _uses_the_database_directly(item):
    fixtures = set(item.fixturenames)
    uses = item.get_closest_marker("django_db") or fixtures & {"db", "transactional_db"}
    return uses and not fixtures & {"cli", "live_server"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and "shared_data" not in item.fixturenames:
        report.outcome = "failed"
    return report
