from datetime import timedelta

from django.utils import timezone

from geo.albums.files import ALBUMS
from geo.models import Album


def album(*, days, **fields):
    made = Album.objects.create(expires=timezone.now() + timedelta(days=days), **fields)
    ALBUMS.write(ALBUMS.path(made.pk) / "uploads" / "a.jpg", [b"a"])
    return made


def test_files_go_with_their_expired_owner_and_free_its_share_of_the_quota(db, home):
    album(days=-1, size_bytes=30)
    kept = [album(days=1, size_bytes=20), album(days=1, size_bytes=500, by_curator=True)]
    assert ALBUMS.free_bytes(100, by_curator=False) == 50
    assert ALBUMS.purge() == 1
    assert ALBUMS.free_bytes(100, by_curator=False) == 80
    assert {path.name for path in (home / "albums").iterdir()} == {str(each.pk) for each in kept}
    assert (home / "albums").stat().st_mode & 0o077 == 0


def test_only_names_that_the_store_gives_out_can_be_leftovers(db, home):
    kept, lost = album(days=1), album(days=1)
    Album.objects.filter(pk=lost.pk).delete()
    for name in ("holiday", "the-best-of-2019", f"{lost.pk}.txt"):
        (home / "albums" / name).mkdir()
    assert ALBUMS.leftovers() == [ALBUMS.path(lost.pk)]
    assert ALBUMS.path(kept.pk).exists()
