"""Knowing that a log's topics are the ones that it began with.

Offsets cannot tell: a topic that is deleted and created again grows past any checkpoint. So the
first process to meet a log records Kafka's id for each topic, and every later one compares them.
"""

import msgspec

from stream.events.outputs import FORMAT_VERSION, Identity
from stream.ledger.outbox import CHANGES, MATCHES, TABLE
from stream.log.kafka.aiokafka_internals import abandon, new_producer
from stream.log.kafka.checkpoints import decode_versioned, last_checkpoints
from stream.log.kafka.connection import Connection
from stream.log.kafka.topics import ALL_TOPICS, CHECKPOINTS, IDENTITY, deleted, first_loss

_FORMAT_1_TOPICS = [name for name in ALL_TOPICS if name not in (MATCHES, IDENTITY)]


def read_identity(log: Connection) -> Identity | None:
    if partitions := log.topic_partitions(IDENTITY)[:1]:
        for fetch in log.read(log.starts(partitions), log.ends(partitions)):
            if fetch.values:
                return decode_versioned(log.cluster, IDENTITY, fetch.values[0], Identity)
    return None


async def record_identity(log: Connection) -> None:
    """Processes that race to do this write the same record, so it needs no transaction."""
    identity = Identity(FORMAT_VERSION, {name: topic.id for name, topic in log.topics.items()})
    producer = new_producer(acks="all", **log.cluster.client_options())
    try:
        async with log.cluster.within(needs="Write"):
            await producer.start()
            topic, value = log.cluster.name(IDENTITY), msgspec.json.encode(identity)
            await producer.send_and_wait(topic, value, b"identity", partition=0)
    finally:
        await abandon(producer)


def find_loss(log: Connection, identity: Identity | None) -> str | None:
    """Which topic has been deleted, with the remedy. Missing ones of an unused log are no loss."""
    if identity:
        return first_loss(log.cluster, identity.topics, log.topics)
    if not any(log.ends(log.topic_partitions(CHECKPOINTS, TABLE, CHANGES)).values()):
        return None
    if any(checkpoint.format > 1 for checkpoint in last_checkpoints(log).values()):
        return deleted(log.cluster, IDENTITY)
    return first_loss(log.cluster, dict.fromkeys(_FORMAT_1_TOPICS, ""), log.topics)
