"""A Celery worker's tasks: one for each kind of job, and one for each step that has a name of its own."""

from celery import signals
from kombu.transport.sqlalchemy import Transport

from search.jobs.broker import app, create_queue
from search.jobs.kinds import listed
from search.jobs.running import take_turn

for kind, steps in listed("JOBS").items():
    for name in {step.task or kind for step in steps} | {kind}:
        app.task(name=name)(take_turn)


@signals.setup_logging.connect
def _keep_djangos_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


def run_worker(*, polling_s: float) -> None:
    """`polling_s` is how long it sleeps on finding SQLite's queue empty."""
    Transport.polling_interval = polling_s  # as an option, kombu would hand it on to SQLAlchemy, which refuses it
    create_queue()
    app.worker_main(["--quiet", "worker", "--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"])
