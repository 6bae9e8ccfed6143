"""Bringing photos into the collection, and taking them out."""

from search.collection.sources import add_paths, add_sample, rescan, set_public, source_folder

__all__ = ["add_paths", "add_sample", "rescan", "set_public", "source_folder"]
