"""An old photo and a later one of the same view, laid over each other."""
