"""A Celery worker's tasks: one for each kind of job, and one for each step that has a name of its own."""

from celery import signals

from search.jobs.broker import app, create_queue
from search.jobs.kinds import listed
from search.jobs.running import take_turn

for kind, steps in listed("JOBS").items():
    for name in {step.task or kind for step in steps} | {kind}:
        app.task(name=name)(take_turn)


@signals.setup_logging.connect
def _keep_djangos_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


def run_worker() -> None:
    create_queue()
    app.worker_main(["--quiet", "worker", "--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"])
