from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from search.models import CatalogueRow, Photo, Source
from tests.catalogues import CHOSEN, ROWS, write_scans, write_workbook


@pytest.fixture
def workbook(tmp_path):
    write_scans(tmp_path)
    return write_workbook(tmp_path / "prints.xlsx")


def post(client, path, workbook, **body):
    return client.post(f"/api/v1/{path}/", {"path": str(workbook), **body}, format="json")


def meanings(preview):
    return {column["name"]: column["meaning"] for column in preview["columns"] if column["meaning"]}


def test_a_preview_shows_how_the_columns_are_understood_and_imports_nothing(curator, workbook):
    preview = post(curator, "sources/preview", workbook).json()
    assert meanings(preview) == {"Scan": "file", "Date": "date", "Town": "place"}
    assert preview["columns"][0]["examples"] == ["0042", "1-2", "1E5"]
    assert [preview[name] for name in ("photos", "dated", "placed", "without_file")] == [4, 4, 0, 1]
    assert (preview["sheets"], Source.objects.count()) == (["Prints"], 0)
    refused = post(curator, "sources/preview", workbook, columns={"Scan": ""}).json()
    assert (len(refused["columns"]), "none has been chosen" in refused["refusal"]) == (7, True)
    assert post(curator, "sources/preview", workbook, columns={"Scan": "nonsense"}).status_code == 400


def test_choices_are_used_and_remembered(curator, visitor, workbook, run_jobs):
    assert post(curator, "sources", workbook, columns=CHOSEN, public=True).status_code == 202
    run_jobs()
    url, names = f"/api/v1/photos/{Photo.objects.get(name='a.jpg').pk}/", ("date", "date_edtf", "shelf_mark", "place")
    assert [curator.get(url).json()[name] for name in names] == ["c. 1910", "1910~", "0042", "Oxford"]
    assert [visitor.get(url).json()[name] for name in names] == ["c. 1910", "1910~", "", ""]
    assert post(curator, "sources/preview", workbook).json()["chosen"] == CHOSEN
    assert list(Photo.objects.by_date().values_list("date", flat=True)) == ["1905", "c. 1910", "1923-06", "1931-03-04"]

    write_workbook(workbook, [[*ROWS[0][:2], "Horse bus"], *ROWS[1:]])
    post(curator, "sources", workbook)
    run_jobs()
    assert Photo.objects.get(name="a.jpg").title == "Horse bus"
    assert CatalogueRow.objects.get(sheet=0, line=4).cells == ["0042", "scans/a.jpg", "Horse bus"]


def test_the_command_previews_too(db, workbook):
    call_command("add", str(workbook), "--preview", "--column", "Neg=shelf_mark", stdout=(out := StringIO()))
    assert "Neg = shelf_mark    0042 | 1-2 | 1E5" in out.getvalue()
    assert ("Photos found: 4." in out.getvalue(), Source.objects.count()) == (True, 0)
    with pytest.raises(CommandError, match="A column cannot be “shelf”"):
        call_command("add", str(workbook), "--column", "Neg=shelf")
    assert not Source.objects.exists()
