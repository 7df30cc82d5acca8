"""A subscriber's events, straight from a SQLite or Kafka log."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from os import PathLike

from stream.ledger.outbox import CHANGES
from stream.library.subscribing.starting_point import Ratings, ratings_in, snapshot
from stream.log.connect import open_log
from stream.log.contract import Cursor, Log

_LONGEST_WAIT_S = 0.5


class LogChannel:
    def __init__(
        self, source: str | PathLike[str] | Log, pool: str, topics: Sequence[str], prefix: str
    ) -> None:
        self._log = source if isinstance(source, Log) else open_log(source, prefix, create=False)
        self._owns_log = self._log is not source
        self._pool, self._topics = pool, topics
        self._read_table = self._log.table_reader(pool)
        self._cursor: Cursor = {}
        self._unread = deque[bytes]()

    def start(self) -> Ratings:
        ratings, self._cursor = snapshot(self._log, self._pool, self._topics)
        return ratings

    def published(self) -> Ratings:
        return ratings_in(self._read_table())

    def some_pools(self) -> list[str]:
        first = self._log.outputs([CHANGES], {})[0]
        return sorted({output.key.decode() for output in first})

    def follow(self, idle_s: float | None) -> Iterator[bytes]:
        key, quiet_since = self._pool.encode(), time.monotonic()
        wait_s = _LONGEST_WAIT_S if idle_s is None else min(idle_s, _LONGEST_WAIT_S)
        while True:
            while self._unread:
                yield self._unread.popleft()
                quiet_since = time.monotonic()
            outputs, self._cursor = self._log.outputs(self._topics, self._cursor, wait_s)
            self._unread.extend(output.value for output in outputs if output.key == key)
            if not self._unread and idle_s is not None and time.monotonic() - quiet_since >= idle_s:
                return

    def close(self) -> None:
        if self._owns_log:
            self._log.close()
