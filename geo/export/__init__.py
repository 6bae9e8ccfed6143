"""The collection, or a filter of it, as a file for other programs."""
