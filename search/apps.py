from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.backends.signals import connection_created


class SearchConfig(AppConfig):
    name = "search"

    def ready(self) -> None:
        connection_created.connect(_limit_silence)


def _limit_silence(connection: Any, **_: Any) -> None:
    """Or a machine that is cut off would keep its locks for up to two hours. Poolers refuse these at start-up."""
    if connection.vendor == "postgresql":
        limits = (f"SET {name} = {value}" for name, value in settings.POSTGRESQL_KEEPALIVES.items())
        connection.connection.execute("; ".join(limits))
