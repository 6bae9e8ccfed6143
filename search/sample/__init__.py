"""A synthetic town, rendered from a seed, for trying the product and for testing it."""
