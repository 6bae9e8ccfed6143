import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from search.collection import source_folder
from search.collection.uploads import import_abandoned_uploads
from search.models import Photo, Source
from search.web.policies import MAX_REQUEST_BYTES
from tests.pictures import picture, write_picture

SOURCES = "/api/v1/sources/"


def upload(client, files, **fields):
    files = [SimpleUploadedFile(name, data, "image/jpeg") for name, data in files]
    return client.post(f"{SOURCES}upload/", {"files": files, **fields})


def test_folder_is_added_followed_published_and_deleted(curator, visitor, run_jobs, tmp_path):
    original = write_picture(tmp_path / "a.jpg", 1, gps=(1, 2))
    (tmp_path / "b.jpg").touch()
    job = curator.post(SOURCES, {"path": str(tmp_path)}, format="json").json()
    assert curator.get("/api/v1/jobs/", {"active": "true"}).json()["count"] == 1
    run_jobs()
    assert curator.get(f"/api/v1/jobs/{job['id']}/").json()["summary"] == "1 added, 1 failed"
    failures = curator.get(f"/api/v1/jobs/{job['id']}/notes/", {"level": "failed"}).json()["results"]
    assert failures == [{"level": "failed", "file": "b.jpg", "cause": "The file is empty."}]

    url = f"{SOURCES}{job['source']}/"
    assert curator.patch(url, {"public": True}, format="json").json()["public"]
    assert curator.patch(url, {"name": "Holiday"}).status_code == 200
    assert visitor.get(url).json().items() >= {"name": "Holiday", "photo_count": 1}.items()
    assert curator.delete(url).status_code == 204
    assert (Photo.objects.count(), original.exists()) == (0, True)


@pytest.mark.parametrize(("path", "cause"), [("/no/such", "No such file"), ("photos", "whole path"), ("/a\0", "Null")])
def test_bad_path_is_refused_with_its_cause(curator, path, cause):
    response = curator.post(SOURCES, {"path": path}, format="json")
    assert (response.status_code, cause in response.text) == (400, True)


def test_500_files_arrive_in_batches_as_one_private_job(curator, run_jobs):
    pictures = [picture(seed) for seed in range(3)]
    files = [(f"{number}.jpg", pictures[number % 3]) for number in range(500)]
    source = upload(curator, files[:100], finish=False).json()["source"]
    for start in range(100, 500, 100):
        reply = upload(curator, files[start : start + 100], source=source, finish=start == 400).json()
    run_jobs()
    job = curator.get(f"/api/v1/jobs/{reply['job']['id']}/").json()
    assert job["counts"] == {"added": 3, "no_position": 3, "duplicate": 497}
    assert not Photo.objects.filter(public=True).exists()


def test_uploads_with_awkward_names_are_all_kept_inside_their_folder(curator, run_jobs):
    names = ["image.jpg", "image.jpg", "../../up.jpg", "blob", "é" * 200 + ".jpg"]
    upload(curator, [(name, picture(seed)) for seed, name in enumerate(names)])
    run_jobs()
    source = Source.objects.get()
    expected = ["blob.jpg", "image.jpg", "image.jpg", "up.jpg", "é" * 100 + ".jpg"]
    assert sorted(Photo.objects.values_list("name", flat=True)) == expected
    assert all(file.path.is_relative_to(source_folder(source)) for file in source.files.all())


def test_uploads_of_one_day_are_told_apart_unless_they_are_named(curator):
    for name in ("", "", " Harbour\nwalk ", ""):
        upload(curator, [("a.jpg", picture(1))], name=name, finish=False)
    first, *later = Source.objects.order_by("pk").values_list("name", flat=True)
    assert later == [f"{first} (2)", "Harbour walk", f"{first} (3)"]


def test_deleting_an_uploaded_photo_deletes_the_stored_copy(curator, run_jobs):
    upload(curator, [("a.jpg", picture(1))])
    run_jobs()
    curator.delete(f"/api/v1/photos/{Photo.objects.get().pk}/")
    assert not list(source_folder(Source.objects.get()).rglob("*.jpg"))


def test_upload_whose_last_batch_never_comes_is_imported_later(curator, run_jobs):
    upload(curator, [("a.jpg", picture(1))], finish=False)
    import_abandoned_uploads()
    run_jobs()
    assert not Photo.objects.exists()
    os.utime(source_folder(Source.objects.get()), (0, 0))
    import_abandoned_uploads()
    run_jobs()
    assert Photo.objects.count() == 1


def test_upload_cannot_write_into_a_folder_source(add, curator, tmp_path):
    assert upload(curator, [("a.jpg", picture(1))], source=add(tmp_path).source_id).status_code == 400


def test_too_many_files_in_one_batch_are_refused_with_the_limit(curator):
    response = upload(curator, [("a.jpg", b"x")] * 101)
    assert (response.status_code, "at most 100 files" in response.text) == (400, True)


def test_oversize_request_is_refused_from_its_header(curator):
    response = curator.post(f"{SOURCES}upload/", CONTENT_LENGTH=str(MAX_REQUEST_BYTES + 1))
    assert (response.status_code, "300 MB" in response.json()["detail"]) == (413, True)


def test_a_guessed_encoding_is_shown_and_another_is_remembered(curator, run_jobs, tmp_path):
    def scan(url, **given):
        job = curator.post(url, given, format="json").json()
        run_jobs()
        notes = curator.get(f"/api/v1/jobs/{job['id']}/notes/").json()["results"]
        return Photo.objects.get().title, [note["level"] for note in notes]

    title = "Karlův most, Příbram, Łódź"
    write_picture(tmp_path / "a.jpg", 1)
    (table := tmp_path / "list.csv").write_text(f'file,title\na.jpg,"{title}"\n', encoding="cp1250")
    assert scan(SOURCES, path=str(table)) == (title, ["guess"])
    assert f"Windows-1250. That gives “{title}”" in curator.get("/collection/").text
    rescan = f"{SOURCES}{Source.objects.get().pk}/rescan/"
    assert curator.post(rescan, {"encoding": "klingon"}).status_code == 400
    assert scan(rescan, encoding="windows-1252") == scan(rescan) == ("Karlùv most, Pøíbram, £ódŸ", [])
    assert scan(SOURCES, path=str(table), encoding="") == (title, ["guess"])
