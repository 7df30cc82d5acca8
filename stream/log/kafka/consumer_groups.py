"""What the broker knows of one of our consumer groups."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka.admin import AIOKafkaAdminClient

from stream.log.kafka.cluster import Cluster, TopicPartition


@asynccontextmanager
async def _admin(cluster: Cluster) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**cluster.client_options())
    try:
        async with cluster.within():
            await admin.start()
            yield admin
    finally:
        await admin.close()


async def has_members(cluster: Cluster, group: str) -> bool:
    async with _admin(cluster) as admin:
        # Asking after a group on a cluster that has never had one is an error.
        if cluster.name(group) not in (name for name, *_ in await admin.list_consumer_groups()):
            return False
        responses = await admin.describe_consumer_groups([cluster.name(group)])
    return any(found["members"] for reply in responses for found in reply.to_object()["groups"])


async def committed_offset(cluster: Cluster, group: str, of: TopicPartition) -> int:
    """Negative if there is none."""
    partition = cluster.qualified(of)
    async with _admin(cluster) as admin:
        found = await admin.list_consumer_group_offsets(cluster.name(group), partitions=[partition])
    return int(found[partition].offset) if partition in found else -1
