"""Ending transactions that the broker left half ended.

Kafka 4.3 and 4.4 can count a transaction as ended without marking it so in partitions that have
no leader (KAFKA-20734), as when the only broker restarts. Its records there stay hidden, as do all
later ones, and they share the fate of the producer's next transaction.
"""

import asyncio
import logging
import time
from typing import Any

from aiokafka.errors import for_code
from msgspec import Struct

from stream.ledger.outbox import TOPICS
from stream.log.kafka import protocol
from stream.log.kafka.checkpoints import last_checkpoints
from stream.log.kafka.cluster import TopicPartition
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import CHECKPOINTS, RESULTS, VALUATION_REQUESTS, VALUATIONS
from stream.log.kafka.transactions import TransactionalProducer

_ENDED = {"Empty", "CompleteCommit", "CompleteAbort", "Dead"}

logger = logging.getLogger("stream.worker")


async def end_own_transaction(
    log: KafkaLog, partition: int, producer: TransactionalProducer
) -> None:
    """End a rating worker's with an empty one. Call it after fencing, when none should be open."""
    own = [(topic, partition) for topic in (CHECKPOINTS, *TOPICS)]
    commit = await asyncio.to_thread(_must_commit, log, own)
    if commit is not None:
        ending = "Committing" if commit else "Aborting"
        logger.warning(
            "The broker left a transaction of partition %d open. %s it.", partition, ending
        )
        await producer.begin([*own, *log.topic_partitions(RESULTS)])
        await (producer.commit() if commit else producer.abort())


def _must_commit(log: KafkaLog, own: list[TopicPartition]) -> bool | None:
    """None if nothing hangs."""
    checkpoints = own[0]
    ends = log.ends(own)
    visible = log.ends(own, committed=True)
    hanging = [partition for partition in own if visible[partition] < ends[partition]]
    if not hanging:
        return None
    # A checkpoint is written last, so its transaction is whole; and it says how far that wrote.
    return checkpoints in hanging or any(
        visible[topic, partition] < last.written.get(topic, 0)
        for last in last_checkpoints(log, {checkpoints: ends[checkpoints]}).values()
        for topic, partition in hanging
    )


class OpenTransaction(Struct, frozen=True):
    topic: str
    partition: int
    first_offset: int
    producer_id: int
    committed: bool
    """False if its producer may yet end it, so that it was left alone."""


async def commit_hanging_transactions(log: KafkaLog) -> list[OpenTransaction]:
    """Commit those of feeds and publishers that nothing else will end.

    Their producers may have been told that they were committed, and the broker no longer knows.
    To abort would lose such records; to commit keeps some that, at worst, will be sent again.
    """
    found = []
    topics = await log.admin.describe([RESULTS, VALUATION_REQUESTS, VALUATIONS])
    for short_name, topic in topics.items():
        name = log.cluster.name(short_name)
        for partition, leader in enumerate(topic.leaders):
            for producer in await _in_transaction(log, name, partition, leader):
                # Looking again rules out a transaction that ended in the usual way meanwhile.
                hangs = await _has_ended(log, producer) and (
                    producer in await _in_transaction(log, name, partition, leader)
                )
                if hangs:
                    marker = protocol.commit_marker(name, partition, producer)
                    async with log.cluster.within(needs="Alter"):
                        (reply,) = (await log.admin.ask(leader, marker)).to_object()["markers"]
                        _only_partition_in(reply)
                first_offset, producer_id = producer["first_offset"], producer["producer_id"]
                found.append(OpenTransaction(name, partition, first_offset, producer_id, hangs))
    return found


async def _in_transaction(
    log: KafkaLog, topic: str, partition: int, leader: int
) -> list[dict[str, Any]]:
    async with log.cluster.within(needs="Read"):
        response = await log.admin.ask(leader, protocol.describe_producers(topic, partition))
        producers = _only_partition_in(response.to_object())["producers"]
    return [producer for producer in producers if producer["first_offset"] >= 0]


async def _has_ended(log: KafkaLog, producer: dict[str, Any]) -> bool:
    """Its coordinator says so, or it is older than any transaction may be."""
    if time.time() - producer["last_timestamp"] / 1000 > log.settings.longest_transaction_s + 60:
        return True
    request = protocol.list_transactions(producer["producer_id"])
    async with log.cluster.within():
        responses = [await log.admin.ask(node, request) for node in await log.admin.nodes()]
    states = {found["state"] for reply in responses for found in reply.to_object()["transactions"]}
    return bool(states) and states <= _ENDED


def _only_partition_in(response: dict[str, Any]) -> Any:
    (topic,) = response["topics"]
    (partition,) = topic["partitions"]
    if partition["error_code"]:
        raise for_code(partition["error_code"])(topic["topic"])
    return partition
