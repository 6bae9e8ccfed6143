"""The review desk's API."""
