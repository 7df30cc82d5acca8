"""The events that a batch gives, encoded and ready for any log."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from stream.codec.batch import Batch
from stream.codec.decoding import pool_named_in
from stream.columns.strings import StringColumn, concatenate
from stream.events.outputs import Cause, Change, RatingChanged, Rejected

TOPICS = ("changes", "forecasts", "table", "rejected", "matches")
CHANGES, FORECASTS, TABLE, REJECTED, MATCHES = TOPICS

# These keep an event under a broker's default limit of 1 MB, with the longest names allowed.
CHANGES_IN_A_PART = 500
MOST_CAUSES = 50
QUOTED_BYTES = 64 * 1024

_encode = msgspec.json.Encoder().encode


class Records(NamedTuple):
    """An empty value is a tombstone."""

    keys: StringColumn
    values: StringColumn


def table_key(pool: str, team: str) -> bytes:
    return _encode([pool, team])


def pool_key_start(pool: str) -> bytes:
    """What the table keys of a pool's teams, and no others, begin with."""
    return table_key(pool, "").removesuffix(b'"]')


class Outbox:
    def __init__(self) -> None:
        self._records: dict[str, list[Records]] = {topic: [] for topic in TOPICS}
        self.results = 0
        """How many were new."""
        self.rewinds: list[int] = []
        """For each pool that was rewound, by how many matches."""
        self.rejections: dict[int, str] = {}
        """The reason, by position in the batch."""

    def records(self, topic: str) -> Records:
        parts = self._records[topic]
        return Records(concatenate([p.keys for p in parts]), concatenate([p.values for p in parts]))

    def extend(self, other: "Outbox") -> None:
        for topic in TOPICS:
            self._records[topic] += other._records[topic]
        self.results += other.results
        self.rewinds += other.rewinds
        self.rejections |= other.rejections

    def add(self, topic: str, keys: Sequence[bytes], events: Iterable[Any]) -> None:
        if keys:
            values = [b"" if event is None else _encode(event) for event in events]
            self._records[topic].append(Records(StringColumn.of(keys), StringColumn.of(values)))

    def add_rejections(self, batch: Batch, reasons: Mapping[int, str]) -> None:
        self.rejections |= reasons
        events = [_rejection(batch, position, reasons[position]) for position in sorted(reasons)]
        self.add(REJECTED, [(e.pool or "").replace("\n", " ").encode() for e in events], events)

    def add_restatements(
        self, restatements: Iterable[tuple[str, int, list[Change], list[Cause]]]
    ) -> None:
        """Each is a pool, an offset, what moved and why. The first part names the causes."""
        events = []
        for pool, offset, changes, causes in restatements:
            starts = range(0, len(changes), CHANGES_IN_A_PART)
            events += [
                RatingChanged(
                    pool=pool,
                    offset=offset,
                    cause="restatement",
                    part=part,
                    parts=len(starts),
                    causes=[] if start else causes[:MOST_CAUSES],
                    changes=changes[start : start + CHANGES_IN_A_PART],
                )
                for part, start in enumerate(starts, 1)
            ]
        self.add(CHANGES, [event.pool.encode() for event in events], events)

    def add_records(self, topic: str, keys: StringColumn, values: StringColumn) -> None:
        self._records[topic].append(Records(keys, values))


def _rejection(batch: Batch, position: int, reason: str) -> Rejected:
    record = batch.records[position]
    quoted = record[:QUOTED_BYTES]
    text = quoted.decode(errors="replace")
    return Rejected(
        pool=pool_named_in(record),
        partition=batch.partition,
        offset=int(batch.offsets[position]),
        reason=reason,
        size=len(record),
        original=text,
        original_base64=None if text.encode() == quoted else quoted,
    )
