"""Publishing one partition's steps, each in a transaction with its checkpoint."""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial

from stream.errors import LogUnavailableError
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import Place, TransactionalProducer
from stream.workers import metrics
from stream.workers.kafka.partition import Partition, Step

FEW_RECORDS = 200  # Below this, overlapping the stages costs more than it saves.
# The group's offset is only for monitoring tools, and costs a transaction two more round trips.
GROUP_OFFSET_EVERY_S = 0.5
_PARTING_S = 2.0


class Committer:
    """Only one of its methods may run at a time."""

    def __init__(
        self,
        partition: Partition,
        producer: TransactionalProducer,
        group: str,
        compressing: Executor,
    ) -> None:
        self._partition, self._transactor = partition, producer
        self._group, self._compressing = group, compressing
        self.position = partition.position
        """The inputs before this have had their outputs committed."""
        self._group_offset, self._group_offset_due_at = -1, 0.0

    @property
    def group_is_behind(self) -> bool:
        return self._group_offset != self.position

    async def commit(self, step: Step) -> None:
        if step.outbox.results < FEW_RECORDS and not step.outbox.rewinds:
            writes = step.writes()
        else:
            loop = asyncio.get_running_loop()
            writes = await loop.run_in_executor(self._compressing, step.writes)
        is_due = time.monotonic() >= self._group_offset_due_at
        with metrics.COMMIT_SECONDS.time():
            await self._transactor.commit(
                writes,
                self._group,
                self._tell_group(step.position) if is_due else {},
                [(CHECKPOINTS, step.partition)],
                partial(self._partition.checkpoint, step),
            )
        self.position = step.position
        metrics.count(step.outbox)

    async def commit_group_offset(self) -> None:
        await self._transactor.commit({}, self._group, self._tell_group(self.position))

    async def finish(self) -> None:
        """Leave no false lag behind, unless that would hold up the handover."""
        if self.group_is_behind:
            with suppress(LogUnavailableError, TimeoutError):
                await asyncio.wait_for(self.commit_group_offset(), _PARTING_S)

    def _tell_group(self, position: int) -> dict[Place, int]:
        self._group_offset = position
        self._group_offset_due_at = time.monotonic() + GROUP_OFFSET_EVERY_S
        return {(RESULTS, self._partition.number): position}
