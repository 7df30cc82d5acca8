"""The embedded log: one SQLite file, which any number of processes may share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import zstandard

from stream.errors import LogUnavailableError, RatingsError
from stream.events.outputs import TableRow
from stream.ledger.outbox import CHANGES, FORECASTS, MATCHES, REJECTED, TABLE, Outbox
from stream.log.contract import Cursor, Inputs, Log, Output, Positions
from stream.models.registry import DEFAULTS_VERSION

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"RtSt")
_BUSY_TIMEOUT_S = 14.0
_POLL_S = 0.005
_INPUTS_IN_A_READ = 20_000
_INPUTS_IN_AN_INSERT = 500
_BYTES_IN_A_READ = 16 * 2**20
_SIZE = "SELECT sum(length(record)) FROM results WHERE position >= ? AND position < ?"
# SQLite keeps a record as text if another program wrote it so, whatever the column's type.
_RECORDS = """SELECT CAST(record AS BLOB) FROM results
    WHERE position >= ? AND position < ? ORDER BY position"""
_OUTPUTS_IN_A_READ = 2_000

# Outputs are several times the size of inputs and are only read in runs, so a row of `outputs`
# holds the events of one batch on one topic, as compressed lines.
_SCHEMA = (
    "CREATE TABLE results (position INTEGER PRIMARY KEY, record BLOB NOT NULL)",
    """CREATE TABLE outputs (
        batch INTEGER PRIMARY KEY, topic TEXT NOT NULL, next_position INTEGER NOT NULL,
        keys BLOB NOT NULL, events BLOB NOT NULL, UNIQUE (topic, next_position))""",
    "CREATE TABLE table_rows (key BLOB PRIMARY KEY, row BLOB NOT NULL) WITHOUT ROWID",
    "CREATE TABLE checkpoint (position INTEGER NOT NULL, defaults INTEGER NOT NULL)",
    f"INSERT INTO checkpoint VALUES (0, {DEFAULTS_VERSION})",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_NEXT_BATCH = """SELECT * FROM (
    SELECT batch, next_position, topic FROM outputs
    WHERE topic = ? AND next_position > ? ORDER BY next_position LIMIT 1)"""


class SqliteLog(Log):
    partitions = 1

    def __init__(self, path: str | PathLike[str], *, create: bool = True) -> None:
        self.path = Path(path)
        if "://" in str(path):
            raise RatingsError(f"{path} is neither a file path nor kafka://HOST:PORT.")
        if not create and not self.path.exists():
            raise RatingsError(
                f"There is no log at {path}. Name a results file, publish one with "
                "`ratings publish FILE`, or point --log at another log."
            )
        self._lock = threading.RLock()
        with self._translating_errors():
            self._db = sqlite3.connect(
                path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except RatingsError:
            self._db.close()
            raise

    def _prepare(self) -> None:
        if self._is_blank():
            with self.writing():
                if self._is_blank():
                    for statement in _SCHEMA:
                        self._db.execute(statement)
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise RatingsError(f"{self.path} is a SQLite database, but not a ratings log.")
        if (version := self._value("PRAGMA user_version")) > FORMAT_VERSION:
            raise RatingsError(
                f"{self.path} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade rating-stream."
            )
        # Changing the journal mode does not wait for other processes as other statements do.
        deadline = time.monotonic() + _BUSY_TIMEOUT_S
        while True:
            try:
                self._rows("PRAGMA journal_mode = WAL")
                break
            except LogUnavailableError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_S)
        self._rows("PRAGMA synchronous = FULL")

    def _is_blank(self) -> bool:
        return self._value("SELECT count(*) FROM sqlite_schema") == 0

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise LogUnavailableError(f"Cannot use the log {self.path}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise RatingsError(f"Cannot use the log {self.path}: {error}.") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that keeps every other writer out. One inside another joins it."""
        with self._translating_errors():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def _rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._translating_errors():
            return self._db.execute(query, values).fetchall()

    def _value(self, query: str, *values: object) -> int:
        return int(self._rows(query, *values)[0][0] or 0)

    def home_of(self, pool: str) -> int:
        return 0

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        if not records:
            return {}
        with self.writing():
            first = self.end_of_inputs()[0]
            for start in range(0, len(records), _INPUTS_IN_AN_INSERT):
                some = records[start : start + _INPUTS_IN_AN_INSERT]
                self._db.execute(_insertion(len(some)), [first + start, *some])
        return {0: first + len(records) - 1}

    def inputs(self, start: Positions) -> Iterator[Inputs]:
        return self.inputs_between(start.get(0, 0), self.end_of_inputs()[0])

    def inputs_between(self, start: int, end: int) -> Iterator[Inputs]:
        stop = start
        while (first := stop) < end:
            stop = min(first + _INPUTS_IN_A_READ, end)
            while stop > first + 1 and self._value(_SIZE, first, stop) > _BYTES_IN_A_READ:
                stop = (first + stop) // 2
            records = [row[0] for row in self._rows(_RECORDS, first, stop)]
            if len(records) != stop - first:
                raise RatingsError(
                    f"Records between {first} and {stop} have been deleted from {self.path}. "
                    "Restore it from a backup."
                )
            yield Inputs(0, np.arange(first, stop), records, stop)

    def commit(self, outbox: Outbox, checkpoint: int) -> None:
        """Store a batch's outputs together with the position that follows its inputs."""
        with self.writing():
            for topic in (CHANGES, FORECASTS, REJECTED, MATCHES):
                keys, events = outbox.records(topic)
                if events.size:
                    self._db.execute(
                        "INSERT INTO outputs VALUES (NULL, ?, ?, ?, ?)",
                        (
                            topic,
                            self._end_of(topic) + events.size,
                            _compressed(keys.data),
                            _compressed(events.data),
                        ),
                    )
            latest = dict(zip(*(texts.lines() for texts in outbox.records(TABLE)), strict=True))
            self._db.executemany(
                "INSERT OR REPLACE INTO table_rows VALUES (?, ?)",
                (item for item in latest.items() if item[1]),
            )
            self._db.executemany(
                "DELETE FROM table_rows WHERE key = ?", ([key] for key in latest if not latest[key])
            )
            self._db.execute(
                "UPDATE checkpoint SET position = ?, defaults = ?", (checkpoint, DEFAULTS_VERSION)
            )

    def outputs(
        self, topics: Sequence[str], cursor: Cursor, wait_s: float = 0.0
    ) -> tuple[list[Output], Cursor]:
        deadline = time.monotonic() + wait_s
        found: list[Output] = []
        after = dict(cursor)
        while len(found) < _OUTPUTS_IN_A_READ:
            # One statement, so that a commit cannot fall between two topics and swap their order.
            waiting = self._rows(
                " UNION ALL ".join([_NEXT_BATCH] * len(topics)),
                *(value for topic in topics for value in (topic, after.get((topic, 0), 0))),
            )
            if waiting:
                batch, end, topic = min(map(tuple, waiting))
                blobs = self._rows("SELECT keys, events FROM outputs WHERE batch = ?", batch)[0]
                keys, events = (zstandard.decompress(b).split(b"\n")[:-1] for b in blobs)
                first = end - len(events)
                found += [
                    Output(topic, 0, position, keys[position - first], events[position - first])
                    for position in range(max(first, after.get((topic, 0), 0)), end)
                ]
                after[topic, 0] = end
            elif found or time.monotonic() >= deadline:
                break
            else:
                time.sleep(_POLL_S)
        return found, after

    def _end_of(self, topic: str) -> int:
        return self._value("SELECT max(next_position) FROM outputs WHERE topic = ?", topic)

    def end_of_outputs(self, topics: Sequence[str], *, pending: bool = False) -> Cursor:
        return {(topic, 0): self._end_of(topic) for topic in topics}

    def table(self) -> list[TableRow]:
        decode = msgspec.json.Decoder(TableRow).decode
        return [decode(row[0]) for row in self._rows("SELECT row FROM table_rows")]

    def checkpoints(self) -> Positions:
        return {0: self._value("SELECT position FROM checkpoint")}

    def end_of_inputs(self) -> Positions:
        return {0: self._value("SELECT max(position) + 1 FROM results")}

    def close(self) -> None:
        with self._lock:
            self._db.close()


@lru_cache(maxsize=8)
def _insertion(count: int) -> str:
    """Takes the first position, then the records. A statement for each takes half as long again."""
    rows = ", ".join(f"({number}, ?)" for number in range(count))
    return f"INSERT INTO results SELECT ? + column1, column2 FROM (VALUES {rows})"


def _compressed(data: np.ndarray) -> bytes:
    return zstandard.compress(data.data, level=1)
