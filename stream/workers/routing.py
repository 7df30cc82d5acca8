"""Telling a partition's own records from strays.

Kafka clients disagree on where a key goes, and some feeds set no key. A pool has one home
partition; a record found elsewhere is forwarded there, and every reader ignores the stray copy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stream.codec.batch import Batch
from stream.columns.interner import Interner


class Stray(NamedTuple):
    position: int
    pool: str
    home: int


class Router:
    def __init__(self, partitions: int, home_of: Callable[[str], int]) -> None:
        self._partitions, self._home_of = partitions, home_of
        self._pools = Interner()
        self._homes = np.zeros(0, "i4")

    def split(self, batch: Batch) -> tuple[Batch, list[Stray]]:
        """The batch without its strays, and the strays in order."""
        if self._partitions == 1:
            return batch, []
        names = batch.entries["pool"]
        numbers = self._pools.intern(batch.texts, names, np.zeros_like(names))
        if new := self._pools.strings_from(len(self._homes)):
            self._homes = np.append(self._homes, [self._home_of(pool) for pool in new])
        away = batch.positions[self._homes[numbers] != batch.partition].tolist()
        away += [at for at, event in batch.rules if self._home_of(event.pool) != batch.partition]
        if not away:
            return batch, []
        pools = [pool or "" for pool in batch.pools()]
        homes = {pool: self._home_of(pool) for pool in {pools[at] for at in away}}
        at_home = np.ones(len(pools), bool)
        at_home[away] = False
        return batch.only(at_home), [Stray(at, pools[at], homes[pools[at]]) for at in sorted(away)]
