"""Creating our topics, and checking that they are set up to keep the whole history."""

import asyncio
import os
from collections.abc import Mapping
from typing import NamedTuple

from stream.errors import RatingsError, option
from stream.ledger.outbox import CHANGES, FORECASTS, MATCHES, REJECTED, TABLE, TOPICS
from stream.log.kafka.admin import Admin, Config, Topic
from stream.log.kafka.cluster import Cluster

RESULTS, CHECKPOINTS, IDENTITY = "results", "checkpoints", "identity"
VALUATION_REQUESTS, VALUATIONS = "valuation-requests", "valuations"
DEFAULT_PARTITIONS = 4

_FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_COMPACTED = {"cleanup.policy": "compact"}
# The open segment is never compacted, and whoever loads the table reads all of it. Confluent Cloud
# allows no smaller.
_SMALL_SEGMENTS = {"segment.bytes": str(50 * 2**20)}
_REQUIRED = {RESULTS: _FOR_EVER, TABLE: _COMPACTED, CHECKPOINTS: _COMPACTED, IDENTITY: _FOR_EVER}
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
ALL_TOPICS = tuple(_CONFIGS)

_ENOUGH_REPLICAS = 3
# A cluster of fewer than three brokers must lower this, or no transaction could start. So it tells
# how large the cluster is meant to be, however many of its brokers are up.
_INTENDED_REPLICAS = "transaction.state.log.replication.factor"
_LONGEST_TRANSACTION = "transaction.max.timeout.ms"


class Settings(NamedTuple):
    max_message_bytes: dict[str, int]
    """By topic."""
    longest_transaction_s: float
    fault: str | None
    """Why ratings from these topics could not be trusted, with the remedy."""


def move_to_new_topics() -> str:
    return (
        "Move the log to new topics: `ratings export` it, and `ratings publish` the file "
        f"under another {option('prefix')}."
    )


def restore_a_backup() -> str:
    return (
        "Publish your last `ratings export`, or the original files, "
        f"under another {option('prefix')}."
    )


async def create_missing(admin: Admin, topics: Mapping[str, Topic]) -> dict[str, Topic]:
    """Returns them all. Faust or a broker would give them one replica and let them expire."""
    if missing := [name for name in ALL_TOPICS if name not in topics]:
        partitions = _count_in("RATINGS_PARTITIONS") or DEFAULT_PARTITIONS
        partitions = topics[RESULTS].partitions if RESULTS in topics else partitions
        intended = int((await admin.broker_config([_INTENDED_REPLICAS])).get(_INTENDED_REPLICAS, 3))
        most = max(intended, len(await admin.nodes()))
        replicas = _count_in("RATINGS_REPLICAS") or min(_ENOUGH_REPLICAS, most)
        in_sync = {"min.insync.replicas": str(max(1, replicas - 1))}
        await admin.create(
            {n: (1 if n == IDENTITY else partitions, _CONFIGS[n] | in_sync) for n in missing},
            replicas,
        )
    while len(topics) < len(ALL_TOPICS):
        await asyncio.sleep(0.02)
        topics = await admin.describe(ALL_TOPICS)
    return dict(topics)


def _count_in(variable: str) -> int | None:
    text = os.environ.get(variable)
    if text and not (text.isdecimal() and 1 <= int(text) <= 1000):
        raise RatingsError(f'{variable} is "{text}", not a number from 1 to 1000.')
    return int(text) if text else None


async def read_settings(admin: Admin, cluster: Cluster, topics: Mapping[str, Topic]) -> Settings:
    configs = await admin.topic_configs(topics)
    broker = await admin.broker_config([_INTENDED_REPLICAS, _LONGEST_TRANSACTION])
    intended = int(broker.get(_INTENDED_REPLICAS) or len(await admin.nodes()))
    replicas = _count_in("RATINGS_REPLICAS") or min(_ENOUGH_REPLICAS, intended)
    return Settings(
        {name: int(config["max.message.bytes"]) for name, config in configs.items()},
        min(900.0, int(broker.get(_LONGEST_TRANSACTION, 900_000)) / 1000),
        _config_fault(cluster, configs)
        or _partition_fault(cluster, topics)
        or _replication_fault(cluster, topics, replicas),
    )


def _config_fault(cluster: Cluster, configs: Mapping[str, Config]) -> str | None:
    for short_name, config in configs.items():
        required, topic = _REQUIRED.get(short_name, {}), cluster.name(short_name)
        if wrong := {name: value for name, value in required.items() if config[name] != value}:
            found = ", ".join(f"{name}={config[name]}" for name in wrong)
            compacted = required is _FOR_EVER and "cleanup.policy" in wrong
            return (
                f"The topic {topic} {'is compacted' if compacted else 'can expire'} ({found}), "
                "which would destroy history. Run: kafka-configs.sh --bootstrap-server "
                f"{cluster.address.removeprefix('kafka://')} --alter --topic {topic} --add-config "
                + ",".join(f"{name}={value}" for name, value in wrong.items())
            )
    return None


def _partition_fault(cluster: Cluster, topics: Mapping[str, Topic]) -> str | None:
    now = topics[RESULTS].partitions
    for name in topics.keys() & {*TOPICS, CHECKPOINTS}:
        count = topics[name].partitions
        if count < now or (name == CHECKPOINTS and count != now):
            return changed_partitions(cluster, now, count)
    return None


def changed_partitions(cluster: Cluster, now: int, before: int) -> str:
    return (
        f"The topic {cluster.name(RESULTS)} has {now} partitions, but was set up with {before}, "
        f"so pools would be parted from their history. {move_to_new_topics()}"
    )


def _replication_fault(cluster: Cluster, topics: Mapping[str, Topic], wanted: int) -> str | None:
    if not (few := [name for name, topic in topics.items() if topic.replicas < wanted]):
        return None
    replicas = min(topics[name].replicas for name in few)
    return (
        f"{', '.join(map(cluster.name, few))} should have {wanted} replicas on this cluster and "
        f"may have as few as {replicas}, so losing a broker could destroy history. Add replicas "
        f"with kafka-reassign-partitions.sh, or accept the risk with RATINGS_REPLICAS={replicas}."
    )


def first_loss(cluster: Cluster, ids: Mapping[str, str], topics: Mapping[str, Topic]) -> str | None:
    """Which of some topics has been deleted, with the remedy. An empty id matches any."""
    for name in sorted(ids, key=lambda name: name != RESULTS):
        if name not in topics:
            return deleted(cluster, name)
        if ids[name] and topics[name].id not in ("", ids[name]):
            return deleted(cluster, name, "was deleted and created again")
    return None


def deleted(cluster: Cluster, name: str, fate: str = "has been deleted") -> str:
    if name == RESULTS:
        advice = f"ratings need its whole history. {restore_a_backup()}"
    else:
        advice = f"the log is not whole without what it held. {move_to_new_topics()}"
    return f"The topic {cluster.name(name)} {fate}, and {advice}"
