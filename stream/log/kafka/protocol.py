"""Requests of Kafka's protocol that aiokafka lacks, in the compact encoding of KIP-482."""

from io import BytesIO
from typing import Any

from aiokafka.errors import IncompatibleBrokerVersion
from aiokafka.protocol.api import RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v5
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    TaggedFields,
)

_TEXT = CompactString("utf-8")
_NO_TAGS: dict[int, bytes] = {}


class _Uuid:
    """As hexadecimal text, which is empty for the zero id."""

    @staticmethod
    def encode(value: str) -> bytes:
        return bytes.fromhex(value).ljust(16, b"\0")

    @staticmethod
    def decode(data: BytesIO) -> str:
        return found.hex() if any(found := data.read(16)) else ""

    repr = staticmethod(repr)


def _struct(**fields: Any) -> Schema:
    return Schema(*fields.items(), ("tags", TaggedFields))


def _list(**fields: Any) -> CompactArray:
    return CompactArray(_struct(**fields))


def _message(key: int, version: int, request: Schema, response: Schema) -> Any:
    api = {"API_KEY": key, "API_VERSION": version}
    reply = type(f"Response_{key}", (Response,), api | {"SCHEMA": response})
    fields = {"SCHEMA": request, "RESPONSE_TYPE": reply, "FLEXIBLE_VERSION": True}
    return type(f"Request_{key}", (RequestStruct,), api | fields)


_NODES = CompactArray(Int32)
_TOPIC_PARTITIONS = _list(topic=_TEXT, partitions=CompactArray(Int32))
_METADATA = _message(
    3,
    10,
    _struct(
        topics=_list(topic_id=_Uuid, topic=_TEXT),
        allow_auto_topic_creation=Boolean,
        include_cluster_operations=Boolean,
        include_topic_operations=Boolean,
    ),
    _struct(
        throttle_time_ms=Int32,
        brokers=_list(node_id=Int32, host=_TEXT, port=Int32, rack=_TEXT),
        cluster_id=_TEXT,
        controller_id=Int32,
        topics=_list(
            error_code=Int16,
            topic=_TEXT,
            topic_id=_Uuid,
            is_internal=Boolean,
            partitions=_list(
                error_code=Int16,
                partition=Int32,
                leader=Int32,
                leader_epoch=Int32,
                replicas=_NODES,
                isr=_NODES,
                offline_replicas=_NODES,
            ),
            operations=Int32,
        ),
        operations=Int32,
    ),
)
_DESCRIBE_PRODUCERS = _message(
    61,
    0,
    _struct(topics=_TOPIC_PARTITIONS),
    _struct(
        throttle_time_ms=Int32,
        topics=_list(
            topic=_TEXT,
            partitions=_list(
                partition=Int32,
                error_code=Int16,
                error_message=_TEXT,
                producers=_list(
                    producer_id=Int64,
                    epoch=Int32,
                    last_sequence=Int32,
                    last_timestamp=Int64,
                    coordinator_epoch=Int32,
                    first_offset=Int64,
                ),
            ),
        ),
    ),
)
_LIST_TRANSACTIONS = _message(
    66,
    0,
    _struct(states=CompactArray(_TEXT), producer_ids=CompactArray(Int64)),
    _struct(
        throttle_time_ms=Int32,
        error_code=Int16,
        unknown_states=CompactArray(_TEXT),
        transactions=_list(transactional_id=_TEXT, producer_id=Int64, state=_TEXT),
    ),
)
_WRITE_MARKERS = _message(
    27,
    1,
    _struct(
        markers=_list(
            producer_id=Int64,
            epoch=Int16,
            commit=Boolean,
            topics=_TOPIC_PARTITIONS,
            coordinator_epoch=Int32,
        )
    ),
    _struct(
        markers=_list(
            producer_id=Int64,
            topics=_list(topic=_TEXT, partitions=_list(partition=Int32, error_code=Int16)),
        )
    ),
)


class Versions:
    """A request in each version that we can send, newest first. It takes the place of `Request`."""

    def __init__(self, *versions: RequestStruct) -> None:
        self._versions = versions

    def prepare(self, supported: dict[int, tuple[int, int]]) -> RequestStruct:
        for version in self._versions:
            oldest, newest = supported.get(version.API_KEY, (0, -1))
            if oldest <= version.API_VERSION <= newest:
                return version
        raise IncompatibleBrokerVersion(f"the broker lacks request {version.API_KEY}")


def metadata(topics: list[str]) -> Versions:
    """It never creates a topic. Brokers before Kafka 2.8 give no `topic_id`."""
    named = [("", topic, _NO_TAGS) for topic in topics]
    return Versions(
        _METADATA(named, False, False, False, _NO_TAGS), MetadataRequest_v5(topics, False)
    )


def describe_producers(topic: str, partition: int) -> Versions:
    return Versions(_DESCRIBE_PRODUCERS([(topic, [partition], _NO_TAGS)], _NO_TAGS))


def list_transactions(producer_id: int) -> Versions:
    return Versions(_LIST_TRANSACTIONS([], [producer_id], _NO_TAGS))


def commit_marker(topic: str, partition: int, producer: dict[str, Any]) -> Versions:
    """`producer` is as `describe_producers` gave it."""
    where, coordinator_epoch = (
        [(topic, [partition], _NO_TAGS)],
        max(0, producer["coordinator_epoch"]),
    )
    marker = producer["producer_id"], producer["epoch"], True, where, coordinator_epoch, _NO_TAGS
    return Versions(_WRITE_MARKERS([marker], _NO_TAGS))
