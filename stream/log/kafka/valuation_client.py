"""Asking the valuation worker, and waiting for its answer."""

import time
from collections.abc import Callable

import msgspec

from stream.errors import LogUnavailableError
from stream.events.valuation_parts import Assembly
from stream.events.valuations import Valuation, ValuationRequest, read_request
from stream.log.kafka.cluster import TopicPartition, home_partition
from stream.log.kafka.consumer_groups import has_members
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import VALUATION_REQUESTS, VALUATIONS
from stream.log.kafka.wire import records_of

GROUP = "value"

_STARTING_S = 5.0
_RESTARTING_S = 20.0
_LONGEST_SILENCE_S = 150.0


def partition_of(log: KafkaLog, request_id: str) -> TopicPartition:
    partitions = log.topic_partitions(VALUATION_REQUESTS)
    return partitions[home_partition(request_id.encode(), len(partitions))]


def ask_worker(
    log: KafkaLog, request: ValuationRequest, progress: Callable[[float], None] | None = None
) -> Valuation:
    """The request's id must be new. Nothing is sent unless a worker is running."""
    key, record = request.request_id.encode(), msgspec.json.encode(request)
    read_request(record)
    _wait_for_a_worker(log)
    cursor = log.end_of_outputs([VALUATIONS])
    log.send({partition_of(log, request.request_id): records_of([key], [record])})

    assembly, heard_at = Assembly(), time.monotonic()
    while True:
        outputs, cursor = log.outputs([VALUATIONS], cursor, wait_s=1.0)
        for output in outputs:
            if output.key == key:
                if answer := assembly.add(output.value):
                    return answer
                heard_at = time.monotonic()
        if progress:
            progress(assembly.done)
        silent_s = time.monotonic() - heard_at
        if silent_s > _LONGEST_SILENCE_S or (silent_s > _RESTARTING_S and not _has_worker(log)):
            raise LogUnavailableError(
                f"No valuation worker is answering at {log.cluster.address}. When `ratings worker "
                f"value` next runs, it will answer request {request.request_id} on "
                f"{log.cluster.name(VALUATIONS)}."
            )


def _wait_for_a_worker(log: KafkaLog) -> None:
    deadline = time.monotonic() + _STARTING_S
    while not _has_worker(log):
        if time.monotonic() > deadline:
            raise LogUnavailableError(
                f"No valuation worker is running at {log.cluster.address}. Start one with "
                f"`ratings worker value --log {log.cluster.address} --prefix {log.cluster.prefix}`."
            )
        time.sleep(0.25)


def _has_worker(log: KafkaLog) -> bool:
    return log.run(has_members(log.cluster, GROUP))
