"""Guessing where a photo was taken from how it looks, with an atlas of the world and no collection."""
