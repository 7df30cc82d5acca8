"""Every reach into aiokafka's private names. Each changes one client, and the version is pinned."""

import asyncio
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from aiokafka import (
    AIOKafkaClient,
    AIOKafkaConsumer,
    AIOKafkaProducer,
    ConsumerRecord,
    TopicPartition,
)
from aiokafka.errors import ConcurrentTransactions, KafkaError
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.transaction import AddPartitionsToTxnRequest

from stream.log.kafka.fetches import unpack
from stream.log.kafka.wire import RecordBatch

_RECONNECT_S = 0.25
_METADATA_GAP_S = 0.05
_BACKLOG_FROM = 1_000
_QUICK_RETRIES = 20


def restrain(client: AIOKafkaClient) -> None:
    """Keep a client from creating topics by asking after them, and from retrying without pause."""
    ready, next_at = client.ready, 0.0

    async def ready_or_pause(node: int, **options: Any) -> bool:
        if not (is_ready := bool(await ready(node, **options))):
            await asyncio.sleep(_RECONNECT_S)
        return is_ready

    async def update_metadata(metadata: Any, topics: set[str] | None) -> bool:
        nonlocal next_at
        await asyncio.sleep(next_at - time.monotonic())
        next_at = time.monotonic() + _METADATA_GAP_S
        request = MetadataRequest(list(topics) if topics else None, allow_auto_topic_creation=False)
        nodes = [broker.nodeId for broker in client.cluster.brokers()]
        for node in random.sample(nodes, len(nodes)):
            with suppress(KafkaError):
                if (response := await client.send(node, request)).brokers:
                    metadata.update_metadata(response)
                    return True
        return False

    client.ready, client._metadata_update = ready_or_pause, update_metadata


def new_consumer(**options: Any) -> AIOKafkaConsumer:
    consumer = AIOKafkaConsumer(**options)
    restrain(consumer._client)
    return consumer


def deliver_whole_fetches(consumer: AIOKafkaConsumer, gap_s: float = 0.0) -> None:
    """Make a started consumer give one ConsumerRecord for each fetch, with a Fetch as its value.

    After a fetch of a live feed it waits `gap_s` before it asks again. A backlog is not held up.
    """
    client, fetcher = consumer._client, consumer._fetcher
    send, fetch, next_at = client.send, fetcher._proc_fetch_request, 0.0
    responses: dict[int, Any] = {}

    async def send_and_keep(node: int, request: Any, **options: Any) -> Any:
        response = await send(node, request, **options)
        if isinstance(request, FetchRequest):
            responses[node] = response
        return response

    async def fetch_whole(assignment: Any, node: int, request: Any) -> bool:
        nonlocal next_at
        try:
            if (wait_s := next_at - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
        except asyncio.CancelledError:
            return False  # As aiokafka's own method does.
        found: bool = await fetch(assignment, node, request)
        response, lags = responses.pop(node, None), []
        for topic, partitions in response.topics if found else ():
            for partition, _, highwater, *rest in partitions:
                result = fetcher._records.get(TopicPartition(topic, partition))
                records = getattr(result, "_partition_records", None)
                if records and not isinstance(records, _WholeFetch):
                    start, aborted = records.next_fetch_offset, records._aborted_transactions
                    whole = _WholeFetch(topic, partition, start, rest[-1], aborted)
                    result._partition_records = whole
                    lags.append(highwater - start)
        if lags and max(lags) < _BACKLOG_FROM:
            next_at = time.monotonic() + gap_s
        return found

    client.send, fetcher._proc_fetch_request = send_and_keep, fetch_whole


class _WholeFetch:
    """Stands in for PartitionRecords, which makes several objects for each record."""

    def __init__(self, topic: str, partition: int, start: int, data: bytes, aborted: Any) -> None:
        self._topic, self._partition, self._data, self._aborted = topic, partition, data, aborted
        self.next_fetch_offset = start

    def __iter__(self) -> Iterator[ConsumerRecord]:
        topic, partition = self._topic, self._partition
        fetch = unpack(topic, partition, self.next_fetch_offset, self._data, self._aborted)
        self.next_fetch_offset = fetch.end
        yield ConsumerRecord(topic, partition, fetch.end - 1, 0, 0, None, fetch, None, 0, 0, ())


def request_rejoin(consumer: AIOKafkaConsumer) -> None:
    """Ask the group for a fresh assignment. Call it on the consumer's own loop."""
    consumer._coordinator.request_rejoin()


def new_producer(**options: Any) -> AIOKafkaProducer:
    """A transaction that follows another at once is told to retry, and would wait 20 ms to."""
    producer = AIOKafkaProducer(**options)
    restrain(producer.client)
    send = producer.client.send

    async def send_and_retry(node: int, request: Any, **options: Any) -> Any:
        response = await send(node, request, **options)
        for _ in range(_QUICK_RETRIES if isinstance(request, AddPartitionsToTxnRequest) else 0):
            codes = {code for _, partitions in response.errors for _, code in partitions}
            if ConcurrentTransactions.errno not in codes:
                break
            await asyncio.sleep(0.001)
            response = await send(node, request, **options)
        return response

    producer.client.send = send_and_retry
    return producer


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


def add_to_transaction(producer: AIOKafkaProducer, partition: TopicPartition) -> None:
    """Add a partition to the open transaction before anything is sent there."""
    producer._txn_manager.maybe_add_partition_to_txn(partition)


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
    # Requests that were in flight outlive the routine, and some retry until they are answered.
    producer.client.ready = producer.client.send = _cancelled
    await producer.client.close()


async def _cancelled(*_: Any, **__: Any) -> None:
    raise asyncio.CancelledError
