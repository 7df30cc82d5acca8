"""Asking a cluster about its topics and settings, over connections that stay open."""

import asyncio
import random
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from aiokafka import AIOKafkaClient
from aiokafka.admin.config_resource import ConfigResourceType
from aiokafka.errors import (
    GroupAuthorizationFailedError,
    InvalidReplicationFactorError,
    KafkaConnectionError,
    KafkaError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
    UnknownTopicOrPartitionError,
    for_code,
)
from aiokafka.protocol.admin import CreateTopicsRequest, DescribeConfigsRequest
from aiokafka.protocol.group import HeartbeatRequest

from stream.errors import LogUnavailableError, RatingsError
from stream.log.kafka import protocol
from stream.log.kafka.aiokafka_internals import restrain
from stream.log.kafka.cluster import PATIENCE_S, Cluster

Config = Mapping[str, str]


class Topic(NamedTuple):
    id: str
    """Kafka gives a new one each time that a topic is created."""
    leaders: list[int]
    """The node that leads each partition, or -1."""
    replicas: int

    @property
    def partitions(self) -> int:
        return len(self.leaders)


class Admin:
    """Topics are named without their prefix."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._client: AIOKafkaClient | None = None
        self._connecting = asyncio.Lock()
        self._favourite = -1

    async def nodes(self) -> list[int]:
        """The brokers that are up, with the last that answered in front."""
        nodes = [broker.nodeId for broker in (await self._connected()).cluster.brokers()]
        return sorted(random.sample(nodes, len(nodes)), key=lambda node: node != self._favourite)

    async def ask(self, node: int, request: Any) -> Any:
        return await (await self._connected()).send(node, request)

    async def ask_any(self, request: Any) -> Any:
        for node in await self.nodes():
            with suppress(KafkaError):
                response, self._favourite = await self.ask(node, request), node
                return response
        await self.close()  # The brokers may come back at other addresses.
        raise KafkaConnectionError("no broker answered")

    async def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those that exist. One broker may lag, so a topic is missing only if they all say so."""
        short_names = {self._cluster.name(name): name for name in names}
        request = protocol.metadata(list(short_names))
        async with self._cluster.within(needs="Describe"):
            found = _topics_in(await self.ask_any(request))
            for node in (await self.nodes())[1:] if len(found) < len(short_names) else ():
                with suppress(KafkaError):
                    found = _topics_in(await self.ask(node, request)) | found
        return {short: found[name] for name, short in short_names.items() if name in found}

    async def topic_configs(self, names: Iterable[str]) -> dict[str, Config]:
        short_names = {self._cluster.name(name): name for name in names}
        request = DescribeConfigsRequest([(ConfigResourceType.TOPIC, n, None) for n in short_names])
        configs: dict[str, Config] = {}
        async with self._cluster.within(needs="DescribeConfigs"):
            while True:
                for code, _, _, name, entries in (await self.ask_any(request)).resources:
                    if not code:
                        configs[short_names[name]] = {entry[0]: entry[1] for entry in entries}
                    elif not for_code(code).retriable:
                        raise for_code(code)(name)
                if len(configs) == len(short_names):
                    return configs
                await asyncio.sleep(0.05)  # The broker has yet to hear of a new topic.

    async def broker_config(self, names: list[str]) -> Config:
        """Empty if the cluster does not show it to us, as managed ones may not."""
        async with self._cluster.within():
            await self.ask_any(protocol.metadata([]))
            resource = ConfigResourceType.BROKER, str(self._favourite), names
            response = await self.ask(self._favourite, DescribeConfigsRequest([resource]))
        return {entry[0]: entry[1] for entry in response.resources[0][-1] if entry[1]}

    async def create(self, topics: Mapping[str, tuple[int, Config]], replicas: int) -> None:
        """Each has its partitions and its config. Another process may have been first."""
        cluster = self._cluster
        wanted: list[Any] = [
            (cluster.name(name), partitions, replicas, [], list(config.items()))
            for name, (partitions, config) in topics.items()
        ]
        async with cluster.within(needs="Create"):
            controller = (await self.ask_any(protocol.metadata([]))).controller_id
            request = CreateTopicsRequest(wanted, int(PATIENCE_S * 1000), validate_only=False)
            for name, code, *detail in (await self.ask(controller, request)).topic_errors:
                if (error := for_code(code)) is InvalidReplicationFactorError:
                    raise LogUnavailableError(
                        f"Kafka at {cluster.address} has too few brokers up to keep {replicas} "
                        "copies of new topics. Start the rest, or if there are no more, set "
                        "RATINGS_REPLICAS to their number."
                    )
                if error is TopicAuthorizationFailedError or error.retriable:
                    raise error(name)
                if code not in (0, TopicAlreadyExistsError.errno):
                    reason = next(filter(None, detail), error.__name__)
                    raise RatingsError(
                        f"Cannot create the topic {name} at {cluster.address}: {reason}"
                    )

    async def require_group(self, group: str) -> None:
        """Raise unless we may join it. Faust would wait for an assignment for ever."""
        name = self._cluster.name(group)
        async with self._cluster.within(needs="Read"):
            # A heartbeat from no member changes nothing, and is authorised as a join is.
            response = await self.ask_any(HeartbeatRequest(name, -1, ""))
            if response.error_code == GroupAuthorizationFailedError.errno:
                raise GroupAuthorizationFailedError(name)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _connected(self) -> AIOKafkaClient:
        async with self._connecting:
            if not self._client:
                client = AIOKafkaClient(**self._cluster.client_options())
                restrain(client)
                client.set_topics([self._cluster.name("results")])
                await client.bootstrap()
                self._client = client
            return self._client


def _topics_in(metadata: Any) -> dict[str, Topic]:
    found = {}
    for topic in metadata.to_object()["topics"]:
        if (error := for_code(topic["error_code"])) is UnknownTopicOrPartitionError:
            continue
        if not (partitions := sorted(topic["partitions"], key=lambda p: p["partition"])):
            raise error(topic["topic"])
        leaders, replicas = [p["leader"] for p in partitions], [p["replicas"] for p in partitions]
        found[topic["topic"]] = Topic(topic.get("topic_id", ""), leaders, min(map(len, replicas)))
    return found
