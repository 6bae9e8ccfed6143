import re

import pytest
from django.core.management import call_command, get_commands, load_command_class


def imported_by(result):
    return set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))


def test_help_lists_the_commands_without_django_or_a_data_folder(cli):
    cli.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = cli("--help")
    listed = dict(re.findall(r"^  (\w+) +(.*)", result.stdout, re.MULTILINE))
    own = {name: app for name, app in get_commands().items() if app in ("search", "geo", "frontend")}
    helps = {name: load_command_class(app, name).help for name, app in own.items()}
    assert listed == {name: text.partition(". ")[0].rstrip(".") for name, text in helps.items()}
    assert listed["locate"] == "Say where photos were taken"
    assert imported_by(result) & {"visearch_site", "django"} == {"visearch_site"}
    assert not cli.home.exists()


@pytest.mark.parametrize("command", ["add", "evaluate", "export", "find", "locate"])
def test_starting_django_and_a_command_loads_no_heavy_library(cli, command):
    cli.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = imported_by(cli(command, "--help"))
    assert "django" in imported
    assert not imported & {"cv2", "faiss", "geopandas", "matplotlib", "numba", "onnxruntime", "pandas", "scipy"}
    assert not cli.home.exists()


def test_new_home_is_private_and_keeps_its_secret_key(cli):
    assert cli("sources").returncode == 0
    key = cli.home / "secret-key"
    assert (cli.home.stat().st_mode & 0o777, key.stat().st_mode & 0o777) == (0o700, 0o600)
    shown = cli("shell", "-v0", "-c", "from django.conf import settings as s; print(s.SECRET_KEY, s.DEBUG)")
    assert shown.stdout.split() == [key.read_text(), "False"]


@pytest.mark.parametrize("command", [["refresh"], ["restore", "backup"]], ids=lambda command: command[0])
def test_folder_that_holds_other_things_is_refused_untouched(cli, command):
    (photo := cli.home / "sources" / "2019" / "a.jpg").parent.mkdir(parents=True)
    photo.write_text("mine")
    cli.home.chmod(0o755)
    result = cli(*command)
    assert (result.returncode, "not a visearch data folder" in result.stderr) == (1, True)
    assert (list(cli.home.iterdir()), photo.read_text()) == ([cli.home / "sources"], "mine")
    assert cli.home.stat().st_mode & 0o777 == 0o755


def test_new_disk_keeps_its_permissions_and_gets_private_files(cli):
    (cli.home / "lost+found").mkdir(parents=True)
    cli.home.chmod(0o755)
    assert cli("sources").returncode == 0
    assert [path.stat().st_mode & 0o077 for path in (cli.home, cli.home / "visearch.sqlite3")] == [0o055, 0]


def test_mistyped_command_gets_a_suggestion_and_makes_no_data_folder(cli):
    result = cli("refersh")
    assert (result.returncode, "Did you mean refresh" in result.stderr, cli.home.exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("VISEARCH_WORKERS", "many", "whole number"),
        ("VISEARCH_OFFLINE", "maybe", "must be one of"),
        ("VISEARCH_HOME", f"{__file__}/home", "cannot hold"),
        ("DATABASE_URL", "oddsql://x", "DATABASE_URL"),
    ],
)
def test_bad_setting_is_named_without_a_traceback(cli, name, value, cause):
    cli.env[name] = value
    result = cli("sources")
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (1, True, False)


def test_models_match_their_migrations(db):
    call_command("makemigrations", "--check", "--dry-run")
