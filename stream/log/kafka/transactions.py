"""Writing to Kafka, all or nothing."""

import asyncio
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Self, TypeAlias

from stream.errors import LogUnavailableError
from stream.log.kafka.aiokafka_internals import (
    PreparedBatch,
    abandon,
    add_to_transaction,
    new_producer,
)
from stream.log.kafka.cluster import PATIENCE_S, Cluster, Offsets, TopicPartition
from stream.log.kafka.wire import RecordBatch

Writes: TypeAlias = Mapping[TopicPartition, Sequence[RecordBatch]]

# How long a writer that was killed can hide later records from every reader.
TRANSACTION_TIMEOUT_S = 15.0
_BYTES_THAT_TAKE_TIME = 64 * 1024
_SLOWEST_BATCHES_PER_S = 4


class TransactionalProducer:
    """Begin, send and commit. After any error, close it and open another."""

    def __init__(
        self, cluster: Cluster, name: str, timeout_s: float = TRANSACTION_TIMEOUT_S
    ) -> None:
        self._cluster, self.name = cluster, name
        # A broker enforces a quota by leaving requests unanswered for a while.
        self._patience_s = max(PATIENCE_S, timeout_s / 6)
        self._producer = new_producer(
            transactional_id=cluster.name(name),
            transaction_timeout_ms=int(timeout_s * 1000),
            retry_backoff_ms=3,  # Even healthy commits are often told to retry.
            **cluster.client_options() | {"request_timeout_ms": int(self._patience_s * 1000)},
        )
        self._sending_offsets: asyncio.Future[None] | None = None
        self._began_at, self._bytes = 0.0, 0
        self.may_have_committed = False
        """Of the last transaction. If not, writing it again cannot give two copies."""

    async def open(self) -> Self:
        """Shut out every earlier producer of this name, and settle its last transaction."""
        try:
            async with self._cluster.within(needs="Write"):
                await self._producer.start()
        except BaseException:
            await self.close()
            raise
        return self

    async def begin(self, partitions: Iterable[TopicPartition]) -> None:
        """Naming every partition now adds them all in one request."""
        self._began_at, self._bytes, self.may_have_committed = time.monotonic(), 0, False
        async with self._cluster.within(needs="Write"):
            await self._producer.begin_transaction()
            for partition in partitions:
                add_to_transaction(self._producer, self._cluster.qualified(partition))

    def send_offsets(self, group: str, offsets: Offsets) -> None:
        """They travel beside the batches, and `commit` waits for them."""

        async def send() -> None:
            named = {self._cluster.qualified(p): offset for p, offset in offsets.items()}
            async with self._cluster.within(self._patience_s, needs="Read"):
                await self._producer.send_offsets_to_transaction(named, self._cluster.name(group))

        self._sending_offsets = asyncio.ensure_future(send())

    async def send(self, writes: Writes) -> dict[TopicPartition, int]:
        """Returns each partition's last offset, once every batch has been acknowledged.

        aiokafka itself would commit past a send that failed.
        """
        self._bytes += sum(len(batch.body) for batches in writes.values() for batch in batches)
        sends = {p: asyncio.ensure_future(self._send(p, b)) for p, b in writes.items() if b}
        try:
            return dict(zip(sends, await asyncio.gather(*sends.values()), strict=True))
        finally:
            for send in sends.values():
                send.cancel()

    async def _send(self, to: TopicPartition, batches: Sequence[RecordBatch]) -> int:
        topic, partition = self._cluster.qualified(to)
        for batch in batches:
            async with self._cluster.within(self._patience_s, needs="Write"):
                sent = self._producer.send_batch(PreparedBatch(batch), topic, partition=partition)
                stored = await (await sent)
        return int(stored.offset) + batch.records - 1

    async def commit(self) -> None:
        if self._sending_offsets:
            await self._sending_offsets
        self.may_have_committed = True
        async with self._cluster.within(self._patience_s, needs="Write"):
            await self._producer.commit_transaction()
        self._sending_offsets, self._bytes = None, 0

    async def abort(self) -> None:
        async with self._cluster.within(needs="Write"):
            await self._producer.abort_transaction()

    async def write(self, writes: Writes) -> dict[TopicPartition, int]:
        """A whole transaction. Returns each partition's last offset."""
        await self.begin(writes)
        last_offsets = await self.send(writes)
        await self.commit()
        return last_offsets

    @property
    def ran_out_of_time(self) -> bool:
        """Ask after a failure: whether a longer timeout might have let the transaction finish."""
        is_large = self._bytes > _BYTES_THAT_TAKE_TIME
        return is_large and time.monotonic() - self._began_at >= PATIENCE_S

    async def close(self) -> None:
        if self._sending_offsets:
            self._sending_offsets.cancel()
        await abandon(self._producer)

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Publisher:
    """Writes for a command or a server. Small writes take turns on a producer that stays open."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._kept: TransactionalProducer | None = None
        self._turn = asyncio.Lock()

    async def write(self, writes: Writes, longest_s: float) -> dict[TopicPartition, int]:
        extra_s = sum(map(len, writes.values())) // _SLOWEST_BATCHES_PER_S
        if extra_s > 1:
            producer = await self._open(min(TRANSACTION_TIMEOUT_S + extra_s, longest_s))
            try:
                return await self._write(producer, writes, longest_s)
            finally:
                await producer.close()
        async with self._turn:
            if kept := self._kept:
                started = time.monotonic()
                try:
                    return await self._write(kept, writes, longest_s)
                except LogUnavailableError:
                    # A broker forgets a transactional id that is long idle, and says so at once.
                    if kept.may_have_committed or time.monotonic() - started > PATIENCE_S / 3:
                        raise
            self._kept = await self._open(TRANSACTION_TIMEOUT_S)
            return await self._write(self._kept, writes, longest_s)

    async def _write(
        self, producer: TransactionalProducer, writes: Writes, longest_s: float
    ) -> dict[TopicPartition, int]:
        try:
            return await producer.write(writes)
        except BaseException as error:
            if producer is self._kept:
                self._kept = None
            await producer.close()
            can_retry = isinstance(error, LogUnavailableError) and not producer.may_have_committed
            if not (can_retry and producer.ran_out_of_time):
                raise
        async with TransactionalProducer(self._cluster, producer.name, longest_s) as patient:
            return await patient.write(writes)

    async def _open(self, timeout_s: float) -> TransactionalProducer:
        name = f"publisher-{uuid.uuid4().hex}"
        return await TransactionalProducer(self._cluster, name, timeout_s).open()

    async def close(self) -> None:
        if self._kept:
            await self._kept.close()
