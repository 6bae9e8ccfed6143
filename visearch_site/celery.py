import os

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "visearch_site.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # they would load every view into every worker

app = Celery("visearch", include=["search.jobs.dispatcher"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@signals.setup_logging.connect
def _keep_djangos_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
