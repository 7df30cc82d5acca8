"""One partition's ledger: restoring it from the log, and what each fetch must write."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from stream.codec.batch import Batch
from stream.ledger.indexes.table_digests import digests_of, ledger_digests, table_digest
from stream.ledger.outbox import TABLE, Outbox, Records
from stream.ledger.quarantine import Quarantine
from stream.log.contract import Inputs
from stream.log.kafka.cluster import TopicPartition
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import RESULTS
from stream.log.kafka.wire import records_of
from stream.workers.driver import LedgerDriver
from stream.workers.folding import fold
from stream.workers.metrics import recent_log_losses
from stream.workers.routing import Stray
from stream.workers.snapshotting import Snapshotter


@dataclass(frozen=True)
class RatedBatch:
    """What one transaction must write."""

    position: int
    outbox: Outbox
    forwarded: dict[TopicPartition, Records] = field(default_factory=dict)


class Partition:
    """Its methods block, and only one may run at a time."""

    def __init__(self, log: KafkaLog, number: int, quarantine: Quarantine) -> None:
        self.number = number
        self.driver = LedgerDriver(log, quarantine)
        self.usable = True
        """False while a thread has the ledger, and for good if rating failed."""
        self.log_losses: dict[tuple[str, str], float] = {}
        self.log_losses_wanted = True
        """Only the thread that updates the ledger may read it, so the metrics ask for a copy."""
        self.checkpoint_offset: int | None = None
        """Where the last checkpoint that was committed from this ledger lies in its topic."""
        self.table_end: int | None = None
        """Before this offset of its topic, the table is as this ledger last committed it."""
        self.folded = 0
        """How many offsets the last restore had to read."""
        self.snapshots = Snapshotter(log, self.driver, number)
        self._log = log

    @property
    def position(self) -> int:
        """The ledger reflects the records before this, whether or not that is committed."""
        return self.driver.positions.get(self.number, 0)

    def restore(
        self, position: int, checkpoints_end: int, between_fetches: Callable[[], None]
    ) -> RatedBatch:
        """Fold the log up to a position. The result mends any difference in the published table."""
        self.folded = 0
        # If only its commit marker follows our checkpoint, no other worker has been here.
        if self.checkpoint_offset == checkpoints_end - 2 and self.position == position:
            return RatedBatch(position, Outbox())
        if snapshot := self.snapshots.resume(lambda: {self.number: position}):
            self.table_end = snapshot.table_end
        self.folded = position - self.position

        # The table is the one that this ledger knew, if any, and the rows published since.
        since, self.table_end = self.table_end, None
        changes, table_end = self._log.table_changes(self.number, since)
        outbox = Outbox()
        if changes or self.folded:
            table = {} if since is None else dict(ledger_digests(self.driver.ledger))
            table.update(zip(changes, digests_of(changes.values()), strict=False))
            fold(self._inputs_until(position, between_fetches), self.driver.absorb)
            is_whole = sum(table.values()) == table_digest(self.driver.ledger)
        else:
            is_whole = since is not None
        if not is_whole:
            outbox = self.driver.reconcile(self._log.table(self.number), position - 1)
        if not outbox.records(TABLE).keys.size:
            self.table_end = table_end
        self.log_losses = recent_log_losses(self.driver.ledger)
        return RatedBatch(self.position, outbox)

    def _inputs_until(self, end: int, between_fetches: Callable[[], None]) -> Iterator[Inputs]:
        for read in self._log.inputs_within({self.number: self.position}, {self.number: end}):
            yield read
            between_fetches()

    def save_snapshot(self) -> None:
        """All that was rated must have been committed."""
        self.snapshots.save(self.table_end)
        self.usable = True

    def rate(self, batch: Batch, end: int) -> RatedBatch:
        self.usable = False
        outbox, strays = self.driver.apply(batch, end)
        self.usable = True
        if self.log_losses_wanted:
            self.log_losses, self.log_losses_wanted = recent_log_losses(self.driver.ledger), False
        by_home = defaultdict[int, list[Stray]](list)
        for stray in strays:
            by_home[stray.home].append(stray)
        forwarded = {
            (RESULTS, home): records_of(
                [stray.pool.encode() for stray in some], [batch.records[s.position] for s in some]
            )
            for home, some in by_home.items()
        }
        return RatedBatch(self.position, outbox, forwarded)
