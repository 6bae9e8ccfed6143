"""Named places: the gazetteer, the services that fill it, and telling which one a photo shows."""
