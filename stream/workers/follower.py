"""A ledger kept up to date with a log."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

from stream.codec.batch import Batch, read_batch
from stream.errors import RatingsError
from stream.ledger.history import History
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import Outbox
from stream.ledger.reconcile import reconcile
from stream.ledger.view import PoolView, pool_names
from stream.log.contract import Inputs, Log
from stream.log.sqlite import SqliteLog
from stream.workers.folding import fold
from stream.workers.routing import Router

_READS_IN_A_TRANSACTION = 25


class Follower:
    """Folds the results topic, publishing nothing. Safe to share between threads."""

    def __init__(self, log: Log, strays_wait_s: float = 10.0) -> None:
        log.check()
        self._strays_wait_s = strays_wait_s
        self._strays_end: dict[int, int] = {}
        self.log = log
        self.positions: dict[int, int] = {}
        self.lock = threading.RLock()
        """Hold it while using `ledger`, or a view of it."""
        self.ledger = Ledger()
        self._router = Router(log.partitions, log.home_of)

    def catch_up(self) -> None:
        """Reflect everything that was appended before this call."""
        with self._changing():
            fold(self.log.inputs(self.positions), self._absorb)
            if self._strays_end:
                # A record in the wrong partition counts once a worker has forwarded it.
                self.log.wait_for_checkpoints(self._strays_end, self._strays_wait_s)
                self._strays_end = {}
                fold(self.log.inputs(self.positions), self._absorb)

    def _absorb(self, batch: Batch, next_offset: int) -> None:
        batch, strays = self._router.split(batch)
        if strays:
            self._strays_end[batch.partition] = int(batch.offsets[strays[-1].position]) + 1
        self.ledger.absorb(batch)
        self.positions[batch.partition] = next_offset

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        """As `Log.append`."""
        return self.log.append(records, pools)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Catch up, then keep other writers out, as far as the log allows, until the block ends."""
        with self.lock:
            self.catch_up()
            yield

    def pools(self) -> list[str]:
        with self.lock:
            return pool_names(self.ledger)

    @contextmanager
    def view(self, pool: str) -> Iterator[PoolView]:
        with self.lock:
            yield PoolView(self.ledger, pool)

    def history(self, pool: str) -> History:
        with self.view(pool) as view:
            return view.history()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.lock:
            try:
                yield
            except RatingsError:
                raise  # From the log, between two batches.
            except BaseException:
                self._forget()
                raise

    def _forget(self) -> None:
        self.ledger, self.positions = Ledger(), {}


class EmbeddedRater(Follower):
    """On SQLite, whichever process holds the write lock is the rating worker."""

    log: SqliteLog

    def __init__(self, log: SqliteLog) -> None:
        super().__init__(log)
        self._reconciled = False
        self.on_rated: Callable[[Outbox], None] = lambda _: None
        """Set it to `metrics.count` in a process that serves metrics."""

    def catch_up(self) -> None:
        """Also publish the outputs of every input that has none yet."""
        with self._changing():
            end = self.log.end_of_inputs()[0]
            self._absorb_published()
            while not self._reconciled or self.positions[0] < end:
                with self._writing():
                    self._rate_next()

    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        """Store the records and their outputs in one transaction."""
        with self.exclusive():
            offsets = self.log.append(records, pools)
            self.catch_up()
            return offsets

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self.lock:
            self._absorb_published()
            with self._writing():
                self.catch_up()
                yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        before = self.ledger, dict(self.positions), self._reconciled
        try:
            with self.log.writing():
                yield
        except BaseException:
            if (self.ledger, self.positions, self._reconciled) != before:
                self._forget()  # Memory is ahead of a transaction that was rolled back.
            raise

    def _absorb_published(self) -> None:
        start = self.positions.setdefault(0, 0)
        fold(self.log.inputs_between(start, self.log.checkpoints()[0]), self._absorb)

    def _rate_next(self) -> None:
        self._absorb_published()
        position = self.positions[0]
        if not self._reconciled:
            self.log.commit(reconcile(self.ledger, self.log.table(), position - 1), position)
            self._reconciled = True
        reads = islice(self.log.inputs(self.positions), _READS_IN_A_TRANSACTION)
        if not (inputs := next(reads, None)):
            return
        outbox = self._rate(inputs)
        # Each batch is compressed and stored while the next is rated.
        with ThreadPoolExecutor(1) as thread:
            for following in reads:
                rating = thread.submit(self._rate, following)
                self._store(outbox, inputs)
                outbox, inputs = rating.result(), following
        self._store(outbox, inputs)

    def _rate(self, inputs: Inputs) -> Outbox:
        self.positions[0] = inputs.next_offset
        return self.ledger.apply(read_batch(inputs.records, inputs.offsets))

    def _store(self, outbox: Outbox, inputs: Inputs) -> None:
        self.log.commit(outbox, inputs.next_offset)
        self.on_rated(outbox)

    def _forget(self) -> None:
        super()._forget()
        self._reconciled = False


def writer_for(log: Log) -> Follower:
    """A follower whose appends get rated: by itself on SQLite, by the workers on Kafka."""
    return EmbeddedRater(log) if isinstance(log, SqliteLog) else Follower(log)
