"""This app's background work."""

from search.importing.job import IMPORT_STEPS
from search.importing.uploads import import_abandoned_uploads
from search.jobs import register_job_kind, register_periodic
from search.jobs.refreshing import REFRESH_STEPS, refresh_if_due
from search.models.jobs import IMPORT, REFRESH

register_job_kind(IMPORT, IMPORT_STEPS)
register_job_kind(REFRESH, REFRESH_STEPS)
register_periodic(refresh_if_due)
register_periodic(import_abandoned_uploads)
