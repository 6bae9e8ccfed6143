"""Backups: a folder that holds the data folder's files, and the database in a form that suits either engine."""
