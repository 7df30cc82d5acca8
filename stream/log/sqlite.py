"""The embedded log: one SQLite file, which any number of processes may share."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import zstandard

from stream.accel.compiled import Array
from stream.errors import LogLostError, RatingsError, option
from stream.events import times
from stream.events.outputs import TableRow
from stream.ledger.outbox import (
    CHANGES,
    FORECASTS,
    MATCHES,
    REJECTED,
    TABLE,
    Outbox,
    pool_key_start,
)
from stream.log.contract import Cursor, Inputs, Log, Output, Positions
from stream.log.sqlite_file import IN_MEMORY, POLL_S, SqliteFile
from stream.log.sqlite_schema import APPLICATION_ID, FORMAT_VERSION, migration_from
from stream.models.registry import DEFAULTS_VERSION

_INPUTS_IN_A_READ = 20_000
_INPUTS_IN_AN_INSERT = 500
_BYTES_IN_A_READ = 16 * 2**20
_SIZE = "SELECT sum(length(record)) FROM results WHERE position >= ? AND position < ?"
# SQLite keeps a record as text if another program wrote it so, whatever the column's type.
_RECORDS = """SELECT CAST(record AS BLOB) FROM results
    WHERE position >= ? AND position < ? ORDER BY position"""
_APPENDS = """SELECT first_position, next_position, recorded_at FROM appends
    WHERE next_position > ? ORDER BY next_position LIMIT ?"""
_ROWS_BETWEEN = "SELECT row FROM table_rows WHERE key >= ? AND key < ?"
_ROWS_AFTER = "SELECT key, CAST(row AS BLOB) FROM table_rows WHERE key > ? ORDER BY key LIMIT 20000"
_OUTPUTS_IN_A_READ = 2_000
_NEXT_BATCH = """SELECT * FROM (
    SELECT batch, next_position, topic FROM outputs
    WHERE topic = ? AND next_position > ? ORDER BY next_position LIMIT 1)"""

_decode_row = msgspec.json.Decoder(TableRow).decode


class SqliteLog(Log):
    """A file of an earlier format is read as it is, and migrated by the first write."""

    partitions = 1

    def __init__(self, path: str | PathLike[str], *, create: bool = True) -> None:
        self.path = Path(path)
        if "://" in str(path):
            raise RatingsError(f"{path} is neither a file path nor kafka://HOST:PORT.")
        if not create and not self.path.exists():
            raise RatingsError(
                f"There is no log at {path}. Name a results file, publish one with "
                f"`ratings publish FILE`, or point {option('log')} at another log."
            )
        self._file = SqliteFile(self.path)
        self._rows, self.read_only = self._file.run, self._file.read_only
        self._seen_end = 0
        self._is_lost = False
        try:
            self._prepare()
        except RatingsError:
            self.close()
            raise

    def _prepare(self) -> None:
        is_blank = self._value("SELECT count(*) FROM sqlite_master") == 0
        if not is_blank and self._value("PRAGMA application_id") != APPLICATION_ID:
            raise RatingsError(f"{self.path} is a SQLite database, but not a ratings log.")
        self._format()
        self._file.adopt()
        if is_blank:
            with self._file.transaction():
                self._migrate()
        self.check()

    def _format(self) -> int:
        if (version := self._value("PRAGMA user_version")) > FORMAT_VERSION:
            raise RatingsError(
                f"{self.path} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade rating-stream."
            )
        return version

    def _migrate(self) -> None:
        for statement in migration_from(self._format()):
            self._rows(statement)

    def check(self) -> None:
        self._is_lost = self._is_lost or self._file.has_moved() or self._is_overwritten()
        if self._is_lost:
            raise LogLostError(
                f"The log {self.path} was deleted or replaced while it was open. Start again on "
                "the file that you want, or publish your last `ratings export` to a new one."
            )

    def _is_overwritten(self) -> bool:
        """By a copy of another log, or an earlier copy of this one."""
        if self._file.in_transaction:
            return False  # What it reads may yet be rolled back.
        known, seen_end = self.identity, self._seen_end
        self._rows("PRAGMA shrink_memory")  # SQLite would go on trusting the pages that it holds.
        found = self._rows("SELECT id FROM identity")[0][0] if self._format() > 1 else None
        self.identity = known or found
        return known not in (None, found) or self.end_of_inputs()[0] < seen_end

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that keeps every other writer out. One inside another joins it."""
        self.check()
        with self._file.transaction() as db:
            self._migrate()
            yield db
        self.check()

    def _value(self, query: str, *values: object) -> int:
        return int(self._rows(query, *values)[0][0] or 0)

    @property
    def is_lasting(self) -> bool:
        return super().is_lasting and self._file.name != IN_MEMORY

    def home_of(self, pool: str) -> int:
        return 0

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        if not records:
            return {}
        with self.writing() as db:
            first = self.end_of_inputs()[0]
            for start in range(0, len(records), _INPUTS_IN_AN_INSERT):
                some = records[start : start + _INPUTS_IN_AN_INSERT]
                db.execute(_insertion(len(some)), [first + start, *some])
            end = first + len(records)
            db.execute("INSERT INTO appends VALUES (?, ?, ?)", (end, first, time.time_ns() // 1000))
        return {0: end - 1}

    def inputs(self, start: Positions, *, wait: bool = True) -> Iterator[Inputs]:
        return self.inputs_within(start, self.end_of_inputs())

    def inputs_within(self, starts: Positions, ends: Positions) -> Iterator[Inputs]:
        stop, end = starts.get(0, 0), ends[0]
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
            yield Inputs(0, np.arange(first, stop), records, stop, self._recorded_at(first, stop))

    def inputs_just_appended(self, start: int, records: Sequence[bytes]) -> Iterator[Inputs]:
        """As `inputs`, without reading back the `records` that this transaction has put last."""
        end = self.end_of_inputs()[0]
        first = end - len(records)
        yield from self.inputs_within({0: start}, {0: first})
        stop = max(start, first)
        while (start := stop) < end:
            some = records[start - first : start - first + _INPUTS_IN_A_READ]
            while len(some) > 1 and sum(map(len, some)) > _BYTES_IN_A_READ:
                some = some[: len(some) // 2]
            stop = start + len(some)
            yield Inputs(0, np.arange(start, stop), some, stop, self._recorded_at(start, stop))

    def _recorded_at(self, start: int, end: int) -> Array:
        recorded_at = np.full(end - start, times.EARLIEST)
        appends = self._rows(_APPENDS, start, end - start) if self._format() > 1 else []
        for first, following, at in appends:
            recorded_at[max(0, first - start) : following - start] = at
        return recorded_at

    def commit(self, outbox: Outbox, checkpoint: int) -> None:
        """Store a batch's outputs together with the position that follows its inputs."""
        with self.writing() as db:
            for topic in (CHANGES, FORECASTS, REJECTED, MATCHES):
                keys, events = outbox.records(topic)
                if events.size:
                    db.execute(
                        "INSERT INTO outputs VALUES (NULL, ?, ?, ?, ?)",
                        (
                            topic,
                            self._end_of(topic) + events.size,
                            _compressed(keys.data),
                            _compressed(events.data),
                        ),
                    )
            latest = dict(zip(*(texts.lines() for texts in outbox.records(TABLE)), strict=True))
            db.executemany(
                "INSERT OR REPLACE INTO table_rows VALUES (?, ?)",
                (item for item in latest.items() if item[1]),
            )
            db.executemany(
                "DELETE FROM table_rows WHERE key = ?", ([key] for key in latest if not latest[key])
            )
            db.execute(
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
                time.sleep(POLL_S)
        if not found and wait_s:
            self.check()  # Or a follower would wait for ever on a file that nobody can write to.
        return found, after

    def _end_of(self, topic: str) -> int:
        return self._value("SELECT max(next_position) FROM outputs WHERE topic = ?", topic)

    def end_of_outputs(self, topics: Sequence[str], *, pending: bool = False) -> Cursor:
        return {(topic, 0): self._end_of(topic) for topic in topics}

    def table(self) -> list[TableRow]:
        return [_decode_row(row[0]) for row in self._rows("SELECT row FROM table_rows")]

    def table_reader(self, pool: str) -> Callable[[], list[TableRow]]:
        keys = pool_key_start(pool), pool_key_start(pool) + b"\xff"  # No byte of UTF-8 is as high.
        return lambda: [_decode_row(row[0]) for row in self._rows(_ROWS_BETWEEN, *keys)]

    def encoded_table(self) -> Iterator[list[bytes]]:
        """Some rows at a time. Call it inside `writing`, or the table may move meanwhile."""
        after = b""
        while found := self._rows(_ROWS_AFTER, after):
            yield [row for _, row in found]
            after = found[-1][0]

    def checkpoints(self) -> Positions:
        return {0: self._value("SELECT position FROM checkpoint")}

    def end_of_inputs(self) -> Positions:
        end = self._value("SELECT max(position) + 1 FROM results")
        if not self._file.in_transaction:
            self._seen_end = max(self._seen_end, end)
        return {0: end}

    def close(self) -> None:
        self._file.close()


@lru_cache(maxsize=8)
def _insertion(count: int) -> str:
    """Takes the first position, then the records. A statement for each takes half as long again."""
    rows = ", ".join(f"({number}, ?)" for number in range(count))
    return f"INSERT INTO results SELECT ? + column1, column2 FROM (VALUES {rows})"


def _compressed(data: np.ndarray) -> bytes:
    """Events repeat their neighbours, so a small table finds as much, and stays in the cache."""
    how = zstandard.ZstdCompressionParameters.from_level(1, hash_log=10, window_log=17)
    return zstandard.ZstdCompressor(compression_params=how).compress(data.data)
