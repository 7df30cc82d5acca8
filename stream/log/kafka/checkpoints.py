"""Reading what workers store about the log itself."""

from typing import TypeVar

import msgspec

from stream.errors import RatingsError
from stream.events.outputs import FORMAT_VERSION, Checkpoint
from stream.log.kafka.cluster import Cluster, Offsets
from stream.log.kafka.connection import Connection
from stream.log.kafka.topics import CHECKPOINTS, move_to_new_topics

Stored = TypeVar("Stored")


class _Versioned(msgspec.Struct):
    format: int = FORMAT_VERSION


def last_checkpoints(log: Connection, ends: Offsets | None = None) -> dict[int, Checkpoint]:
    """By partition, before `ends` or as now visible. It reads backwards past aborted records."""
    if ends is None:
        ends = log.ends(log.topic_partitions(CHECKPOINTS), committed=True)
    found: dict[int, Checkpoint] = {}
    firsts, reach = log.starts(list(ends)), 16
    while ends:
        starts = {partition: max(firsts[partition], end - reach) for partition, end in ends.items()}
        for fetch in log.read(starts, ends):
            if fetch.values:
                last = fetch.values[-1]
                found[fetch.partition] = decode_versioned(
                    log.cluster, CHECKPOINTS, last, Checkpoint
                )
        ends = {p: at for p, at in starts.items() if p[1] not in found and at > firsts[p]}
        reach *= 16
    return found


def decode_versioned(cluster: Cluster, topic: str, record: bytes, kind: type[Stored]) -> Stored:
    if (stored := decode(cluster, topic, record, _Versioned).format) > FORMAT_VERSION:
        raise RatingsError(
            f"These topics have format {stored}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade rating-stream."
        )
    return decode(cluster, topic, record, kind)


def decode(cluster: Cluster, topic: str, record: bytes, kind: type[Stored]) -> Stored:
    try:
        return msgspec.json.decode(record, type=kind)
    except ValueError as error:
        raise RatingsError(
            f"{cluster.name(topic)} holds a record that no worker wrote ({error}). "
            + move_to_new_topics()
        ) from None
