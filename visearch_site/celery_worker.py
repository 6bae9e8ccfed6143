"""The worker process that `search.jobs.supervisor` starts."""

import django

from visearch_site.celery import app

if __name__ == "__main__":
    django.setup()
    from search.jobs.dispatcher import Dispatcher

    Dispatcher(app).run()
