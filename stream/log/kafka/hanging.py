"""Ending a transaction of ours that the broker left half ended.

Kafka 4.3 and 4.4 can count a transaction as ended without marking it so in partitions that have
no leader (KAFKA-20734), as when the only broker restarts. Its records there stay hidden, and share
the fate of the producer's next transaction. So that one is made empty, and ended the right way.
"""

import asyncio
import logging

from stream.ledger.outbox import TOPICS
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import Place, TransactionalProducer

logger = logging.getLogger("stream.worker")


async def end_hanging_transaction(
    log: KafkaLog, partition: int, producer: TransactionalProducer
) -> None:
    """Call it after fencing, when no transaction of this partition's producer should be open."""
    own = [(topic, partition) for topic in (CHECKPOINTS, *TOPICS)]
    commit = await asyncio.to_thread(_must_commit, log, own)
    if commit is not None:
        ending = "Committing" if commit else "Aborting"
        logger.warning(
            "The broker left a transaction of partition %d open. %s it.", partition, ending
        )
        await producer.end_in([*own, *log.topic_partitions(RESULTS)], commit)


def _must_commit(log: KafkaLog, own: list[Place]) -> bool | None:
    """None if nothing hangs."""
    checkpoints = own[0]
    ends = log.ends(own)
    visible = log.ends(own, committed=True)
    hanging = [place for place in own if visible[place] < ends[place]]
    if not hanging:
        return None
    # A checkpoint is written last, so its transaction is whole; and it says how far that wrote.
    return checkpoints in hanging or any(
        visible[place] < last.written.get(place[0], 0)
        for last in log.last_checkpoints({checkpoints: ends[checkpoints]}).values()
        for place in hanging
    )
