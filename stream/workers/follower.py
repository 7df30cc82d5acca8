"""A ledger kept up to date with a log."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import numpy as np

from stream.codec.batch import Batch, read_batch
from stream.errors import PoolFrozenError
from stream.events.inputs import PoolSettings
from stream.ledger.history import History
from stream.ledger.indexes.table_digests import digests_of, table_digest
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import Outbox
from stream.ledger.view import PoolView, pool_names
from stream.log.contract import Inputs, Log, Positions
from stream.log.sqlite import SqliteLog
from stream.models.registry import MissingModelError
from stream.workers.driver import LedgerDriver, isolating_faults
from stream.workers.folding import batch_of, fold
from stream.workers.snapshotting import Snapshotter

_READS_IN_A_TRANSACTION = 25
_READS_IN_A_BATCH = 8


class Follower:
    """Folds the results topic, publishing nothing. Safe to share between threads.

    Use `ledger` inside `reading`, or inside `exclusive`, during which others may read it too.
    """

    def __init__(self, log: Log, strays_wait_s: float = 10.0) -> None:
        log.check()
        self.log = log
        self._strays_wait_s = strays_wait_s
        self._strays_end: dict[int, int] = {}
        self._driver = LedgerDriver(log)
        self._snapshots = Snapshotter(log, self._driver)
        # The first is held while waiting for the log. Readers need only the second, which is not.
        self._advancing = threading.RLock()
        self._state = threading.Condition()
        self._is_whole = True
        """False from when a failure empties the ledger until the log has been folded again."""
        self._uncommitted_by: int | None = None
        """The thread whose records are in the ledger, and not yet surely in the log."""

    @property
    def ledger(self) -> Ledger:
        return self._driver.ledger

    @property
    def positions(self) -> Mapping[int, int]:
        return self._driver.positions

    @property
    def frozen(self) -> dict[str, str]:
        """The reason for each pool that a fault has stopped. The ledger holds none of them."""
        return dict(self._driver.quarantine.frozen)

    def catch_up(self, *, wait: bool = True) -> None:
        """Reflect what `Log.inputs` now gives. Not for use inside `reading`."""
        with self._advancing:
            isolating_faults(lambda: self._catch_up(wait))
            self.save_snapshot()

    def save_snapshot(self, *, parting: bool = False) -> None:
        """If one is due. Not for use inside `reading`."""
        with self._advancing:
            if self._is_settled() and self._snapshots.is_due(parting=parting):
                with self._state:  # Even a reader may add to the ledger's indexes.
                    self._snapshots.save()

    def _is_settled(self) -> bool:
        return not self._strays_end

    def _catch_up(self, wait: bool) -> None:
        self._absorb_log(wait)
        if self._strays_end:
            # A record in the wrong partition counts once a worker has forwarded it.
            self.log.wait_for_checkpoints(self._strays_end, self._strays_wait_s)
            self._strays_end = {}
            self._absorb_log(wait)

    def _absorb_log(self, wait: bool = False) -> None:
        if not self.positions:
            with self._changing():
                self._snapshots.resume(self._readable_end)
        fold(self._unread(wait), self._absorb)
        self._is_whole = True

    def _readable_end(self) -> Positions:
        return self.log.end_of_inputs()

    def _unread(self, wait: bool) -> Iterator[Inputs]:
        return self.log.inputs(dict(self.positions), wait=wait)

    def _absorb(self, batch: Batch, next_offset: int) -> None:
        with self._changing():
            strays = self._driver.absorb(batch, next_offset)
        if strays:
            self._strays_end[batch.partition] = int(batch.offsets[strays[-1].position]) + 1

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._state:
            try:
                yield
            except BaseException:
                self._forget()
                raise

    def _forget(self) -> None:
        with self._state:
            self._driver.reset()
            self._is_whole = False

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        """As `Log.append`."""
        self.refuse_frozen(pools)
        return self.log.append(records, pools)

    def refuse_frozen(self, pools: Iterable[str]) -> None:
        if (frozen := self.frozen) and (stopped := frozen.keys() & pools):
            raise PoolFrozenError(frozen[min(stopped)])

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Catch up, then keep other writers out, as far as the log allows, until the block ends."""
        with self._advancing:
            self.catch_up()
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the ledger still, with all that it has ever reflected and only what is durable."""
        while True:
            with self._state:
                self._state.wait_for(lambda: self._uncommitted_by in (None, threading.get_ident()))
                if self._is_whole:
                    yield
                    return
            with self._advancing:
                isolating_faults(self._absorb_log)

    def pools(self) -> list[str]:
        with self.reading():
            return pool_names(self.ledger)

    @contextmanager
    def view(self, pool: str) -> Iterator[PoolView]:
        with self.reading():
            self.refuse_frozen([pool])
            yield PoolView(self.ledger, pool)

    def history(self, pool: str) -> History:
        with self.view(pool) as view:
            return view.history()


class EmbeddedRater(Follower):
    """On SQLite, whichever process holds the write lock is the rating worker."""

    log: SqliteLog

    def __init__(self, log: SqliteLog) -> None:
        super().__init__(log)
        self._reconciled = self._is_writing = False
        self._appended: Sequence[bytes] = ()
        self.on_rated: Callable[[Outbox], None] = lambda _: None
        """Set it to `metrics.count` in a process that serves metrics."""

    def _catch_up(self, wait: bool) -> None:
        """Also publish the outputs of every input that has none yet."""
        end = self.log.end_of_inputs()[0]
        self._absorb_log()
        while not self._reconciled or self._position < end:
            with self._writing():
                self._rate_next()

    @property
    def _position(self) -> int:
        return self.positions.get(0, 0)

    def _unread(self, wait: bool) -> Iterator[Inputs]:
        return self.log.inputs_within({0: self._position}, self._readable_end())

    def _readable_end(self) -> Positions:
        return self.log.checkpoints()

    def _is_settled(self) -> bool:
        return not self._is_writing

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        """Store the records and their outputs in one transaction."""
        with self.exclusive():
            self._refuse_unrated(records, pools)
            offsets = super().append(records, pools)
            with self._state:
                self._uncommitted_by = threading.get_ident()
            self._appended = records
            try:
                self.catch_up()
            finally:
                self._appended = ()
            return offsets

    def _refuse_unrated(self, records: Sequence[bytes], pools: Sequence[str]) -> None:
        """What is stored here is rated here, or its subscribers would never hear of it."""
        if stopped := self._driver.unrated.keys() & pools:
            rules = read_batch(records).rules
            mended = {event.pool for _, event in rules if isinstance(event, PoolSettings)}
            if stopped := stopped - mended:
                raise MissingModelError(self._driver.unrated[min(stopped)])

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._advancing:
            isolating_faults(self._absorb_log)  # The long part, before other writers must wait.
            self.save_snapshot()
            with self._writing():
                self.catch_up()
                yield
            self.save_snapshot()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self._is_writing:
            yield
            return
        before = self.ledger, self._position, self._reconciled
        self._is_writing = True
        try:
            with self.log.writing():
                yield
        except BaseException:
            if (self.ledger, self._position, self._reconciled) != before:
                self._forget()  # Memory is ahead of a transaction that was rolled back.
            raise
        finally:
            with self._state:
                self._is_writing, self._uncommitted_by = False, None
                self._state.notify_all()

    def _rate_next(self) -> None:
        self._absorb_log()
        if not self._reconciled:
            self.log.commit(self._mending(), self._position)
            self._reconciled = True
        unrated = self.log.inputs_just_appended(self._position, self._appended)
        reads = islice(unrated, _READS_IN_A_TRANSACTION)
        if not (inputs := next(reads, None)):
            return
        outbox = self._rate(inputs)
        # Each batch is compressed and stored while the next is rated.
        with ThreadPoolExecutor(1) as thread:
            while following := _next_batch(reads, outbox):
                rating = thread.submit(self._rate, following)
                self._store(outbox, inputs)
                outbox, inputs = rating.result(), following
        self._store(outbox, inputs)

    def _mending(self) -> Outbox:
        published = sum(sum(digests_of(rows)) for rows in self.log.encoded_table())
        with self._changing():
            if published == table_digest(self.ledger):
                return Outbox()
            return self._driver.reconcile(self.log.table(), self._position - 1)

    def _rate(self, inputs: Inputs) -> Outbox:
        batch = batch_of(inputs)
        with self._changing():
            return self._driver.apply(batch, inputs.next_offset)[0]

    def _store(self, outbox: Outbox, inputs: Inputs) -> None:
        self.log.commit(outbox, inputs.next_offset)
        self.on_rated(outbox)

    def _forget(self) -> None:
        super()._forget()
        self._reconciled = False


def _next_batch(reads: Iterator[Inputs], last: Outbox) -> Inputs | None:
    """About as many records as the last batch rewound, as this one is likely to rewind them too.

    A file whose every row was edited would otherwise restate its whole pool for each read.
    """
    if not (first := next(reads, None)):
        return None
    more = min(sum(last.rewinds) // len(first.offsets), _READS_IN_A_BATCH) - 1
    if more < 1:
        return first
    some = [first, *islice(reads, more)]
    return Inputs(
        first.partition,
        np.concatenate([read.offsets for read in some]),
        [record for read in some for record in read.records],
        some[-1].next_offset,
        np.concatenate([read.recorded_at for read in some]),
    )


def writer_for(log: Log) -> Follower:
    """A follower whose appends get rated: by itself on SQLite, by the workers on Kafka."""
    return EmbeddedRater(log) if isinstance(log, SqliteLog) and not log.read_only else Follower(log)
