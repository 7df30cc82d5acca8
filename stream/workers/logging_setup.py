"""Log lines on standard error, as text or JSON."""

import logging
import os
from datetime import UTC, datetime

import msgspec

_LIBRARIES = ("aiokafka", "faust", "mode", "asyncio", "stream.workers.kafka.faust_internals")
_SECRETS = ("RATINGS_KAFKA_PASSWORD", "RATINGS_KAFKA_KEY_PASSWORD", "RATINGS_TOKEN")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._secrets = [secret for name in _SECRETS if (secret := os.environ.get(name))]

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self._secrets:  # We log none, but a library's debug lines might.
            message = message.replace(secret, "[hidden]")
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if not self._as_json:
            return f"{time} {record.levelname:<7} {message}"
        line = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
        return msgspec.json.encode(line).decode()


def start_logging(*, as_json: bool = False, debug: bool = False) -> None:
    """Faust and aiokafka log every retry as an error, so they speak only with `debug`."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("stream").setLevel(logging.DEBUG if debug else logging.INFO)
    for library in _LIBRARIES:
        logging.getLogger(library).setLevel(logging.INFO if debug else logging.CRITICAL + 1)
