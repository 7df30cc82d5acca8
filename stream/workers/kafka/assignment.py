"""What one assignment of partitions delivers to a worker: each record once, in order."""

import asyncio
from collections.abc import Callable

from stream.errors import LogUnavailableError
from stream.log.kafka.fetches import Fetch

_WAITING_BYTES = 2 * 2**20
_MOST_SEEKS_IN_A_ROW = 50


class Revoked(Exception):
    """The assignment has ended. Finish the transaction in flight, and let this pass."""


class Assignment:
    def __init__(
        self, partitions: list[int], seek: Callable[[int, int], None], has_room: asyncio.Event
    ) -> None:
        self.partitions = partitions
        self.revoked = False
        self._seek, self._has_room = seek, has_room
        self._expected: dict[int, int] = {}
        self._waiting: dict[int, list[Fetch]] = {partition: [] for partition in partitions}
        self._arrived = {partition: asyncio.Event() for partition in partitions}
        self._seeks = dict.fromkeys(partitions, 0)

    @property
    def ready(self) -> bool:
        return not self.revoked and len(self._expected) == len(self.partitions)

    def begin(self, partition: int, offset: int) -> None:
        """Start reading a partition. Until then it is paused."""
        self.raise_if_revoked()
        self._expected[partition] = offset
        self._seek(partition, offset)

    async def next(self, partition: int) -> Fetch:
        """All that has arrived since the last call, once there is something."""
        await self._arrived[partition].wait()
        self.raise_if_revoked()
        if self._seeks[partition] > _MOST_SEEKS_IN_A_ROW:
            raise LogUnavailableError(
                f"Partition {partition} cannot be read from offset {self._expected[partition]}."
            )
        self._arrived[partition].clear()
        first, *rest = self._waiting[partition]
        self._waiting[partition] = []
        self._note_room()
        return first.followed_by(rest)

    def raise_if_revoked(self) -> None:
        if self.revoked:
            raise Revoked

    def deliver(self, fetch: Fetch) -> None:
        partition, expected = fetch.partition, self._expected.get(fetch.partition)
        if self.revoked or expected is None or fetch.end <= expected:
            return
        if fetch.start > expected:
            # It was fetched before a seek, or Faust lost the one before it.
            self._seek(partition, expected)
            self._seeks[partition] += 1
            if self._seeks[partition] > _MOST_SEEKS_IN_A_ROW:
                self._arrived[partition].set()
            return
        self._waiting[partition].append(fetch.between(expected, fetch.end))
        self._expected[partition], self._seeks[partition] = fetch.end, 0
        self._arrived[partition].set()
        self._note_room()

    def revoke(self) -> None:
        self.revoked = True
        for event in (self._has_room, *self._arrived.values()):
            event.set()

    def _note_room(self) -> None:
        fullest = max(sum(f.size for f in fetches) for fetches in self._waiting.values())
        if fullest < _WAITING_BYTES:
            self._has_room.set()
        else:
            self._has_room.clear()
