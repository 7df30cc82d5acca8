"""Finding the rows in which the same teams meet at about the same time."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import distinct, with_room
from stream.columns.entries import FIXTURE, RESULT
from stream.columns.interner import ABSENT, Interner, as_texts
from stream.ledger.indexes.chains import Chains
from stream.ledger.store import MatchStore
from stream.resolve.candidates import day_keys

_BLOCK = 100_000  # Bounds the memory that indexing a whole pool takes.


class Meetings:
    """A hash index by teams and day. It holds only the pools that need it."""

    def __init__(self, store: MatchStore) -> None:
        self._store, self._days = store, Interner()
        self._by_day, self._day_of = Chains(), np.zeros(0, "i4")
        self._is_indexed = np.zeros(0, bool)
        self._count = 0

    def update(self, pools: Array, renamed: Array) -> None:
        """Add the store's new rows, and file again those in which an alias has renamed a team.

        `pools` has those of all such rows.
        """
        store, known = self._store, self._count
        self._count, pools = store.count, self.wanted(pools)
        if not len(pools):
            return
        self._is_indexed = with_room(self._is_indexed, len(store.pool_list))
        rows = np.arange(known, store.count)
        if len(renamed := self._findable(renamed[renamed < known])):
            rows = np.append(rows, self._by_day.pop(distinct(self._day_of[renamed])))
        if len(afresh := pools[~self._is_indexed[pools]]):
            self._is_indexed[afresh] = True
            rows = np.append(rows, np.flatnonzero(np.isin(store.entries["pool"][:known], afresh)))
        rows = self._findable(rows).astype("i4")
        for start in range(0, len(rows), _BLOCK):
            self._add(rows[start : start + _BLOCK])

    def wanted(self, pools: Array) -> Array:
        """Those of some pools whose reports can bear on others under other ids."""
        records = self._store.pools
        return np.compress(records["mixed"][pools] | records["expects"][pools], pools)

    def _add(self, rows: Array) -> None:
        store, keys = self._store, as_texts(day_keys(self._store.reports(rows)))
        days = self._days.intern(keys, np.arange(len(rows)), store.entries["pool"][rows])
        self._day_of = with_room(self._day_of, store.count)
        self._day_of[rows] = days
        self._by_day.add(rows, days)

    def near(self, rows: Array) -> Array:
        """The rows with the same teams as any of these, within a day."""
        rows = self._findable(rows)
        return self.around(self._store.reports(rows), self._store.entries["pool"][rows])

    def around(self, reports: Array, pools: Array) -> Array:
        days = distinct(self._days.find(as_texts(days_around(reports)), np.tile(pools, 3)))
        return self._by_day.under(days[days != ABSENT])

    def _findable(self, rows: Array) -> Array:
        entries = self._store.entries
        kinds, is_indexed = entries["kind"][rows], self._is_indexed[entries["pool"][rows]]
        is_match = (kinds == RESULT) | (kinds == FIXTURE)
        return np.compress(is_indexed & is_match & entries["dated"][rows], rows)


def days_around(reports: Array) -> Array:
    keys = day_keys(reports)
    return np.concatenate([keys - 1, keys, keys + 1])
