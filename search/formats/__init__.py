"""Turning the files that people have into pixels and metadata. Nothing here knows of Django."""
