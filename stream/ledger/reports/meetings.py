"""Finding the rows in which the same teams meet at about the same time."""

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room
from stream.columns.entries import FIXTURE, NO_ROW, RESULT
from stream.columns.interner import ABSENT, Interner, as_texts
from stream.events.times import DAY
from stream.ledger.store import MatchStore

_BLOCK = 100_000  # Bounds the memory that indexing a whole pool takes.


class Meetings:
    """A hash index by teams and day. It holds only the pools that need it."""

    def __init__(self, store: MatchStore) -> None:
        self._store, self._days = store, Interner()
        self._firsts, self._following = np.zeros(0, "i4"), np.zeros(0, "i4")
        self._is_indexed = np.zeros(0, bool)
        self._count = 0

    def update(self, pools: Array, renamed: Array) -> None:
        """Add the store's new rows. `pools` has all that have any, and all that were renamed in."""
        store = self._store
        rows, self._count = np.arange(self._count, store.count, dtype="i4"), store.count
        pools = pools[store.pools["mixed"][pools] | store.pools["expects"][pools]]
        if not len(pools):
            return
        self._is_indexed = with_room(self._is_indexed, len(store.pool_list))
        if len(afresh := pools[~self._is_indexed[pools] | np.isin(pools, renamed)]):
            self._is_indexed[afresh] = True
            stale = np.flatnonzero(np.isin(self._days.scopes[: self._days.count], afresh))
            self._firsts[stale] = NO_ROW
            older = store.entries["pool"][: store.count - len(rows)]
            rows = np.append(np.flatnonzero(np.isin(older, afresh)).astype("i4"), rows)
        rows = self._findable(rows[self._is_indexed[store.entries["pool"][rows]]])
        for start in range(0, len(rows), _BLOCK):
            self._add(rows[start : start + _BLOCK])

    def _add(self, rows: Array) -> None:
        store = self._store
        known, keys = self._days.count, as_texts(day_keys(store.reports(rows)))
        days = self._days.intern(keys, np.arange(len(rows)), store.entries["pool"][rows])
        self._firsts = with_room(self._firsts, self._days.count)
        self._firsts[known : self._days.count] = NO_ROW
        self._following = with_room(self._following, store.count)
        _push(rows, days, self._firsts, self._following)

    def near(self, rows: Array) -> Array:
        """The rows with the same teams as any of these, within a day."""
        rows = self._findable(rows)
        return self.around(self._store.reports(rows), self._store.entries["pool"][rows])

    def around(self, reports: Array, pools: Array) -> Array:
        days = np.unique(self._days.find(as_texts(days_around(reports)), np.tile(pools, 3)))
        return _rows_from(self._firsts[days[days != ABSENT]], self._following)

    def _findable(self, rows: Array) -> Array:
        kinds, dated = self._store.entries["kind"][rows], self._store.entries["dated"][rows]
        findable: Array = rows[dated & ((kinds == RESULT) | (kinds == FIXTURE))]
        return findable


def day_keys(reports: Array) -> Array:
    keys: Array = reports["meeting"].view("i8") + reports["played_at"] // DAY
    return keys


def days_around(reports: Array) -> Array:
    keys = day_keys(reports)
    return np.concatenate([keys - 1, keys, keys + 1])


@kernel
def _push(rows: Array, days: Array, firsts: Array, following: Array) -> None:
    for i, row in enumerate(rows):
        following[row], firsts[days[i]] = firsts[days[i]], row


@kernel
def _rows_from(firsts: Array, following: Array) -> Array:
    rows, count = np.empty(0, np.int32), 0
    for is_counted in (False, True):
        rows, count = np.empty(count, np.int32), 0
        for row in firsts:
            while row != NO_ROW:
                if is_counted:
                    rows[count] = row
                row, count = following[row], count + 1
    return rows
