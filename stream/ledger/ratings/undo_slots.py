"""Where the state that a result overwrote is kept, for each pool's latest results.

A pool has a ring of slots, which grows to a sixteenth of its results. A deeper rewind rates the
pool again from its start, so it costs at most sixteen times its distance.
"""

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room
from stream.ledger.store import MatchStore

FEWEST_KEPT = 64
RESULTS_FOR_EACH_KEPT = 16

_RING = np.dtype([("newest", "i4"), ("kept", "i4"), ("size", "i4")])
_SLOT = np.dtype([("older", "i4"), ("newer", "i4")])


class UndoSlots:
    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._rings, self._slots = np.zeros(0, _RING), np.zeros(0, _SLOT)
        self.count = 0

    def kept(self, pools: Array | int) -> Array:
        """How many of each pool's results can be taken back."""
        self._rings = with_room(self._rings, len(self._store.pool_list))
        kept: Array = self._rings["kept"][pools]
        return kept

    def push(self, rows: Array) -> Array:
        """A slot for each row that is about to be rated. Later rows may reuse earlier ones'."""
        store, slots = self._store, np.empty(len(rows), "i4")
        self._rings = with_room(self._rings, len(store.pool_list))
        self._slots = with_room(self._slots, self.count + len(rows))
        sizes = FEWEST_KEPT, RESULTS_FOR_EACH_KEPT
        columns = store.entries, store.pools, self._rings, self._slots
        self.count = _push(rows, *columns, *sizes, self.count, slots)
        return slots

    def pop(self, rows: Array) -> Array:
        """The slots of some pools' last rows, given newest first, which must all be kept."""
        return _pop(rows, self._store.entries, self._rings, self._slots)

    def peek(self, rows: Array) -> Array:
        """As `pop`, changing nothing."""
        return _pop(rows, self._store.entries, self._rings.copy(), self._slots)

    def forget(self, pools: Array) -> None:
        self._rings["kept"][pools] = 0


@kernel
def _push(
    rows: Array,
    entries: Array,
    pools: Array,
    rings: Array,
    slots: Array,
    fewest: int,
    results_for_each: int,
    count: int,
    chosen: Array,
) -> int:
    for i, row in enumerate(rows):
        pool = entries[row].pool
        ring = rings[pool]
        if ring.kept == ring.size < max(fewest, pools[pool].results // results_for_each):
            older = ring.newest if ring.size else count
            newer = slots[older].newer if ring.size else count
            slots[count].older, slots[count].newer = older, newer
            slots[older].newer = slots[newer].older = count
            ring.newest, ring.size, count = older, ring.size + 1, count + 1
        chosen[i] = ring.newest = slots[ring.newest].newer
        ring.kept = min(ring.kept + 1, ring.size)
    return count


@kernel
def _pop(rows: Array, entries: Array, rings: Array, slots: Array) -> Array:
    chosen = np.empty(len(rows), np.int32)
    for i, row in enumerate(rows):
        ring = rings[entries[row].pool]
        chosen[i], ring.newest, ring.kept = ring.newest, slots[ring.newest].older, ring.kept - 1
    return chosen
