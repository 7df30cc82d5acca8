"""The one driver of a ledger: every worker, server and command feeds its ledger through this."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from stream.codec.batch import Batch
from stream.errors import RatingsError
from stream.events.outputs import TableRow
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import Outbox
from stream.ledger.quarantine import GuardedLedger, Quarantine
from stream.ledger.reconcile import reconcile, unrated_pools
from stream.log.contract import Log
from stream.workers.routing import Router, Stray

T = TypeVar("T")

# Isolating a pool takes two folds of the log. A fault in more pools than this is not theirs.
_MOST_FOLDS = 40

_logger = logging.getLogger(__name__)


class LedgerFaultError(Exception):
    """The ledger raised, and the driver is empty again. Fold the log into it from the start."""


class LedgerDriver:
    """Sets strays aside, keeps the positions reflected, and keeps a bug to the pool it is in."""

    def __init__(self, log: Log | None = None, quarantine: Quarantine | None = None) -> None:
        self.quarantine = quarantine or Quarantine()
        self._router = Router(log.partitions, log.home_of) if log else Router(1, lambda _: 0)
        self.rejections: dict[int, str] = {}
        """By position in the last batch absorbed."""
        self.unrated: dict[str, str] = {}
        """Why each pool that names a model which this process lacks is not being rated."""
        self.reset()

    def reset(self) -> None:
        self._guarded = GuardedLedger(self.quarantine)
        self.positions: dict[int, int] = {}
        """By partition, the offset after the last that the ledger reflects."""

    def start_from(self, ledger: Ledger, positions: dict[int, int]) -> None:
        self._guarded.ledger, self.positions = ledger, dict(positions)
        self._note_unrated()

    @property
    def ledger(self) -> Ledger:
        return self._guarded.ledger

    def absorb(self, batch: Batch, end: int) -> list[Stray]:
        """Reflect a batch that ends before `end`, publishing nothing."""
        batch, strays = self._router.split(batch)
        with self._advancing(batch.partition, end):
            self.rejections = self._guarded.absorb(batch)
        if batch.rules:
            self._note_unrated()
        return strays

    def apply(self, batch: Batch, end: int) -> tuple[Outbox, list[Stray]]:
        batch, strays = self._router.split(batch)
        with self._advancing(batch.partition, end):
            outbox = self._guarded.apply(batch)
        if batch.rules:
            self._note_unrated()
        return outbox, strays

    def reconcile(self, published: Iterable[TableRow], offset: int) -> Outbox:
        """The events that make a published table the ledger's. A frozen pool's rows stay."""
        return reconcile(self.ledger, published, offset, skip=self.quarantine.frozen)

    def _note_unrated(self) -> None:
        known, self.unrated = self.unrated, unrated_pools(self.ledger)
        for pool, reason in self.unrated.items():
            if known.get(pool) != reason:
                _logger.error("%s", reason)

    @contextmanager
    def _advancing(self, partition: int, end: int) -> Iterator[None]:
        frozen = self.quarantine.frozen
        known = len(frozen)
        try:
            yield
        except BaseException as error:
            self.reset()
            if isinstance(error, MemoryError) or not isinstance(error, Exception):
                raise
            for reason in list(frozen.values())[known:]:
                _logger.error("%s", reason, exc_info=not isinstance(error, RatingsError))
            raise LedgerFaultError(repr(error)) from error
        self.positions[partition] = end


def isolating_faults(fold_log: Callable[[], T]) -> T:
    """Run something that feeds a driver from its positions, until no pool fails."""
    for _ in range(_MOST_FOLDS):
        try:
            return fold_log()
        except LedgerFaultError:
            continue
    return fold_log()
