"""The Kafka log. Its methods block, and run aiokafka on a thread of their own."""

import asyncio
import logging
import threading
import time
import uuid
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
import numpy as np

from stream.columns.packed import Packed
from stream.columns.strings import StringColumn
from stream.errors import LogUnavailableError, RatingsError
from stream.events.outputs import FORMAT_VERSION, Checkpoint, TableRow
from stream.ledger.outbox import TABLE, Records
from stream.log.contract import Cursor, Inputs, Log, Output, Positions
from stream.log.kafka import topics
from stream.log.kafka.cluster import Cluster, home_partition
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.reading import Readers
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import (
    TRANSACTION_TIMEOUT_S,
    Place,
    TransactionalProducer,
    Writes,
)
from stream.log.kafka.wire import RecordBatch, record_batches

Answer = TypeVar("Answer")

# Other producers' transactions time out after a minute, unless they asked for longer.
_OPEN_TRANSACTION_WAIT_S = 75.0
_LONGEST_TRANSACTION_S = 900.0  # A broker's default limit.
_SLOWEST_BATCHES_PER_S = 4

# Without a handler, Python would print aiokafka's every retry.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


class _Versioned(msgspec.Struct):
    format: int


class KafkaLog(Log):
    def __init__(self, address: str, prefix: str) -> None:
        self.cluster = Cluster(address, prefix)
        self._loop = asyncio.new_event_loop()
        # aiokafka leaves failures that it has already reported on futures that nobody awaits.
        self._loop.set_exception_handler(lambda *_: None)
        self._thread = threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True)
        self._thread.start()
        self._readers = Readers(self.cluster)
        self._writer: TransactionalProducer | None = None
        self._writing = asyncio.Lock()
        self._homes: dict[str, int] = {}
        try:
            self._topics = self.run(topics.prepare_topics(self.cluster))
        except BaseException:
            self.close()
            raise
        self.partitions = self._topics.partitions[RESULTS]

    def run(self, step: Coroutine[Any, Any, Answer]) -> Answer:
        """Run a coroutine on the log's own loop."""
        running = asyncio.run_coroutine_threadsafe(step, self._loop)
        try:
            return running.result()
        finally:
            running.cancel()

    def topic_partitions(self, *names: str) -> list[Place]:
        return [(name, p) for name in names for p in range(self._topics.partitions[name])]

    def check(self) -> None:
        self._topics = self.run(topics.prepare_topics(self.cluster))
        last = self.last_checkpoints(self.ends(self.topic_partitions(CHECKPOINTS), committed=True))
        now = self._topics.partitions[RESULTS]
        for before in {self.partitions, *(stored.partitions for stored in last.values())} - {now}:
            fault = topics.changed_partitions(self.cluster, now, before)
            self._topics = replace(self._topics, fault=fault)
        if self._topics.fault:
            raise RatingsError(self._topics.fault)
        for (_, partition), start in self.starts(self.topic_partitions(RESULTS)).items():
            if start:
                raise RatingsError(
                    f"Partition {partition} of {self.cluster.name(RESULTS)} has lost its first "
                    f"{start:,} records, and ratings need them all. Publish your last "
                    "`ratings export`, or the original files, under another --prefix."
                )

    def home_of(self, pool: str) -> int:
        if pool not in self._homes:
            self._homes[pool] = home_partition(pool.encode(), self.partitions)
        return self._homes[pool]

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        if self._topics.fault:
            raise RatingsError(self._topics.fault)
        numbers = {pool: number for number, pool in enumerate(set(pools))}
        keys, homes = (
            StringColumn.of_strings(list(numbers)),
            [self.home_of(pool) for pool in numbers],
        )
        pool_of = np.fromiter(map(numbers.__getitem__, pools), "i4", len(records))
        home_of, values = np.array(homes, "i4")[pool_of], np.array(records, object)

        def batches_for(partition: int) -> tuple[Place, list[RecordBatch]]:
            chosen = np.flatnonzero(home_of == partition)
            some = Records(keys.take(pool_of[chosen]), Packed.of(values[chosen].tolist()).texts)
            return (RESULTS, partition), record_batches(some)

        with ThreadPoolExecutor(2) as compressing:
            writes = dict(compressing.map(batches_for, set(homes)))
        written = self.run(self._commit(writes)) if writes else {}
        return {partition: offset for (_, partition), offset in written.items()}

    def send(self, records: Mapping[Place, Records]) -> dict[Place, int]:
        """Write to any of our topics in one transaction. Returns each partition's last offset."""
        writes = {place: record_batches(some) for place, some in records.items()}
        return self.run(self._commit(writes)) if writes else {}

    async def _commit(self, writes: Writes) -> dict[Place, int]:
        name = f"publisher-{uuid.uuid4().hex}"
        extra_s = sum(map(len, writes.values())) // _SLOWEST_BATCHES_PER_S
        if extra_s > 1:
            timeout_s = min(TRANSACTION_TIMEOUT_S + extra_s, _LONGEST_TRANSACTION_S)
            async with TransactionalProducer(self.cluster, name, timeout_s) as writer:
                return await writer.commit(writes)
        async with self._writing:
            writer, self._writer = (
                self._writer or await TransactionalProducer(self.cluster, name).open(),
                None,
            )
            try:
                offsets = await writer.commit(writes)
            except BaseException:
                await writer.close()
                raise
            self._writer = writer
            return offsets

    def starts(self, places: Sequence[Place]) -> dict[Place, int]:
        return self.run(self._readers.starts(places))

    def ends(self, places: Sequence[Place], *, committed: bool = False) -> dict[Place, int]:
        """The offsets after all that has been written, or all that a reader can see so far."""
        return self.run(self._readers.ends(places, committed=committed))

    def read(self, starts: Mapping[Place, int], ends: Mapping[Place, int]) -> Iterator[Fetch]:
        """Every committed record between two sets of offsets, waiting for open transactions."""
        at = {place: starts.get(place, 0) for place in ends}
        moved_at = time.monotonic()
        while behind := [place for place in ends if at[place] < ends[place]]:
            fetches = self.run(self._readers.fetch(at, wait_s=1.0))
            for fetch in fetches:
                place = fetch.topic, fetch.partition
                at[place] = fetch.end
                if fetch.start < ends[place]:
                    yield fetch.between(0, ends[place])
                    moved_at = time.monotonic()
            if (stalled_s := time.monotonic() - moved_at) > 1.0:
                self.ends(behind)  # Raises if the broker has gone.
                if stalled_s > _OPEN_TRANSACTION_WAIT_S:
                    raise LogUnavailableError(
                        f"An open transaction has held up {self.cluster.name(behind[0][0])} at "
                        f"{self.cluster.address} for {stalled_s:.0f} s. Try again when it ends."
                    )

    def inputs(self, start: Positions, *, wait: bool = True) -> Iterator[Inputs]:
        """Without `wait`, it stops before the first record of any transaction that is open."""
        starts = {(RESULTS, partition): offset for partition, offset in start.items()}
        ends = self.ends(self.topic_partitions(RESULTS), committed=not wait)
        for fetch in self.read(starts, ends):
            yield fetch.inputs()

    def outputs(
        self, topics: Sequence[str], cursor: Cursor, wait_s: float = 0.0
    ) -> tuple[list[Output], Cursor]:
        deadline, places = time.monotonic() + wait_s, self.topic_partitions(*topics)
        unread = [place for place in places if not cursor.get(place)]
        at = {place: cursor.get(place, 0) for place in places}
        at |= self.starts(unread) if unread else {}
        while True:
            left_s = deadline - time.monotonic()
            if left_s <= 0:
                ends = self.ends(places, committed=True)
                if all(at[place] >= ends[place] for place in places):
                    return [], {**cursor, **at}
            fetches = self.run(self._readers.fetch(at, left_s if left_s > 0 else 0.2))
            at |= {(fetch.topic, fetch.partition): fetch.end for fetch in fetches}
            found = [
                Output(fetch.topic, fetch.partition, *record)
                for fetch in sorted(fetches, key=lambda fetch: topics.index(fetch.topic))
                for record in fetch.records()
            ]
            if found:
                return found, {**cursor, **at}

    def end_of_outputs(self, topics: Sequence[str], *, pending: bool = False) -> Cursor:
        return self.ends(self.topic_partitions(*topics), committed=not pending)

    def table(self, partition: int | None = None) -> list[TableRow]:
        places = self.topic_partitions(TABLE) if partition is None else [(TABLE, partition)]
        latest, starts = dict[bytes, bytes](), self.starts(places)
        # The first end covers all that has been committed, but may fall inside a transaction.
        for committed in (False, True):
            ends = self.ends(places, committed=committed)
            for fetch in self.read(starts, ends):
                latest.update(zip(fetch.keys, fetch.values, strict=True))
            starts = ends
        return [self._decode(row, TableRow, TABLE) for row in latest.values() if row]

    def checkpoints(self) -> Positions:
        ends = self.ends(self.topic_partitions(CHECKPOINTS), committed=True)
        found = self.last_checkpoints(ends)
        return {p: found[p].next_offset if p in found else 0 for _, p in ends}

    def last_checkpoints(self, ends: Mapping[Place, int]) -> dict[int, Checkpoint]:
        """Read back from the end, further each time: the last records may have been aborted."""
        found: dict[int, Checkpoint] = {}
        firsts, reach = self.starts(list(ends)), 16
        while ends:
            starts = {place: max(firsts[place], end - reach) for place, end in ends.items()}
            for fetch in self.read(starts, ends):
                if fetch.values:
                    stored = self._decode(fetch.values[-1], _Versioned, CHECKPOINTS).format
                    if stored > FORMAT_VERSION:
                        raise RatingsError(
                            f"These topics have format {stored}, and this release reads up to "
                            f"{FORMAT_VERSION}. Upgrade rating-stream."
                        )
                    found[fetch.partition] = self._decode(fetch.values[-1], Checkpoint, CHECKPOINTS)
            ends = {p: at for p, at in starts.items() if p[1] not in found and at > firsts[p]}
            reach *= 16
        return found

    def _decode(self, record: bytes, kind: type[Answer], topic: str) -> Answer:
        try:
            return msgspec.json.decode(record, type=kind)
        except ValueError as error:
            raise RatingsError(
                f"{self.cluster.name(topic)} holds a record that no worker wrote ({error}). "
                + topics.MOVE_TO_NEW_TOPICS
            ) from None

    def end_of_inputs(self) -> Positions:
        return {p: offset for (_, p), offset in self.ends(self.topic_partitions(RESULTS)).items()}

    def close(self) -> None:
        if not self._loop.is_closed():
            self.run(self._close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _close(self) -> None:
        await self._readers.close()
        if self._writer:
            await self._writer.close()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=1)
