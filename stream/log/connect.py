"""Opening a log by its address."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `ratings --help` reads the defaults below, and must not wait for numba.
    from stream.log.contract import Log

KAFKA_SCHEME = "kafka://"
DEFAULT_LOG = "ratings.db"
DEFAULT_PREFIX = "ratings."


def open_log(
    address: str | PathLike[str] = DEFAULT_LOG, prefix: str = DEFAULT_PREFIX, *, create: bool = True
) -> "Log":
    """Open a SQLite path or `kafka://HOST:PORT`. Without `create`, a missing file is an error."""
    if str(address).startswith(KAFKA_SCHEME):
        from stream.log.kafka.log import KafkaLog

        return KafkaLog(str(address), prefix)

    from stream.log.sqlite import SqliteLog

    return SqliteLog(address, create=create)
