"""Where in each matching photo the query's picture lies, so that a detail can be shown in its setting."""

from dataclasses import replace

from geo.locate.answer import Similar
from search.engine.searching import Found
from search.vision.scenes.outline import carried_box


def with_boxes(similar: list[Similar], found: Found) -> list[Similar]:
    if not found.hits or not found.query:
        return similar
    boxes = {
        photo_id: carried_box(found.query, photo, match.homography)
        for photo_id, photo, match, verified in zip(
            found.hit_ids, found.hits.photos, found.hits.matches, found.hits.verified, strict=True
        )
        if verified
    }
    return [replace(each, box=boxes.get(each.photo.pk)) if each.verified else each for each in similar]
