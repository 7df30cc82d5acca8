"""Every reach into Faust's private names. Each has a test, and the version is pinned.

Faust keeps the group, the assignment, the agent and the lifecycle. Its consumer is changed to read
only what is committed, to hand over whole fetches, and to leave positions to us.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from stream.log.kafka.aiokafka_internals import (
    deliver_whole_fetches,
    new_consumer,
    request_rejoin,
)
from stream.log.kafka.cluster import Cluster
from stream.log.kafka.reading import CONSUMER_OPTIONS

SESSION_TIMEOUT_S = 6.0  # The shortest that a broker allows by default.
_FETCH_GAP_S = 0.016  # Fetching a busy feed a record at a time would starve the commits.


class WholeFetchSchema(faust.Schema):  # type: ignore[misc]
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _Thread(driver.AIOKafkaConsumerThread):  # type: ignore[misc]
    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        return new_consumer(
            group_id=self.app.conf.id,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            auto_offset_reset="earliest",
            session_timeout_ms=int(SESSION_TIMEOUT_S * 1000),
            heartbeat_interval_ms=500,
            rebalance_timeout_ms=30_000,
            **self.app.cluster.client_options() | CONSUMER_OPTIONS,
        )

    async def on_start(self) -> None:
        self.thread_loop.set_exception_handler(lambda *_: None)
        await super().on_start()
        deliver_whole_fetches(self._consumer, _FETCH_GAP_S)


class _Consumer(driver.Consumer):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Faust drops what lies below the last offset that it saw, even after a seek.
        self._read_offset = _Forgetful()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def perform_seek(self) -> None:
        """The group's offsets are not the authority: `App.seek` says where to read."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's watchdog expects its own commits."""

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:
        await self.app.has_room.wait()
        fetching = self._thread._consumer.getmany(timeout_ms=timeout * 1000)
        fetched = await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(fetching, self._thread.thread_loop)
        )
        for assigned, records in fetched.items():
            # Faust would discard a message that it is given during a rebalance.
            await self.can_resume_flow.wait()
            tp = TP(*assigned)
            if tp in self.assignment():
                yield tp, self._to_message(tp, records[0])


class _Forgetful(defaultdict[TP, None]):
    def __getitem__(self, _: TP) -> None:
        return None


class _Transport(driver.Transport):  # type: ignore[misc]
    Consumer = _Consumer


class App(faust.App):  # type: ignore[misc]
    class BootStrategy(faust.App.BootStrategy):  # type: ignore[misc]
        enable_kafka_producer = False

    def __init__(self, cluster: Cluster, group: str) -> None:
        super().__init__(
            cluster.name(group),
            broker="kafka://unused",
            loop=asyncio.get_running_loop(),
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            stream_wait_empty=False,
        )
        self.cluster = cluster
        self.has_room = asyncio.Event()
        """Fetching waits while this is clear. Faust's own queue would take a whole backlog."""
        self.has_room.set()

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """There are no tables on disk."""

    async def _producer_flush(self, logger: Any) -> None:
        """Faust's own producer is never started."""

    def pause_all(self) -> None:
        self._on_consumer(lambda consumer: consumer.pause(*consumer.assignment()))

    def seek(self, topic: str, partition: int, offset: int) -> None:
        """Read an assigned partition from an offset."""

        def seek_and_resume(consumer: AIOKafkaConsumer) -> None:
            if (assigned := TopicPartition(topic, partition)) in consumer.assignment():
                consumer.seek(assigned, offset)
                consumer.resume(assigned)

        self._on_consumer(seek_and_resume)

    def rejoin(self) -> None:
        self._on_consumer(request_rejoin)

    def _on_consumer(self, action: Callable[[AIOKafkaConsumer], None]) -> None:
        thread = self.consumer._thread
        thread.thread_loop.call_soon_threadsafe(action, thread._consumer)

    async def until_crashed(self) -> BaseException | None:
        """Wait for the app, or the consumer's thread, to fail."""
        services = (self, self.consumer, self.consumer._thread, self._fetcher)
        while not any(service.crashed for service in services):
            await asyncio.sleep(0.2)
        return next(filter(None, (service.crash_reason for service in services)), None)
