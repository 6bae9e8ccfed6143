from django.core.files.uploadedfile import SimpleUploadedFile

from geo.albums.files import derived_path, original_path
from geo.albums.keeping import create_album, remove_photo
from geo.albums.uploads import add_files
from geo.checking import SENT, SHOWN
from geo.review.contributions import OFFERED, contribute
from search.collection.store import ORIGINAL, PICTURE
from search.jobs import request_mending
from search.ops.checking.checks import find_problems
from tests.pictures import picture


def test_visitors_previews_are_made_again_and_lost_originals_are_errors(db, run_jobs):
    album, _ = create_album("Trip", by_curator=False)
    add_files(album.pk, [SimpleUploadedFile("a.jpg", picture(1))], folder="", curator=False)
    offer = contribute(picture(2), name="b.jpg", title="", author="")
    run_jobs()
    photo = album.photos.get()
    derived_path(photo, "features").write_bytes(b"rubbish")
    OFFERED.path(offer.pk, PICTURE).unlink()
    subjects = [f"album {album.pk}, photo {photo.pk}", f"contribution {offer.pk}"]
    assert find_problems(deep=True) == {SHOWN: subjects}

    request_mending()
    run_jobs()
    assert find_problems(deep=True) == {}
    assert album.photos.get().state == "done"

    original_path(photo).unlink()
    OFFERED.path(offer.pk, ORIGINAL).unlink()
    assert find_problems(deep=False) == {SENT: subjects}
    remove_photo(photo)
    assert find_problems(deep=False) == {SENT: subjects[1:]}
