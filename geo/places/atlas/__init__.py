"""The world at a glance: its countries, regions, towns and best-known sights."""
