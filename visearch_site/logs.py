import logging


class ExplainWrongHost(logging.Filter):
    """Names the variable to set, and drops a traceback that tells the reader nothing."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg = record.getMessage().replace("ALLOWED_HOSTS", "VISEARCH_ALLOWED_HOSTS")
        record.args = record.exc_info = None
        return True
