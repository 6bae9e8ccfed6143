"""The whole collection, on a map or as a download."""
