"""One partition's ledger: restoring it from the log, and what each fetch must write."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import msgspec

from stream.codec.batch import Batch
from stream.errors import RatingsError
from stream.events.outputs import FORMAT_VERSION, Checkpoint
from stream.ledger.outbox import TABLE, TOPICS, Outbox, Records
from stream.ledger.quarantine import GuardedLedger, Quarantine
from stream.ledger.reconcile import reconcile
from stream.log.contract import Inputs
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.log.kafka.transactions import Place, Writes
from stream.log.kafka.wire import record_batches, records_of
from stream.models.registry import DEFAULTS_VERSION
from stream.workers.folding import fold
from stream.workers.metrics import recent_log_losses
from stream.workers.routing import Router, Stray


@dataclass(frozen=True)
class Step:
    """What one transaction must write."""

    partition: int
    position: int
    outbox: Outbox
    forwarded: dict[Place, Records] = field(default_factory=dict)

    def writes(self) -> Writes:
        records = {(topic, self.partition): self.outbox.records(topic) for topic in TOPICS}
        records |= self.forwarded
        return {place: record_batches(some) for place, some in records.items() if some.keys.size}


class Partition:
    """Its methods block, and only one may run at a time."""

    def __init__(self, log: KafkaLog, number: int, quarantine: Quarantine) -> None:
        self.number = number
        self.guarded = GuardedLedger(quarantine)
        self.position = 0
        """The ledger reflects the records before this, whether or not that is committed."""
        self.usable = True
        """False during an update, and for good if one was cut short."""
        self.log_losses: dict[tuple[str, str], float] = {}
        self.log_losses_wanted = True
        """Only the thread that updates the ledger may read it, so the metrics ask for a copy."""
        self._log = log
        self._written: dict[str, int] = {}
        self._table_end = -1
        """Where the table topic ended when it was last found equal to the ledger, if it was."""
        self._router = Router(log.partitions, log.home_of)

    def restore(self, checkpoint: int, between_fetches: Callable[[], None]) -> Step:
        """Fold the log up to a checkpoint. The step mends any difference in the published table."""
        table = TABLE, self.number
        table_end = self._log.ends([table])[table]
        # The mark that ends a transaction takes an offset too.
        as_left = max(self._table_end, self._written.get(TABLE, -1) + 1)
        untouched = self._table_end >= 0 and (self.position, as_left) == (checkpoint, table_end)
        self._table_end, self._written = table_end if untouched else -1, {}
        if untouched:
            return Step(self.number, checkpoint, Outbox())
        fold(self._inputs_until(checkpoint, between_fetches), self._absorb)
        frozen, published = self.guarded.quarantine.frozen, self._log.table(self.number)
        outbox = reconcile(self.guarded.ledger, published, checkpoint - 1, skip=frozen)
        if not outbox.records(TABLE).keys.size:
            self._table_end = table_end
        self.log_losses = recent_log_losses(self.guarded.ledger)
        return Step(self.number, self.position, outbox)

    def _inputs_until(self, end: int, between_fetches: Callable[[], None]) -> Iterator[Inputs]:
        place = RESULTS, self.number
        for fetch in self._log.read({place: self.position}, {place: end}):
            yield fetch.inputs()
            between_fetches()

    def _absorb(self, batch: Batch, end: int) -> None:
        self.usable = False
        self.guarded.absorb(self._router.split(batch)[0])
        self.position, self.usable = end, True

    def rate(self, batch: Batch, end: int) -> Step:
        self.usable = False
        batch, strays = self._router.split(batch)
        outbox = self.guarded.apply(batch)
        self.position, self.usable = end, True
        if self.log_losses_wanted:
            self.log_losses, self.log_losses_wanted = recent_log_losses(self.guarded.ledger), False
        by_home = defaultdict[int, list[Stray]](list)
        for stray in strays:
            by_home[stray.home].append(stray)
        forwarded = {
            (RESULTS, home): records_of(
                [stray.pool.encode() for stray in some], [batch.records[s.position] for s in some]
            )
            for home, some in by_home.items()
        }
        return Step(self.number, self.position, outbox, forwarded)

    def checkpoint(self, step: Step, last_offsets: dict[Place, int]) -> Writes:
        """The record that follows a step's other writes. It may run beside the other methods."""
        self._written |= {t: at + 1 for (t, _), at in last_offsets.items() if t in TOPICS}
        versions = FORMAT_VERSION, DEFAULTS_VERSION
        stored = Checkpoint(
            *versions, self.number, self._log.partitions, step.position, self._written
        )
        record = records_of([b"%d" % self.number], [msgspec.json.encode(stored)])
        return {(CHECKPOINTS, self.number): record_batches(record)}


def stored_checkpoint(log: KafkaLog, partition: int) -> int:
    """Where rating stopped. Call it after fencing, when the last transaction has been settled."""
    results, checkpoints = (RESULTS, partition), (CHECKPOINTS, partition)
    stored = log.last_checkpoints(log.ends([checkpoints])).get(partition)
    if stored is None:
        return 0
    if stored.next_offset > log.ends([results])[results]:
        raise RatingsError(
            f"Partition {partition} of {log.cluster.name(RESULTS)} ends before offset "
            f"{stored.next_offset:,}, which has been rated: it was deleted or cut short. Publish "
            "your last `ratings export`, or the original files, under another --prefix."
        )
    return stored.next_offset
