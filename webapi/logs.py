"""Logs as JSON lines that hold no patient text.

Any exception's message may quote a note, and so may any library's log message. Of those, only the kind and the place
in the code are written.
"""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import PurePath

log = logging.getLogger("dolencia")
"""Its messages are fixed words. Values go in ``extra={"fields": ...}``."""

GUNICORN = "gunicorn.error"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "event": _event(record),
            **(getattr(record, "fields", {}) if record.name == log.name else {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.walk_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [_place(frame.f_code.co_filename, number) for frame, number in frames]
        return json.dumps(line)


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)


def _event(record: logging.LogRecord) -> str:
    if record.name not in (log.name, GUNICORN):
        return f"a message from {record.name} at {_place(record.pathname, record.lineno)}"
    return str(record.msg) if record.exc_info else record.getMessage()


def _place(path: str, line: int) -> str:
    return f"{'/'.join(PurePath(path).parts[-2:])}:{line}"
