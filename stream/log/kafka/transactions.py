"""Writing to Kafka, all or nothing."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Self, TypeAlias

from aiokafka import AIOKafkaProducer, TopicPartition

from stream.log.kafka.aiokafka_internals import PreparedBatch, abandon, include
from stream.log.kafka.cluster import PATIENCE_S, Cluster
from stream.log.kafka.wire import RecordBatch

Place: TypeAlias = tuple[str, int]
"""A topic, without its prefix, and a partition."""
Writes: TypeAlias = Mapping[Place, Sequence[RecordBatch]]

# How long a writer that was killed can hide later records from every reader.
TRANSACTION_TIMEOUT_S = 15.0


class TransactionalProducer:
    """A transactional producer. After any error, close it and open another."""

    def __init__(
        self, cluster: Cluster, name: str, timeout_s: float = TRANSACTION_TIMEOUT_S
    ) -> None:
        self._cluster = cluster
        self._producer = AIOKafkaProducer(
            transactional_id=cluster.name(name),
            transaction_timeout_ms=int(timeout_s * 1000),
            retry_backoff_ms=3,  # Even healthy commits are often told to retry.
            **cluster.client_options(),
        )

    async def open(self) -> Self:
        """Shut out every earlier producer of this name, and settle its last transaction."""
        try:
            async with self._cluster.within():
                await self._producer.start()
        except BaseException:
            await self.close()
            raise
        return self

    async def commit(
        self,
        writes: Writes,
        group: str = "",
        positions: Mapping[Place, int] | None = None,
        last_places: Sequence[Place] = (),
        last_word: Callable[[dict[Place, int]], Writes] = lambda _: {},
    ) -> dict[Place, int]:
        """Write the batches, and a group's positions. Returns each partition's last offset.

        `last_word` is given those offsets once the batches are stored, and writes to `last_places`.
        """
        producer, name = self._producer, self._cluster.name

        # 1. Begin.
        async with self._cluster.within():
            await producer.begin_transaction()

        # 2. Send, and wait for every acknowledgement: aiokafka would commit past a failed send.
        offsets = {TopicPartition(name(t), p): at for (t, p), at in (positions or {}).items()}
        committing_offsets = asyncio.ensure_future(self._send_offsets(offsets, name(group)))
        try:
            # One request adds them all, rather than one more for the last word.
            for topic, partition in (*writes, *last_places):
                include(producer, name(topic), partition)
            last_offsets = await self._send_all(writes)
            await self._send_all(last_word(last_offsets))
            await committing_offsets
        finally:
            committing_offsets.cancel()

        # 3. Commit.
        async with self._cluster.within():
            await producer.commit_transaction()
        return last_offsets

    async def end_in(self, places: Sequence[Place], commit: bool) -> None:
        """Commit or abort a transaction that includes some partitions and writes nothing."""
        producer = self._producer
        async with self._cluster.within():
            await producer.begin_transaction()
            for topic, partition in places:
                include(producer, self._cluster.name(topic), partition)
            await (producer.commit_transaction() if commit else producer.abort_transaction())

    async def _send_all(self, writes: Writes) -> dict[Place, int]:
        sending = {
            p: asyncio.ensure_future(self._send(p, some)) for p, some in writes.items() if some
        }
        try:
            return dict(zip(sending, await asyncio.gather(*sending.values()), strict=True))
        finally:
            for send in sending.values():
                send.cancel()

    async def _send(self, place: Place, batches: Sequence[RecordBatch]) -> int:
        topic, partition = self._cluster.name(place[0]), place[1]
        for batch in batches:
            async with self._cluster.within(PATIENCE_S):
                sent = self._producer.send_batch(PreparedBatch(batch), topic, partition=partition)
                stored = await (await sent)
        return int(stored.offset) + batch.records - 1

    async def _send_offsets(self, offsets: dict[TopicPartition, int], group: str) -> None:
        if offsets:
            async with self._cluster.within():
                await self._producer.send_offsets_to_transaction(offsets, group)

    async def close(self) -> None:
        await abandon(self._producer)

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()
