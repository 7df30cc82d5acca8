"""Reading committed records by position, outside any consumer group."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import OffsetOutOfRangeError

from stream.errors import RatingsError
from stream.log.kafka.aiokafka_internals import deliver_whole_fetches, new_consumer
from stream.log.kafka.cluster import Cluster, Offsets, TopicPartition
from stream.log.kafka.fetches import Fetch

CONSUMER_OPTIONS: dict[str, Any] = {
    "isolation_level": "read_committed",
    "enable_auto_commit": False,
    # One request covers all of a broker's partitions, so an idle one holds up the rest this long.
    "fetch_max_wait_ms": 50,
    "max_partition_fetch_bytes": 256 * 1024,
}
_IDLE_S = 5.0  # An idle consumer goes on polling, so it is not kept for long.


class Readers:
    """Consumers that are lent out for one read at a time, and keep their position between reads."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._idle: list[tuple[dict[TopicPartition, int], AIOKafkaConsumer]] = []
        self._surveyor: AIOKafkaConsumer | None = None
        self._last_used = WeakKeyDictionary[AIOKafkaConsumer, float]()
        self._tidying: asyncio.Future[None] | None = None
        self._starting = asyncio.Lock()

    async def fetch(self, positions: Offsets, wait_s: float) -> list[Fetch]:
        """What follows the positions, under its topic's short name, or nothing after a wait."""
        async with (
            self._cluster.within(wait_s + 10),
            self._consumer_at(positions) as (at, consumer),
        ):
            try:
                delivered = await consumer.getmany(timeout_ms=wait_s * 1000)
            except OffsetOutOfRangeError as error:
                (partition, offset), *_ = error.args[0].items()
                raise RatingsError(
                    f"Partition {partition.partition} of {partition.topic} has no offset {offset}: "
                    "its records have expired, or the topic was deleted."
                ) from None
            fetches = [
                record.value._replace(topic=record.topic.removeprefix(self._cluster.prefix))
                for records in delivered.values()
                for record in records
            ]
            at.update(((fetch.topic, fetch.partition), fetch.end) for fetch in fetches)
            return fetches

    async def ends(
        self, partitions: Iterable[TopicPartition], *, committed: bool = False
    ) -> dict[TopicPartition, int]:
        """The offsets after all that has been written, or all that a reader can see so far."""
        named = {self._cluster.qualified(partition): partition for partition in partitions}
        async with self._cluster.within():
            if committed:
                async with self._consumer_at({}) as (_, consumer):
                    found = await consumer.end_offsets(list(named))
            else:
                found = await (await self._survey()).end_offsets(list(named))
        return {named[partition]: offset for partition, offset in found.items()}

    async def starts(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        named = {self._cluster.qualified(partition): partition for partition in partitions}
        async with self._cluster.within():
            found = await (await self._survey()).beginning_offsets(list(named))
        return {named[partition]: offset for partition, offset in found.items()}

    async def close(self) -> None:
        idle, self._idle = [consumer for _, consumer in self._idle], []
        await asyncio.gather(*map(_stop, filter(None, [*idle, self._surveyor])))

    async def _survey(self) -> AIOKafkaConsumer:
        async with self._starting:
            self._surveyor = self._surveyor or await self._start(isolation_level="read_uncommitted")
        return self._surveyor

    async def _start(self, **options: Any) -> AIOKafkaConsumer:
        options = self._cluster.client_options() | CONSUMER_OPTIONS | options
        consumer = new_consumer(auto_offset_reset="none", **options)
        try:
            await consumer.start()
        except BaseException:
            await _stop(consumer)
            raise
        deliver_whole_fetches(consumer)
        return consumer

    @asynccontextmanager
    async def _consumer_at(
        self, positions: Offsets
    ) -> AsyncIterator[tuple[dict[TopicPartition, int], AIOKafkaConsumer]]:
        fitting = [i for i, (at, _) in enumerate(self._idle) if at.keys() == positions.keys()]
        exact = [i for i in fitting if self._idle[i][0] == positions]
        at, consumer = (
            self._idle.pop((exact or fitting)[0]) if fitting else ({}, await self._start())
        )
        try:
            if not at and positions:
                consumer.assign([self._cluster.qualified(partition) for partition in positions])
            for partition, offset in positions.items():
                if at.get(partition) != offset:
                    consumer.seek(self._cluster.qualified(partition), offset)
            at = dict(positions)
            yield at, consumer
        except BaseException:
            await _stop(consumer)
            raise
        self._idle.append((at, consumer))
        self._last_used[consumer] = time.monotonic()
        self._tidying = self._tidying or asyncio.ensure_future(self._tidy())

    async def _tidy(self) -> None:
        while True:
            await asyncio.sleep(_IDLE_S)
            oldest = time.monotonic() - _IDLE_S
            unused = [consumer for _, consumer in self._idle if self._last_used[consumer] < oldest]
            self._idle = [idle for idle in self._idle if idle[1] not in unused]
            await asyncio.gather(*map(_stop, unused))


async def _stop(consumer: AIOKafkaConsumer) -> None:
    # Stopping can wait on a broker that has gone, and can leak the cancellation of its own tasks.
    stopping = asyncio.ensure_future(consumer.stop())
    await asyncio.wait([stopping], timeout=1)
    stopping.cancel()
    with suppress(asyncio.CancelledError, asyncio.InvalidStateError):
        stopping.exception()
