"""Creating our topics, and checking that they still hold the whole history."""

import asyncio
import os
from dataclasses import dataclass
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from stream.errors import RatingsError
from stream.ledger.outbox import CHANGES, FORECASTS, MATCHES, REJECTED, TABLE
from stream.log.kafka.cluster import Cluster

RESULTS, CHECKPOINTS, IDENTITY = "results", "checkpoints", "identity"
VALUATION_REQUESTS, VALUATIONS = "valuation-requests", "valuations"
DEFAULT_PARTITIONS = 4

_FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_COMPACTED = {"cleanup.policy": "compact"}
# The open segment is never compacted, and whoever loads the table reads all of it.
_SMALL_SEGMENTS = {"segment.bytes": str(16 * 2**20)}
_REQUIRED = {RESULTS: _FOR_EVER, TABLE: _COMPACTED, CHECKPOINTS: _COMPACTED}
_CONFIGS = {
    # A feed may stamp its records with any time, and `recorded_at` is when the log took them.
    RESULTS: _FOR_EVER | {"message.timestamp.type": "LogAppendTime"},
    CHANGES: {},
    FORECASTS: {},
    MATCHES: {},
    TABLE: _COMPACTED | _SMALL_SEGMENTS,
    REJECTED: _FOR_EVER,
    CHECKPOINTS: _COMPACTED | _SMALL_SEGMENTS,
    VALUATION_REQUESTS: {},
    VALUATIONS: {},
    IDENTITY: _FOR_EVER,
}
_ALIGNED_WITH_RESULTS = (CHANGES, FORECASTS, MATCHES, TABLE, REJECTED, CHECKPOINTS)

MOVE_TO_NEW_TOPICS = (
    "Move the log to new topics: `ratings export` it, and `ratings publish` the file "
    "under another --prefix."
)


@dataclass(frozen=True)
class Topics:
    partitions: dict[str, int]
    fault: str | None
    """Why ratings from these topics could not be trusted, with the remedy."""


async def prepare_topics(cluster: Cluster) -> Topics:
    """Create those that are missing. Faust would give them one replica and let them expire."""
    admin = AIOKafkaAdminClient(**cluster.client_options())
    try:
        async with cluster.within():
            await admin.start()
            counts = await _partition_counts(admin, cluster)
            if counts.keys() < _CONFIGS.keys():
                await _create(admin, cluster, counts)
            while counts.keys() < _CONFIGS.keys() or not (
                configs := await _configs(admin, cluster)
            ):
                await asyncio.sleep(0.02)
                counts = await _partition_counts(admin, cluster)
    finally:
        await admin.close()
    return Topics(counts, _config_fault(cluster, configs) or _partition_fault(cluster, counts))


async def _partition_counts(admin: AIOKafkaAdminClient, cluster: Cluster) -> dict[str, int]:
    # Asking for topics by name would make some brokers create them, with the wrong settings.
    found = {topic["topic"]: len(topic["partitions"]) for topic in await admin.describe_topics()}
    return {topic: count for topic in _CONFIGS if (count := found.get(cluster.name(topic)))}


async def _create(admin: AIOKafkaAdminClient, cluster: Cluster, counts: dict[str, int]) -> None:
    wanted = os.environ.get("RATINGS_PARTITIONS") or str(DEFAULT_PARTITIONS)
    if not wanted.isdecimal() or not 1 <= int(wanted) <= 1000:
        raise RatingsError(f'RATINGS_PARTITIONS is "{wanted}", not a number from 1 to 1000.')
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    in_sync = {"min.insync.replicas": str(max(1, replicas - 1))}
    partitions = counts.get(RESULTS, int(wanted))
    response = await admin.create_topics(
        [
            NewTopic(cluster.name(topic), partitions, replicas, topic_configs=config | in_sync)
            for topic, config in _CONFIGS.items()
            if topic not in counts
        ]
    )
    for topic, code, *detail in response.topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            reason = next(filter(None, detail), for_code(code).__name__)
            raise RatingsError(f"Cannot create the topic {topic} at {cluster.address}: {reason}")


async def _configs(admin: AIOKafkaAdminClient, cluster: Cluster) -> dict[str, dict[str, Any]]:
    """Empty while a broker has yet to hear of a new topic."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, cluster.name(t)) for t in _REQUIRED]
    configs = {}
    for response in await admin.describe_configs(resources):
        for code, _, _, topic, entries in response.resources:
            if code and not for_code(code).retriable:
                raise for_code(code)(topic)
            if code:
                return {}
            configs[topic] = {entry[0]: entry[1] for entry in entries}
    return configs


def _config_fault(cluster: Cluster, configs: dict[str, dict[str, Any]]) -> str | None:
    for short_name, required in _REQUIRED.items():
        topic = cluster.name(short_name)
        wrong = {name: value for name, value in required.items() if configs[topic][name] != value}
        if wrong:
            found = ", ".join(f"{name}={configs[topic][name]}" for name in wrong)
            compacted = short_name == RESULTS and "cleanup.policy" in wrong
            return (
                f"The topic {topic} {'is compacted' if compacted else 'can expire'} ({found}), "
                "which would destroy history. Run: kafka-configs.sh --bootstrap-server "
                f"{cluster.address.removeprefix('kafka://')} --alter --topic {topic} --add-config "
                + ",".join(f"{name}={value}" for name, value in wrong.items())
            )
    return None


def _partition_fault(cluster: Cluster, counts: dict[str, int]) -> str | None:
    for topic in _ALIGNED_WITH_RESULTS:
        if counts[topic] < counts[RESULTS] or counts[CHECKPOINTS] != counts[RESULTS]:
            return changed_partitions(cluster, counts[RESULTS], counts[topic])
    return None


def changed_partitions(cluster: Cluster, now: int, before: int) -> str:
    return (
        f"The topic {cluster.name(RESULTS)} has {now} partitions, but was set up with {before}, "
        f"so pools would be parted from their history. {MOVE_TO_NEW_TOPICS}"
    )
