"""Blocking access to a log's topics. It runs aiokafka on a thread of its own."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from stream.errors import LogLostError, LogUnavailableError
from stream.log.kafka.admin import Admin, Topic
from stream.log.kafka.cluster import Cluster, Offsets, TopicPartition
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.reading import Readers
from stream.log.kafka.topics import ALL_TOPICS, first_loss
from stream.log.kafka.transactions import Publisher

Answer = TypeVar("Answer")

# Other producers' transactions time out after a minute, unless they asked for longer.
_OPEN_TRANSACTION_WAIT_S = 75.0
_SECOND_LOOK_S = 2.0
_LOOK_AT_TOPICS_EVERY_S = 1.0

# Without a handler, Python would print aiokafka's every retry.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


class Connection:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.admin = cluster, Admin(cluster)
        self.topics: dict[str, Topic] = {}
        """Those that existed when the log was opened."""
        self._looked_at = time.monotonic()
        self._readers, self._publisher = Readers(cluster), Publisher(cluster)
        self._loop = asyncio.new_event_loop()
        # aiokafka leaves failures that it has already reported on futures that nobody awaits.
        self._loop.set_exception_handler(lambda *_: None)
        self._thread = threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True)
        self._thread.start()

    def run(self, step: Coroutine[Any, Any, Answer]) -> Answer:
        """Run a coroutine on the connection's own loop."""
        running = asyncio.run_coroutine_threadsafe(step, self._loop)
        try:
            return running.result()
        finally:
            running.cancel()

    def find_topics(self) -> None:
        self.topics = self.run(self.admin.describe(ALL_TOPICS))

    def require_same_topics(self, *, now: bool = False) -> None:
        """Raise if one has been deleted since it was found. Offsets into it would mean nothing."""
        if now or time.monotonic() - self._looked_at > _LOOK_AT_TOPICS_EVERY_S:
            self._compare(self.run(self.admin.describe(self.topics)))

    def _compare(self, found: dict[str, Topic]) -> None:
        ids = {name: topic.id for name, topic in self.topics.items()}
        if loss := first_loss(self.cluster, ids, found):
            self._looked_at = float("-inf")
            raise LogLostError(loss)
        self.topics, self._looked_at = found, time.monotonic()

    def _reading(self, step: Callable[[], Coroutine[Any, Any, Answer]]) -> Answer:
        self.require_same_topics()
        try:
            return self.run(step())
        except LogUnavailableError:
            # A topic that was deleted since the last look never answers, like a lost broker.
            with suppress(LogUnavailableError, TimeoutError):
                looking = asyncio.wait_for(self.admin.describe(self.topics), _SECOND_LOOK_S)
                self._compare(self.run(looking))
            raise

    def topic_partitions(self, *names: str) -> list[TopicPartition]:
        topics = self.topics
        return [(n, p) for n in names if n in topics for p in range(topics[n].partitions)]

    def starts(self, partitions: Sequence[TopicPartition]) -> dict[TopicPartition, int]:
        return self._reading(lambda: self._readers.starts(partitions))

    def ends(
        self, partitions: Sequence[TopicPartition], *, committed: bool = False
    ) -> dict[TopicPartition, int]:
        """The offsets after all that has been written, or all that a reader can see so far."""
        return self._reading(lambda: self._readers.ends(partitions, committed=committed))

    def fetch(self, positions: Offsets, wait_s: float) -> list[Fetch]:
        return self._reading(lambda: self._readers.fetch(positions, wait_s))

    def read(self, starts: Offsets, ends: Offsets) -> Iterator[Fetch]:
        """Every committed record between two sets of offsets, waiting for open transactions."""
        at = {partition: starts.get(partition, 0) for partition in ends}
        moved_at = time.monotonic()
        while behind := [partition for partition in ends if at[partition] < ends[partition]]:
            for fetch in self.fetch(at, wait_s=1.0):
                partition = fetch.topic, fetch.partition
                at[partition] = fetch.end
                if fetch.start < ends[partition]:
                    yield fetch.between(0, ends[partition])
                    moved_at = time.monotonic()
            if (stalled_s := time.monotonic() - moved_at) > 1.0:
                self.ends(behind)  # Raises if the broker has gone.
                if stalled_s > _OPEN_TRANSACTION_WAIT_S:
                    raise LogUnavailableError(
                        f"An open transaction has held up {self.cluster.name(behind[0][0])} at "
                        f"{self.cluster.address} for {stalled_s:.0f} s. Try again when it ends, "
                        "and if it does not, run `ratings unblock`."
                    )

    def close(self) -> None:
        if not self._loop.is_closed():
            self.run(self._close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _close(self) -> None:
        await asyncio.gather(self._readers.close(), self._publisher.close(), self.admin.close())
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=1)
