"""The log of a long-running command, on stderr: JSON lines, or text for a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime

_USUAL = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        facts = {key: value for key, value in vars(record).items() if key not in _USUAL and value is not None}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            line = {
                "time": moment,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": record.getMessage(),
            }
            return json.dumps(line | facts | ({"traceback": trace} if trace else {}), default=str)
        details = "".join(f" {key}={value!r}" for key, value in facts.items())
        return f"{moment} {record.levelname} {record.getMessage()}{details}\n{trace}".rstrip()


def start_logging(style: str | None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style == "json" if style else not sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("referee").setLevel(logging.INFO)
    # Celery prints a traceback whenever it loses Redis, which we report ourselves in a line.
    logging.getLogger("celery.worker.consumer").setLevel(logging.CRITICAL)
    logging.getLogger("celery.app.trace").setLevel(logging.WARNING)
