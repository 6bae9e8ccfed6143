"""Placing a whole trip: each photo by itself, and the rest from the album."""
