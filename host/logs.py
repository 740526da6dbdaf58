"""Logs as JSON lines, for the host and the service."""

import json
import logging
import time
from datetime import UTC, datetime

REPEAT_SECONDS = 60


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        return json.dumps(line | ({"error": self.formatException(record.exc_info)} if record.exc_info else {}))


class NoRepeats(logging.Filter):
    """Passes each message once a minute, so that a fault which lasts does not fill the disk."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._since = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if time.monotonic() - self._since > REPEAT_SECONDS:
            self._seen, self._since = set(), time.monotonic()
        new = record.getMessage() not in self._seen
        self._seen.add(record.getMessage())
        return new


def log_to_stderr(*filters: logging.Filter) -> None:
    """A record's `extra={"fields": {…}}` become keys of its line."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    handler.filters += filters
    logging.basicConfig(handlers=[handler])
    logging.getLogger("teamrun").setLevel(logging.INFO)
