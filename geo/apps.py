from typing import Any

from django.apps import AppConfig


class GeoConfig(AppConfig):
    name = "geo"

    def ready(self) -> None:
        from geo.places.gazetteer.entries import names_added
        from geo.review.following import count_edits, pass_on_decisions
        from search.models.photos import counting_work, photo_copied

        names_added.connect(_name_again)
        photo_copied.connect(pass_on_decisions)
        counting_work.connect(count_edits)


def _name_again(progress: Any, **_: Any) -> None:
    from geo.landmarks.labels import name_landmarks  # too slow to load for every command

    name_landmarks(progress, gazetteer_changed=True)
