import json

import pytest

from geo.evaluation.sets import Articles, read_set
from search.common.errors import UnreadableInput

TRUTH = {"file": "q.jpg", "box": [1, 2, 30, 40], "easy": ["a.jpg"], "hard": [], "junk": ["absent.jpg"]}
QUERIES = "file,latitude,longitude,covered,landmark\nqueries/q.jpg,51.5,0,1,Mill\n"


@pytest.fixture
def folder(tmp_path):
    for path in (tmp_path / "reference/a.jpg", tmp_path / "queries/q.jpg"):
        path.parent.mkdir()
        path.touch()
    (tmp_path / "reference.csv").write_text("file,latitude,longitude\nreference/a.jpg,51.5,0\n")
    (tmp_path / "queries.csv").write_text(QUERIES)
    return tmp_path


def test_a_truth_file_makes_a_retrieval_set(folder):
    (folder / "truth.json").write_text(json.dumps([TRUTH]))
    photo_set = read_set(folder)
    assert photo_set.is_retrieval
    assert photo_set.queries[0].box == (1, 2, 30, 40)
    assert photo_set.queries[0].easy == set(photo_set.references) == {folder / "reference/a.jpg"}


def test_tables_saved_by_a_spreadsheet_read_like_clean_ones(folder):
    clean = read_set(folder)
    saved = "Queries\r\nFile;Lat;Lng;Covered;Landmark\r\n\r\nqueries/q.jpg;51,5;0;TRUE;Mill\r\n"
    (folder / "queries.csv").write_text(saved, encoding="utf-8-sig")
    assert read_set(folder) == clean
    (folder / "articles.csv").write_text("Landmark;Articles;In world table\nMill;Mill|Old\xa0Mill;0.0\n", "utf-8")
    assert read_set(folder).articles == {"Mill": Articles(["Mill", "Old Mill"], False)}


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("truth.json", "[", "not a list of queries"),
        ("truth.json", "[1]", "not a list of queries"),
        ("truth.json", "[]", "lists no queries"),
        ("truth.json", json.dumps([{"file": "q.jpg"}]), "has no 'easy'"),
        ("truth.json", json.dumps([TRUTH | {"hard": ["gone.jpg"]}]), "gone.jpg, which does not exist"),
        ("queries.csv", QUERIES.replace(",1,", ",perhaps,"), "line 2: the column “covered”"),
        ("queries.csv", QUERIES.replace("51.5,0", ","), "needs its true position"),
        ("queries.csv", QUERIES.replace("q.jpg", "gone.jpg"), "line 2"),
        ("articles.csv", "landmark,articles,in_world_table\nKeep,Keep,1\n", "no row for the landmark “Mill”"),
    ],
)
def test_a_flawed_set_is_refused_with_its_cause(folder, file, text, cause):
    (folder / file).write_text(text)
    with pytest.raises(UnreadableInput, match=cause):
        read_set(folder)


def test_a_folder_of_photos_is_not_a_set(folder):
    with pytest.raises(UnreadableInput, match=r"truth\.json or a queries\.csv"):
        read_set(folder / "reference")
