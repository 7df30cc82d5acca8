"""The rating worker: each batch's outputs and its checkpoint go in one transaction."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from stream.codec.batch import read_batch
from stream.ledger.quarantine import Quarantine
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.hanging import end_hanging_transaction
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import RESULTS
from stream.log.kafka.transactions import TransactionalProducer
from stream.workers import metrics
from stream.workers.health import Health
from stream.workers.kafka.committing import FEW_RECORDS, GROUP_OFFSET_EVERY_S, Committer
from stream.workers.kafka.feed import Feed, Revoked
from stream.workers.kafka.partition import Partition, Step, stored_checkpoint
from stream.workers.kafka.worker import together
from stream.workers.warm_up import warm_up, warm_up_wire

_RECORDS_IN_A_STEP = 20_000

logger = logging.getLogger("stream.worker")


class RatingDuty:
    group = "rate"
    topic = RESULTS

    def __init__(self, log: KafkaLog, health: Health) -> None:
        warm_up()
        warm_up_wire()
        self._log = log
        self._quarantine = Quarantine()
        self._partitions: dict[int, Partition] = {}
        self._committers: dict[int, Committer] = {}
        # Rating holds the interpreter's lock for half of its time, and compressing does not.
        self._rating, self._compressing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        health.faults = lambda: list(self._quarantine.frozen.values())

    async def work(self, feed: Feed) -> None:
        held = self._partitions
        self._partitions = {p: held[p] for p in feed.partitions if p in held and held[p].usable}
        self._committers = {}
        del held
        await asyncio.to_thread(self._log.check)
        await together(feed, [self._serve(feed, number) for number in feed.partitions])

    def observe(self, ends: dict[int, int]) -> None:
        metrics.set_lag({p: max(0, ends[p] - c.position) for p, c in self._committers.items()})
        metrics.FROZEN_POOLS.set(len(self._quarantine.frozen))
        metrics.set_recent_log_loss(partition.log_losses for partition in self._partitions.values())
        for partition in self._partitions.values():
            partition.log_losses_wanted = True

    async def _serve(self, feed: Feed, number: int) -> None:
        feed.raise_if_revoked()
        # Fence first: only then can the checkpoint no longer move.
        async with TransactionalProducer(self._log.cluster, f"rate-{number}") as producer:
            partition, committer = await self._restore(feed, number, producer)
            feed.begin(number, partition.position)
            committing: asyncio.Future[None] = asyncio.ensure_future(asyncio.sleep(0))
            try:
                while True:
                    arriving = asyncio.ensure_future(feed.next(number))
                    either: list[asyncio.Future[Any]] = [arriving, committing]
                    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                    if committing.done() and committing.exception():
                        arriving.cancel()
                        return
                    if committer.group_is_behind and not arriving.done():
                        await asyncio.wait([arriving], timeout=GROUP_OFFSET_EVERY_S)
                        if not arriving.done():
                            await committer.commit_group_offset()
                    fetch = await arriving
                    # The next batch is rated while the last one is compressed and committed.
                    for start in range(fetch.start, fetch.end, _RECORDS_IN_A_STEP):
                        some = fetch.between(start, start + _RECORDS_IN_A_STEP)
                        step = await self._rate(partition, some)
                        await committing
                        committing = asyncio.ensure_future(committer.commit(step))
                    if len(fetch.offsets) < FEW_RECORDS:
                        await committing  # What arrives meanwhile then shares a transaction.
            except Revoked:
                await committing
                await committer.finish()
                raise
            finally:
                await committing

    async def _rate(self, partition: Partition, fetch: Fetch) -> Step:
        """A few records are rated at once, as sharing the interpreter would cost more."""
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._rating)
        inputs = fetch.inputs()
        read = partial(read_batch, fetch.values, fetch.offsets, fetch.partition, inputs.recorded_at)
        if len(fetch.offsets) >= FEW_RECORDS:
            return await in_thread(lambda: partition.rate(read(), fetch.end))
        if (batch := read()).rules:  # They restate a pool, and may need a model compiled.
            return await in_thread(partition.rate, batch, fetch.end)
        return partition.rate(batch, fetch.end)

    async def _restore(
        self, feed: Feed, number: int, producer: TransactionalProducer
    ) -> tuple[Partition, Committer]:
        started = time.monotonic()
        await end_hanging_transaction(self._log, number, producer)
        checkpoint = await asyncio.to_thread(stored_checkpoint, self._log, number)
        # While a thread has the partition it is not listed, in case this task is cancelled.
        partition = self._partitions.pop(number, None)
        if partition is None or partition.position > checkpoint:
            partition = Partition(self._log, number, self._quarantine)
        folded = checkpoint - partition.position
        try:
            step = await asyncio.to_thread(partition.restore, checkpoint, feed.raise_if_revoked)
        except Revoked:
            self._partitions[number] = partition
            raise
        self._partitions[number] = partition
        committer = Committer(partition, producer, self.group, self._compressing)
        await committer.commit(step)
        self._committers[number] = committer
        logger.info(
            "Restored partition %d to offset %d (%d offsets in %.2f s).",
            number,
            checkpoint,
            folded,
            time.monotonic() - started,
        )
        return partition, committer
