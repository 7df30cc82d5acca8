"""Finding the rows that use a name, so that an alias costs only those."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import distinct, with_room
from stream.columns.entries import VOID
from stream.ledger.indexes.chains import Chains
from stream.ledger.store import MatchStore

_BLOCK = 100_000  # Bounds the memory that catching up takes.


class Mentions:
    """It catches up with the store only when asked, so a feed without aliases pays nothing."""

    def __init__(self, store: MatchStore) -> None:
        self._store, self._by_team = store, Chains()
        self._rows = np.zeros(0, "i4")
        """Of each mention."""
        self._count = self._rows_read = 0

    def rows_naming(self, teams: Array) -> Array:
        """Those whose events named any of these teams, whatever they now count for. Sorted."""
        if not len(teams):
            return self._rows[:0]
        store = self._store
        for start in range(self._rows_read, store.count, _BLOCK):
            rows = np.arange(start, min(start + _BLOCK, store.count))
            self._add(rows[store.entries["kind"][rows] != VOID])
        self._rows_read = store.count
        return distinct(self._rows[self._by_team.under(teams)])

    def _add(self, rows: Array) -> None:
        teams, places = self._store.named_in(rows)
        first, self._count = self._count, self._count + len(teams)
        self._rows = with_room(self._rows, self._count)
        self._rows[first : self._count] = rows[places]
        self._by_team.add(np.arange(first, self._count, dtype="i4"), teams)
