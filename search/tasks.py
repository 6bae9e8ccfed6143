"""This app's background work."""

from search.checking.findings import register_check, register_orphan_finder
from search.checking.mending import MENDING_STEPS
from search.checking.orphans import orphaned_previews, orphaned_source_files
from search.checking.photos import check_derived, check_originals
from search.checking.stores import check_database, check_index
from search.importing.job import IMPORT_STEPS
from search.importing.removal import REMOVAL, REMOVAL_STEPS
from search.importing.uploads import import_abandoned_uploads
from search.jobs import register_job_kind, register_periodic
from search.jobs.refreshing import FETCH_WEIGHTS, REFRESH_STEPS, TIDY, refresh_if_due
from search.models.jobs import IMPORT, REFRESH

register_job_kind(IMPORT, IMPORT_STEPS)
register_job_kind(REFRESH, [FETCH_WEIGHTS, *MENDING_STEPS, *REFRESH_STEPS, TIDY])
register_job_kind(REMOVAL, REMOVAL_STEPS)
register_periodic(refresh_if_due)
register_periodic(import_abandoned_uploads)
register_check(check_database)
register_check(check_originals)
register_check(check_derived)
register_check(check_index)
register_orphan_finder(orphaned_previews)
register_orphan_finder(orphaned_source_files)
