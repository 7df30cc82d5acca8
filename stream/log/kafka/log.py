"""The Kafka log."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from stream.columns.strings import StringColumn
from stream.errors import LogLostError, RatingsError
from stream.events.outputs import Checkpoint, TableRow
from stream.ledger.outbox import TABLE, Records, pool_key_start
from stream.log.contract import Cursor, Inputs, Log, Output, Positions
from stream.log.kafka import topics
from stream.log.kafka.checkpoints import decode, last_checkpoints
from stream.log.kafka.cluster import Cluster, Offsets, TopicPartition, home_partition
from stream.log.kafka.connection import Connection
from stream.log.kafka.identity import find_loss, read_identity, record_identity
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import Writes
from stream.log.kafka.wire import HEADER_BYTES, RecordBatch, record_batches

_TOMBSTONES_LAST_S = 3600.0  # By default, compaction keeps them for a day.


class RecordTooLargeError(RatingsError):
    """Even alone and compressed, it is over its topic's limit."""


class KafkaLog(Connection, Log):
    """One that has lost a topic still opens and gives its inputs, so that it can be exported."""

    def __init__(self, address: str, prefix: str) -> None:
        super().__init__(Cluster(address, prefix))
        try:
            self._open()
        except BaseException:
            self.close()
            raise
        self.partitions = self.topics[RESULTS].partitions
        self.identity = self.topics[RESULTS].id or None

    def _open(self) -> None:
        for _ in range(2):  # What looks like a loss may be another process setting the log up.
            self.find_topics()
            identity = read_identity(self)
            self._has_identity, self._loss = identity is not None, find_loss(self, identity)
            self._first_results = {RESULTS: identity.topics[RESULTS]} if identity else {}
            if not self._loss:
                self.topics = self.run(topics.create_missing(self.admin, self.topics))
                break
        if RESULTS not in self.topics:
            raise LogLostError(topics.deleted(self.cluster, RESULTS))
        self._read_settings()

    def _read_settings(self) -> None:
        self.settings = self.run(topics.read_settings(self.admin, self.cluster, self.topics))
        # Until the topics are sound, the way to mend an unused one may be to delete it.
        if not (self._has_identity or self._loss or self.settings.fault):
            self.run(record_identity(self))
            self._has_identity = True

    def _require_whole(self) -> None:
        if self._loss:
            raise LogLostError(self._loss)

    def check(self) -> None:
        self._require_whole()
        self.require_same_topics(now=True)
        self._read_settings()
        last, now = last_checkpoints(self), self.topics[RESULTS].partitions
        for before in {self.partitions, *(stored.partitions for stored in last.values())} - {now}:
            fault = topics.changed_partitions(self.cluster, now, before)
            self.settings = self.settings._replace(fault=fault)
        if self.settings.fault:
            raise RatingsError(self.settings.fault)
        self._require_every_input(last)

    def check_inputs(self) -> None:
        self.require_same_topics(now=True)
        if loss := topics.first_loss(self.cluster, self._first_results, self.topics):
            raise LogLostError(loss)
        self._require_every_input(last_checkpoints(self))

    def _require_every_input(self, last: Mapping[int, Checkpoint]) -> None:
        results = self.topic_partitions(RESULTS)
        starts, ends = self.starts(results), self.ends(results)
        for (_, number), start in starts.items():
            rated = last[number].next_offset if number in last else 0
            if start:
                damage = f"has lost its first {start:,} records"
            elif rated > ends[RESULTS, number]:
                damage = f"ends before offset {rated:,}, which has been rated"
            else:
                continue
            raise LogLostError(
                f"Partition {number} of {self.cluster.name(RESULTS)} {damage}, and ratings need "
                f"its whole history. {topics.restore_a_backup()}"
            )

    def home_of(self, pool: str) -> int:
        return home_partition(pool.encode(), self.partitions)

    def homes_as_rated(self) -> Callable[[str], int]:
        counts = [stored.partitions for stored in last_checkpoints(self).values()]
        counts += [len(self.topic_partitions(CHECKPOINTS)) or self.partitions, self.partitions]
        return lambda pool: home_partition(pool.encode(), min(counts))

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        self._require_whole()
        if self.settings.fault:
            raise RatingsError(self.settings.fault)
        numbers = {pool: number for number, pool in enumerate(set(pools))}
        keys, homes = StringColumn.of_strings(list(numbers)), list(map(self.home_of, numbers))
        pool_of = np.fromiter(map(numbers.__getitem__, pools), "i4", len(records))
        home_of, values = np.array(homes, "i4")[pool_of], np.array(records, object)

        def batches_for(partition: int) -> tuple[TopicPartition, list[RecordBatch]]:
            chosen = np.flatnonzero(home_of == partition)
            some = Records(keys.take(pool_of[chosen]), StringColumn.of(values[chosen].tolist()))
            return (RESULTS, partition), self.batches(RESULTS, some)

        with ThreadPoolExecutor(2) as compressing:
            writes = dict(compressing.map(batches_for, set(homes)))
        return {partition: offset for (_, partition), offset in self._write(writes).items()}

    def send(self, records: Mapping[TopicPartition, Records]) -> dict[TopicPartition, int]:
        """Write to any of our topics in one transaction. Returns each partition's last offset."""
        return self._write({to: self.batches(to[0], some) for to, some in records.items()})

    def _write(self, writes: Writes) -> dict[TopicPartition, int]:
        if not writes:
            return {}
        self.require_same_topics(now=True)
        return self.run(self._publisher.write(writes, self.settings.longest_transaction_s))

    def batches(self, topic: str, records: Records) -> list[RecordBatch]:
        """Each within the topic's `max.message.bytes`."""
        limit = self.settings.max_message_bytes[topic]
        batches = record_batches(records, limit)
        if (largest := HEADER_BYTES + max((len(b.body) for b in batches), default=0)) > limit:
            raise RecordTooLargeError(
                f"A record takes {largest:,} bytes, and {self.cluster.name(topic)} accepts "
                f"{limit:,}. Raise that topic's max.message.bytes."
            )
        return batches

    def inputs(self, start: Positions, *, wait: bool = True) -> Iterator[Inputs]:
        """Without `wait`, it stops before the first record of any transaction that is open."""
        ends = self.ends(self.topic_partitions(RESULTS), committed=not wait)
        yield from self.inputs_within(start, {p: end for (_, p), end in ends.items()})

    def inputs_within(self, starts: Positions, ends: Positions) -> Iterator[Inputs]:
        first, last = ({(RESULTS, p): at for p, at in some.items()} for some in (starts, ends))
        for fetch in self.read(first, last):
            yield fetch.inputs()

    def outputs(
        self, topics: Sequence[str], cursor: Cursor, wait_s: float = 0.0
    ) -> tuple[list[Output], Cursor]:
        self._require_whole()
        deadline, partitions = time.monotonic() + wait_s, self.topic_partitions(*topics)
        unread = [partition for partition in partitions if not cursor.get(partition)]
        at = {partition: cursor.get(partition, 0) for partition in partitions}
        at |= self.starts(unread) if unread else {}
        while True:
            left_s = deadline - time.monotonic()
            if left_s <= 0:
                ends = self.ends(partitions, committed=True)
                if all(at[partition] >= ends[partition] for partition in partitions):
                    return [], {**cursor, **at}
            fetches = self.fetch(at, left_s if left_s > 0 else 0.2)
            at |= {(fetch.topic, fetch.partition): fetch.end for fetch in fetches}
            found = [
                Output(fetch.topic, fetch.partition, *record)
                for fetch in sorted(fetches, key=lambda fetch: topics.index(fetch.topic))
                for record in fetch.records()
            ]
            if found:
                return found, {**cursor, **at}

    def end_of_outputs(self, topics: Sequence[str], *, pending: bool = False) -> Cursor:
        self._require_whole()
        return self.ends(self.topic_partitions(*topics), committed=not pending)

    def table(self, partition: int | None = None) -> list[TableRow]:
        self._require_whole()
        partitions = self.topic_partitions(TABLE) if partition is None else [(TABLE, partition)]
        return self._decoded(self._latest_rows(self.starts(partitions))[0].values())

    def table_changes(self, partition: int, since: int | None) -> tuple[dict[bytes, bytes], int]:
        """Each key's last row from an offset on, or from the start, and the offset after them."""
        self._require_whole()
        starts = self.starts([place := (TABLE, partition)])
        latest, ends = self._latest_rows({place: max(starts[place], since or 0)})
        return latest, ends[place]

    def table_reader(self, pool: str) -> Callable[[], list[TableRow]]:
        """The first call reads the pool's partition, and later ones only what is new in it."""
        rows, start = dict[bytes, bytes](), pool_key_start(pool)
        since, read_at = None, -math.inf

        def read() -> list[TableRow]:
            nonlocal since, read_at
            if (now := time.time()) - read_at > _TOMBSTONES_LAST_S:
                rows.clear()
                since = None
            (changes, since), read_at = self.table_changes(self.home_of(pool), since), now
            rows.update(change for change in changes.items() if change[0].startswith(start))
            return self._decoded(rows.values())

        return read

    def _latest_rows(self, starts: Offsets) -> tuple[dict[bytes, bytes], Offsets]:
        latest = dict[bytes, bytes]()
        # The first end covers all that has been committed, but may fall inside a transaction.
        for committed in (False, True):
            ends = self.ends(list(starts), committed=committed)
            for fetch in self.read(starts, ends):
                latest.update(zip(fetch.keys, fetch.values, strict=True))
            starts = ends
        return latest, starts

    def _decoded(self, rows: Iterable[bytes]) -> list[TableRow]:
        return [decode(self.cluster, TABLE, row, TableRow) for row in rows if row]

    def checkpoints(self) -> Positions:
        last = last_checkpoints(self)
        return {p: last[p].next_offset if p in last else 0 for p in range(self.partitions)}

    def end_of_inputs(self) -> Positions:
        return {p: offset for (_, p), offset in self.ends(self.topic_partitions(RESULTS)).items()}
