import shutil
from pathlib import Path

import pytest
from django.apps import apps
from django.db import transaction
from django.test import override_settings
from rest_framework.test import APIClient

from search.models import Revision, Source
from tests.programs import Cli
from tests.stand_in.fixtures import services, stocked_services  # noqa: F401


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory):
    """Each test has a data folder of its own."""
    settings.VISEARCH_HOME = tmp_path_factory.mktemp("home")
    return settings.VISEARCH_HOME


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
    from search.importing import add_paths

    folder = tmp_path_factory.mktemp("imported")
    with django_db_blocker.unblock(), override_settings(VISEARCH_HOME=folder), transaction.atomic():
        add_paths([town / "reference.csv"], public=True)
        run_jobs()
        own = [
            model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in ("search", "geo")
        ]
        rows = {model: list(model._base_manager.values()) for model in own if model is not Revision}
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
        Revision.bump()
    return Source.objects.get()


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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and "shared_data" not in item.fixturenames:
        report.outcome = "failed"
    return report
