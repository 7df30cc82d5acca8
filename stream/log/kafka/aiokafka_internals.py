"""Every reach into aiokafka's private names. Each has a test, and the version is pinned."""

import asyncio
import time
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.producer import sender
from aiokafka.record import MemoryRecords

from stream.log.kafka.fetches import unpack
from stream.log.kafka.wire import RecordBatch

# A transaction that follows another at once is told to retry, and would wait 20 ms to do so.
sender.BACKOFF_OVERRIDE = 0.001
_BACKLOG_FROM = 1_000


def deliver_whole_fetches(consumer: AIOKafkaConsumer) -> None:
    """Make a started consumer give one ConsumerRecord for each fetch, with a Fetch as its value."""
    # A copy of aiokafka's method sees our two classes, so other consumers in the process do not.
    names = vars(fetcher) | {"MemoryRecords": _Answer, "PartitionRecords": _WholeFetch}
    method = FunctionType(fetcher.Fetcher._proc_fetch_request.__code__, names)
    consumer._fetcher._proc_fetch_request = MethodType(method, consumer._fetcher)


def pace_fetches(consumer: AIOKafkaConsumer, gap_s: float) -> None:
    """After a fetch of a live feed, wait before asking again. A backlog is not held up."""
    fetch, next_at = consumer._fetcher._proc_fetch_request, 0.0

    async def paced(assignment: Any, node: int, request: Any) -> bool:
        nonlocal next_at
        try:
            await asyncio.sleep(next_at - time.monotonic())
        except asyncio.CancelledError:
            return False  # As aiokafka's own method does.
        found: bool = await fetch(assignment, node, request)
        lags = (
            (assignment.state_value(TopicPartition(topic, partition)).highwater or 0) - offset
            for topic, partitions in request.topics
            for partition, offset, _ in partitions
        )
        if found and max(lags) < _BACKLOG_FROM:
            next_at = time.monotonic() + gap_s
        return found

    consumer._fetcher._proc_fetch_request = paced


class _Answer:
    """Stands in for MemoryRecords, which does not give its bytes back."""

    def __init__(self, data: bytes) -> None:
        batches = MemoryRecords(data)
        self.data, self.has_next, self.size_in_bytes = data, batches.has_next, batches.size_in_bytes


class _WholeFetch:
    """Stands in for PartitionRecords, which makes several objects for each record."""

    def __init__(
        self, place: TopicPartition, answer: _Answer, aborted: Any, offset: int, *_: Any
    ) -> None:
        self._place, self._answer, self._aborted = place, answer, aborted or ()
        self.next_fetch_offset = offset

    def __iter__(self) -> Iterator[ConsumerRecord]:
        topic, partition = self._place
        fetch = unpack(topic, partition, self.next_fetch_offset, self._answer.data, self._aborted)
        self.next_fetch_offset = fetch.end
        yield ConsumerRecord(*self._place, fetch.end - 1, 0, 0, None, fetch, None, 0, 0, ())


class PreparedBatch:
    """Stands in for aiokafka's BatchBuilder in `send_batch`."""

    def __init__(self, batch: RecordBatch) -> None:
        self._batch, self._built = batch, b""

    def _set_producer_state(self, producer_id: int, epoch: int, sequence: int) -> None:
        self._built = self._batch.with_header(producer_id, epoch, sequence)

    def _build(self) -> bytes:
        return self._built

    def record_count(self) -> int:
        return self._batch.records

    def close(self) -> None:
        """It is complete from the start."""

    def closed(self) -> bool:
        return True


async def abandon(producer: AIOKafkaProducer) -> None:
    """Close a producer at once. Its own `stop` waits for ever on a broker that has gone."""
    producer._closed = True
    if routine := producer._sender.sender_task:
        # The first cancellation only makes it wait for its requests.
        for _ in range(100):
            if routine.done():
                break
            routine.cancel()
            await asyncio.sleep(0)
        routine.add_done_callback(lambda done: done.cancelled() or done.exception())
    await producer.client.close()


def include(producer: AIOKafkaProducer, topic: str, partition: int) -> None:
    """Add a partition to the open transaction before anything is sent there."""
    producer._txn_manager.maybe_add_partition_to_txn(TopicPartition(topic, partition))


def request_rejoin(consumer: AIOKafkaConsumer) -> None:
    """Ask the group for a fresh assignment. Call it on the consumer's own loop."""
    consumer._coordinator.request_rejoin()
