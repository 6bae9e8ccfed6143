"""Crediting a photo in a file that is made from it."""

from search.formats.text import tidy
from search.models import Photo


def credit(photo: Photo) -> str:
    by = f" by {short(photo.author)}" if photo.author else ""
    parts = f"“{short(photo.title or photo.name)}”{by}", short(photo.licence), short(photo.source_url, 500)
    return ", ".join(filter(None, parts))


def short(text: str, most: int = 200) -> str:
    """A JPEG has room for 64 kB of XMP."""
    return tidy(text)[:most]
