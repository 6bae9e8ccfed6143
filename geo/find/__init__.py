"""Finding photos by words, years, source, map view and picture: the one filter that lists, maps and exports share."""
