from django.apps import AppConfig


class GeoConfig(AppConfig):
    name = "geo"

    def ready(self) -> None:
        from geo.review.following import count_edits, pass_on_decisions
        from search.importing.signals import counting_work, photo_copied

        photo_copied.connect(pass_on_decisions)
        counting_work.connect(count_edits)
