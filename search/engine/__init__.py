"""Joins the kernels to the database and the disk: the model, features, previews, the index and the graph."""
