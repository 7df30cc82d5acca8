"""The commit: one transaction for a batch's outputs and the checkpoint that follows its inputs."""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress

import msgspec

from stream.columns.strings import StringColumn
from stream.errors import LogUnavailableError
from stream.events.outputs import FORMAT_VERSION, Checkpoint, Rejected
from stream.ledger.outbox import REJECTED, TABLE, TOPICS, Records
from stream.log.kafka.log import KafkaLog, RecordTooLargeError
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import TransactionalProducer, Writes
from stream.log.kafka.wire import RecordBatch, records_of
from stream.models.registry import DEFAULTS_VERSION
from stream.workers import metrics
from stream.workers.kafka.partition import Partition, RatedBatch

GROUP = "rate"
FEW_RECORDS = 200  # Below this, overlapping the stages costs more than it saves.
# The group's offset is only for monitoring tools, and costs a transaction two more round trips.
GROUP_OFFSET_EVERY_S = 0.5
# A broker forgets a transactional id that stays idle, by default for a week.
_KEEP_ALIVE_S = 3600.0
_PARTING_S = 2.0
_SHORT_QUOTE = 1_000


class Committer:
    """For one partition, while it is assigned. Only one of its methods may run at a time."""

    def __init__(
        self,
        log: KafkaLog,
        partition: Partition,
        producer: TransactionalProducer,
        compressing: Executor,
    ) -> None:
        self._log, self._partition = log, partition
        self._producer, self._compressing = producer, compressing
        self.position = partition.position
        """The inputs before this have had their outputs committed."""
        self._written: dict[str, int] = {}
        self._group_offset, self._group_offset_due_at = -1, 0.0

    async def commit(self, rated: RatedBatch) -> None:
        log, producer, number = self._log, self._producer, self._partition.number
        checkpoints = CHECKPOINTS, number

        # 1. Frame and compress the outputs, and the inputs that belong in other partitions.
        if rated.outbox.results < FEW_RECORDS and not rated.outbox.rewinds:
            writes = self._record_batches(rated)
        else:
            in_thread = asyncio.get_running_loop().run_in_executor
            writes = await in_thread(self._compressing, self._record_batches, rated)

        with metrics.COMMIT_SECONDS.time():
            # 2. Begin, and send the consumer group's offset if that is due.
            await producer.begin([*writes, checkpoints])
            if time.monotonic() >= self._group_offset_due_at:
                self._send_group_offset(rated.position)

            # 3. Send the records, and wait until the broker has them all.
            for (topic, _), offset in (await producer.send(writes)).items():
                if topic in TOPICS:
                    self._written[topic] = offset + 1

            # 4. Send the checkpoint. As it is last, a transaction that has one is whole.
            checkpoint = Checkpoint(
                FORMAT_VERSION,
                DEFAULTS_VERSION,
                number,
                log.partitions,
                rated.position,
                self._written,
            )
            record = records_of([b"%d" % number], [msgspec.json.encode(checkpoint)])
            stored_at = await producer.send({checkpoints: log.batches(CHECKPOINTS, record)})

            # 5. Commit. Readers see all of it from now, and would have seen none after a crash.
            await producer.commit()

        self.position, self._partition.checkpoint_offset = rated.position, stored_at[checkpoints]
        self._partition.table_end = self._written.get(TABLE, self._partition.table_end)
        metrics.count(rated.outbox)

    @property
    def idle_s(self) -> float:
        """How long to wait for input before calling `commit_group_offset`."""
        return _KEEP_ALIVE_S if self._group_offset == self.position else GROUP_OFFSET_EVERY_S

    async def commit_group_offset(self) -> None:
        await self._producer.begin([])
        self._send_group_offset(self.position)
        await self._producer.commit()

    async def finish(self) -> None:
        """Leave no false lag behind, unless that would hold up the handover."""
        if self._group_offset != self.position:
            with suppress(LogUnavailableError, TimeoutError):
                await asyncio.wait_for(self.commit_group_offset(), _PARTING_S)

    def _send_group_offset(self, position: int) -> None:
        self._group_offset = position
        self._group_offset_due_at = time.monotonic() + GROUP_OFFSET_EVERY_S
        self._producer.send_offsets(GROUP, {(RESULTS, self._partition.number): position})

    def _record_batches(self, rated: RatedBatch) -> Writes:
        records = {(t, self._partition.number): rated.outbox.records(t) for t in TOPICS}
        records |= rated.forwarded
        return {to: self._fitted(to[0], some) for to, some in records.items() if some.keys.size}

    def _fitted(self, topic: str, records: Records) -> list[RecordBatch]:
        try:
            return self._log.batches(topic, records)
        except RecordTooLargeError:
            if topic != REJECTED:
                raise
        # One large piece of junk must not stop a partition, and the log still has all of it.
        values = StringColumn.of([_quoting_less(event) for event in records.values])
        return self._log.batches(topic, Records(records.keys, values))


def _quoting_less(rejected: bytes) -> bytes:
    event = msgspec.json.decode(rejected, type=Rejected)
    quoted = (event.original_base64 or event.original.encode())[:_SHORT_QUOTE]
    text = quoted.decode(errors="replace")
    in_base64 = None if text.encode() == quoted else quoted
    return msgspec.json.encode(
        msgspec.structs.replace(event, original=text, original_base64=in_base64)
    )
