"""The blend's state over a store, with what each match overwrote."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import with_room
from stream.ledger.store import MatchStore
from stream.models.blend.forecaster import Blend, BlendState
from stream.models.loops import Outputs


class BlendedPools:
    """Of every pool whose blend has as many voters as this one."""

    def __init__(self, blend: Blend, store: MatchStore) -> None:
        self._store = store
        self.now, self._before = blend.new_state(0), blend.new_state(0)

    def reset(self, blend: Blend, pools: Array) -> None:
        """Make room for all that the store holds, and start these pools afresh."""
        self.now = _with_room(self.now, len(self._store.pool_list))
        self._before = _with_room(self._before, len(self._store.matches))
        if len(pools):
            self.now.pools[pools], self.now.weights[pools] = blend.new_state()

    def run(self, blend: Blend, matches: Array, rows: Array, outputs: dict[str, Outputs]) -> Array:
        """Played rows must be the store's own."""
        return blend.run(matches, rows, outputs, self._store.pool_of_team, self.now, self._before)

    def undo(self, rows: Array) -> None:
        """Take back rows, given newest first. Each pool returns to before its oldest."""
        oldest = np.full(len(self.now.pools), -1)
        oldest[self._store.pool_of_team[self._store.matches["home"][rows]]] = rows
        pools = np.flatnonzero(oldest >= 0)
        for now, before in zip(self.now, self._before, strict=True):
            now[pools] = before[oldest[pools]]


def _with_room(state: BlendState, length: int) -> BlendState:
    if length <= len(state.pools):
        return state
    pools, size = with_room(state.pools, length), state.weights.shape[1:]
    weights = with_room(state.weights.ravel(), len(pools) * size[0] * size[1])
    return BlendState(pools, weights[: len(pools) * size[0] * size[1]].reshape(-1, *size))
