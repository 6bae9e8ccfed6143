import logging
import re

# Whoever knows a link's token, or the id of a search, album or contribution, may be able to use it.
_SECRETS = re.compile(
    r"(?<=/setup/)[\w-]{20,}|(?<=/invitations/)[\w-]{20,}"
    r"|(?<=/)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<=://)[^\s/:@]*:[^\s/@]+(?=@)"  # a password in an address
)


class WithoutSecrets(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}[{process}]: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRETS.sub("[secret]", super().format(record))


class DropRefusals(logging.Filter):
    """Django takes every 503 for a fault, which would flood the log of a busy server."""

    def filter(self, record: logging.LogRecord) -> bool:
        return getattr(record, "status_code", None) != 503 or bool(record.exc_info)


class ExplainWrongHost(logging.Filter):
    """Names the variable to set, and drops a traceback that tells the reader nothing."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg = record.getMessage().replace("ALLOWED_HOSTS", "VISEARCH_ALLOWED_HOSTS")
        record.args = record.exc_info = None
        return True
