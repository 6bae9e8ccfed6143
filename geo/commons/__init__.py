"""Importing an area's photos from Wikimedia Commons."""
