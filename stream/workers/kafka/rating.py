"""The rating worker: restore each assigned partition, then rate and commit what arrives."""

import asyncio
import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from stream.ledger.quarantine import Quarantine
from stream.log.kafka.checkpoints import last_checkpoints
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.hanging import end_own_transaction
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import TRANSACTION_TIMEOUT_S, TransactionalProducer
from stream.workers import metrics
from stream.workers.folding import batch_of
from stream.workers.health import Health
from stream.workers.kafka.assignment import Assignment, Revoked
from stream.workers.kafka.committing import FEW_RECORDS, GROUP, GROUP_OFFSET_EVERY_S, Committer
from stream.workers.kafka.partition import Partition, RatedBatch
from stream.workers.kafka.worker import together
from stream.workers.memory import release_memory
from stream.workers.warm_up import warm_up, warm_up_wire

_RECORDS_IN_A_BATCH = 20_000
# Most backlogs are over by then, and one snapshot at the end has all of it.
_SNAPSHOTS_WAIT_S = 10.0

logger = logging.getLogger("stream.worker")


class RatingJob:
    group = GROUP
    topic = RESULTS

    def __init__(self, log: KafkaLog, health: Health) -> None:
        warm_up()
        warm_up_wire()
        self._log = log
        self._quarantine = Quarantine()
        self._partitions: dict[int, Partition] = {}
        self._committers: dict[int, Committer] = {}
        self._needing_time: set[int] = set()
        """Partitions that have had a transaction too large for the usual timeout."""
        # Rating holds the interpreter's lock for half of its time, and compressing does not.
        self._rating, self._compressing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        health.faults = self._faults

    def _faults(self) -> list[str]:
        drivers = [partition.driver for partition in list(self._partitions.values())]
        unrated = (reason for driver in drivers for reason in driver.unrated.values())
        return [*self._quarantine.frozen.values(), *unrated]

    async def work(self, assignment: Assignment) -> None:
        self._committers = {}
        for number in list(self._partitions):
            if number not in assignment.partitions or not self._partitions[number].usable:
                self._drop(number)
        await together(assignment, [self._serve(assignment, n) for n in assignment.partitions])

    def _drop(self, number: int) -> None:
        del self._partitions[number]
        release_memory()

    def observe(self, ends: dict[int, int]) -> None:
        metrics.set_lag({p: max(0, ends[p] - c.position) for p, c in self._committers.items()})
        metrics.FROZEN_POOLS.set(len(self._faults()))
        metrics.set_recent_log_loss(partition.log_losses for partition in self._partitions.values())
        for partition in self._partitions.values():
            partition.log_losses_wanted = True

    async def _serve(self, assignment: Assignment, number: int) -> None:
        assignment.raise_if_revoked()
        # A timeout is set once for a producer, and a long one would hide the records of a worker
        # that died until another took over. So only a partition that has needed one gets it.
        longest_s = self._log.settings.longest_transaction_s
        timeout_s = longest_s if number in self._needing_time else TRANSACTION_TIMEOUT_S
        # Fence first: only then can the checkpoint no longer move.
        async with TransactionalProducer(
            self._log.cluster, f"rate-{number}", timeout_s
        ) as producer:
            try:
                partition, committer = await self._restore(assignment, number, producer)
                assignment.begin(number, partition.position)
                await self._follow(assignment, partition, committer)
            except Revoked:
                if number in self._committers:
                    await self._committers[number].finish()
                    await self._save_snapshot(self._partitions[number], parting=True)
                raise
            finally:
                if producer.ran_out_of_time:
                    logger.warning("Partition %d will get %g s to commit.", number, longest_s)
                    self._needing_time.add(number)

    async def _follow(
        self, assignment: Assignment, partition: Partition, committer: Committer
    ) -> None:
        """The next batch is rated while the last one is compressed and committed."""
        committing: asyncio.Future[None] = asyncio.ensure_future(asyncio.sleep(0))
        arriving = asyncio.ensure_future(assignment.next(partition.number))
        backlog_since = math.inf
        try:
            while True:
                either: list[asyncio.Future[Any]] = [arriving, committing]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                while not arriving.done():
                    await committing
                    due_in_s = max(partition.snapshots.due_in_s, GROUP_OFFSET_EVERY_S)
                    await asyncio.wait([arriving], timeout=min(committer.idle_s, due_in_s))
                    if not arriving.done():
                        backlog_since = math.inf
                        await committer.commit_group_offset()
                        await self._save_snapshot(partition)
                fetch = arriving.result()
                for start in range(fetch.start, fetch.end, _RECORDS_IN_A_BATCH):
                    some = fetch.between(start, start + _RECORDS_IN_A_BATCH)
                    rated = await self._rate(partition, some)
                    await committing
                    committing = asyncio.ensure_future(committer.commit(rated))
                is_backlog, now = len(fetch.offsets) >= FEW_RECORDS, time.monotonic()
                backlog_since = min(backlog_since, now) if is_backlog else math.inf
                is_long = now - backlog_since > _SNAPSHOTS_WAIT_S
                if not is_backlog or (is_long and partition.snapshots.is_due()):
                    await committing  # What arrives meanwhile then shares a transaction.
                    await self._save_snapshot(partition)
                arriving = asyncio.ensure_future(assignment.next(partition.number))
        finally:
            arriving.cancel()
            await committing

    async def _save_snapshot(self, partition: Partition, *, parting: bool = False) -> None:
        if partition.snapshots.is_due(parting=parting):
            partition.usable = False  # If this task is cancelled, the thread still has the ledger.
            await asyncio.to_thread(partition.save_snapshot)

    async def _rate(self, partition: Partition, fetch: Fetch) -> RatedBatch:
        """A few records are rated at once, as sharing the interpreter would cost more."""
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._rating)
        inputs = fetch.inputs()
        if len(fetch.offsets) >= FEW_RECORDS:
            return await in_thread(lambda: partition.rate(batch_of(inputs), fetch.end))
        batch = batch_of(inputs)
        # A rule restates a pool, and both it and the first sides may need a model compiled.
        if batch.rules or batch.matches["lineup"].any():
            return await in_thread(partition.rate, batch, fetch.end)
        return partition.rate(batch, fetch.end)

    async def _restore(
        self, assignment: Assignment, number: int, producer: TransactionalProducer
    ) -> tuple[Partition, Committer]:
        started, log = time.monotonic(), self._log
        await end_own_transaction(log, number, producer)
        ends = await asyncio.to_thread(log.ends, [(CHECKPOINTS, number)])
        stored = (await asyncio.to_thread(last_checkpoints, log, ends)).get(number)
        checkpoint = stored.next_offset if stored else 0
        if number in self._partitions and self._partitions[number].position > checkpoint:
            self._drop(number)
        # While a thread has the partition it is not listed, in case this task is cancelled.
        partition = self._partitions.pop(number, None) or Partition(log, number, self._quarantine)
        try:
            mending = await asyncio.to_thread(
                partition.restore,
                checkpoint,
                ends[CHECKPOINTS, number],
                assignment.raise_if_revoked,
            )
        except Exception:
            self._partitions[number] = partition
            raise
        self._partitions[number] = partition
        committer = Committer(log, partition, producer, self._compressing)
        await committer.commit(mending)
        self._committers[number] = committer
        if partition.folded > _RECORDS_IN_A_BATCH:
            release_memory()  # A fold holds far more than the ledger that it leaves.
        logger.info(
            "Restored partition %d to offset %d (%d offsets in %.2f s).",
            number,
            checkpoint,
            partition.folded,
            time.monotonic() - started,
        )
        return partition, committer
