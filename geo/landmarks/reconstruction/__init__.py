"""Landmarks in 3D: building a model, keeping it true to its photos, and finding a query's camera in it."""
