"""One photo in, one answer out."""
