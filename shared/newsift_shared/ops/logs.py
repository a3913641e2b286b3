"""Logging to stderr: JSON for services, plain lines for people."""

import json
import logging
from datetime import UTC, datetime

from newsift_shared.redaction import redact
from newsift_shared.settings import Settings

FIELDS = ("stage", "id", "outcome", "reason")
# Their warnings repeat ours many times a second during an outage, or quote whole pages.
QUIET_LIBRARIES = ("aiokafka", "asyncio", "httpx2", "httpcore2")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": redact(record.getMessage()),
            **{name: value for name in FIELDS if (value := getattr(record, name, None))},
        }
        if record.exc_info:
            line["error"] = redact(self.formatException(record.exc_info))
        return json.dumps(line)


def log_as_json(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    log_to(handler, settings.log_level)


def log_to(handler: logging.Handler, level: str) -> None:
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for library in QUIET_LIBRARIES:
        logger = logging.getLogger(library)
        logger.setLevel(logging.ERROR)
        logger.propagate, logger.handlers = False, [logging.NullHandler()]
