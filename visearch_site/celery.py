import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "visearch_site.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # they would load every view into every worker

app = Celery("visearch")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["search"])
