"""The blend's state over a store, with what recent matches overwrote."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import with_room
from stream.ledger.ratings.undo_slots import UndoSlots
from stream.ledger.store import MatchStore
from stream.models.blend.forecaster import Blend, BlendState
from stream.models.loops import Outputs


class BlendedPools:
    """Of every pool whose blend has as many voters as this one."""

    def __init__(self, blend: Blend, store: MatchStore, slots: UndoSlots) -> None:
        self._store, self._slots = store, slots
        self.now, self._before = blend.new_state(0), blend.new_state(0)

    def reset(self, blend: Blend, pools: Array) -> None:
        """Make room for all that the store holds, and start these pools afresh."""
        self.now = _with_room(self.now, len(self._store.pool_list))
        if len(pools):
            self.now.pools[pools], self.now.weights[pools] = blend.new_state()

    def advance(
        self, blend: Blend, rows: Array, slots: Array, outputs: dict[str, Outputs]
    ) -> Array:
        store, self._before = self._store, _with_room(self._before, self._slots.count)
        return blend.run(
            store.matches, rows, slots, outputs, store.pool_of_team, self.now, self._before
        )

    def forecast(self, blend: Blend, fixtures: Array, outputs: dict[str, Outputs]) -> Array:
        rows = np.arange(len(fixtures), dtype="i4")
        return blend.run(
            fixtures, rows, rows, outputs, self._store.pool_of_team, self.now, self.now
        )

    def before(self, slot: int) -> BlendState:
        return BlendState(*(part[[slot]] for part in self._before))

    def undo(self, rows: Array, slots: Array) -> None:
        """Take back rows, given newest first. Each pool returns to before its oldest."""
        oldest = np.full(len(self._store.pool_list), -1)
        oldest[self._store.entries["pool"][rows]] = slots
        pools = np.flatnonzero(oldest >= 0)
        for now, before in zip(self.now, self._before, strict=True):
            now[pools] = before[oldest[pools]]


def _with_room(state: BlendState, length: int) -> BlendState:
    if length <= len(state.pools):
        return state
    pools, size = with_room(state.pools, length), state.weights.shape[1:]
    weights = with_room(state.weights.ravel(), len(pools) * size[0] * size[1])
    return BlendState(pools, weights[: len(pools) * size[0] * size[1]].reshape(-1, *size))
