"""Finding what is missing, damaged or orphaned, and mending what can be made again."""
