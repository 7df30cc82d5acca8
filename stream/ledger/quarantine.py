"""Keeping a bug in the core to the one pool that meets it.

Such a bug would recur on every restore and stop a whole partition. After a failure, that batch is
applied pool by pool, and the pool that fails again is frozen: its events stay in the
log, and a release that can rate them restates the pool.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stream.codec.batch import Batch
from stream.errors import RatingsError
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import Outbox


@dataclass
class Quarantine:
    """Outlives the ledgers that failures spoil."""

    frozen: dict[str, str] = field(default_factory=dict)
    """The reason, by pool."""
    searching: dict[int, range] = field(default_factory=dict)
    """By partition, the offsets of a batch that failed in a pool not yet known."""


class GuardedLedger:
    """After an exception, make a new one with the same quarantine and fold the log again."""

    def __init__(self, quarantine: Quarantine) -> None:
        self.ledger, self.quarantine = Ledger(), quarantine

    def absorb(self, batch: Batch) -> dict[int, str]:
        """Returns the rejections, but for those of frozen pools."""
        rejections: dict[int, str] = {}
        self._guard(batch, lambda part: rejections.update(self.ledger.absorb(part)))
        return rejections

    def apply(self, batch: Batch) -> Outbox:
        outbox = Outbox()
        frozen = self._guard(batch, lambda part: outbox.extend(self.ledger.apply(part)))
        outbox.add_rejections(batch, frozen)
        return outbox

    def _guard(self, batch: Batch, update: Callable[[Batch], object]) -> dict[int, str]:
        frozen, searching = self.quarantine.frozen, self.quarantine.searching
        reasons: dict[int, str] = {}
        parts: dict[str | None, Batch] = {None: batch}
        offsets = range(batch.offsets[0], batch.offsets[-1] + 1) if len(batch.offsets) else range(0)
        failed = searching.get(batch.partition, range(0))
        suspect = offsets.start < failed.stop and failed.start < offsets.stop
        if frozen or suspect:
            pools = batch.pools()
            reasons = {at: frozen[pool] for at, pool in enumerate(pools) if pool in frozen}
            parts = {None: batch.only(np.array([pool not in frozen for pool in pools], bool))}
            if suspect:
                column = np.array(pools, object)
                parts = {
                    p: batch.only(column == p) for p in dict.fromkeys(pools) if p not in frozen
                }
        for pool, part in parts.items():
            try:
                update(part)
            except MemoryError:
                raise
            except Exception as error:
                if pool is None:
                    searching[batch.partition] = offsets
                else:
                    frozen[pool] = _reason(pool, error)
                raise
        return reasons


def _reason(pool: str, error: Exception) -> str:
    if isinstance(error, RatingsError):
        return f'The pool "{pool}" is frozen, and its events stay in the log. {error}'
    return (
        f'The pool "{pool}" is frozen by a fault in the product ({error!r:.200}). '
        "Its events stay in the log, and a fixed release will restate it."
    )
