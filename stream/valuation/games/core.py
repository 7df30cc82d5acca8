"""The core of a game whose every worth is known, and the least core."""

from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.events.valuations import Core
from stream.valuation.deadline import Watch
from stream.valuation.games.definitions import Game, members

TOLERANCE = 1e-9
"""As a share of the largest worth."""
_ADDED_AT_ONCE = 100


def check_core(table: Array, shares: Array, game: Game, watch: Watch) -> Core:
    scale = float(np.abs(table).max()) or 1.0
    slack = TOLERANCE * scale + game.noise
    adds_up = bool(abs(shares.sum() - table[-1]) <= slack)
    if len(shares) == 1:
        return Core(empty=False, holds_values=adds_up, shortfall=None, would_leave=None)
    shortfalls = (table - _sums(shares))[1:-1]
    worst = int(shortfalls.argmax())
    stable = bool(shortfalls[worst] <= slack)
    holds = stable and adds_up
    return Core(
        empty=not holds and bool(_Programme(table / scale, watch).solve().fun * scale > slack),
        holds_values=holds,
        shortfall=float(shortfalls[worst]),
        would_leave=None if stable else members(worst + 1, game.players),
    )


def nucleolus(table: Array, watch: Watch) -> Array:
    """The shares whose largest shortfall is least, then the next largest, and so on.

    The least core is often more than a point. This one (the prenucleolus) is unique, and gives
    equal players equal shares.
    """
    scale = float(np.abs(table).max()) or 1.0
    programme = _Programme(table / scale, watch)
    while programme.open.any():
        programme.settle(programme.solve())
    return np.linalg.solve(programme.settled, programme.settled_sums) * scale


class _Programme:
    """Minimises the largest shortfall among the coalitions whose sum is not yet settled.

    It starts with a few coalitions as constraints, and adds those that a solution wrongs.
    """

    def __init__(self, table: Array, watch: Watch) -> None:
        self._table, self._watch = table, watch
        self._players = len(table).bit_length() - 1
        self._listed = 1 << np.arange(self._players)
        self.settled, self.settled_sums = np.ones((1, self._players)), table[-1:]
        self.open = np.ones(len(table), bool)
        self.open[[0, -1]] = False

    def solve(self) -> Any:
        from scipy.optimize import linprog

        while True:
            self._watch.report()
            rows = self._rows(self._listed)
            found = linprog(
                c=np.append(np.zeros(self._players), 1.0),
                A_ub=-np.column_stack([rows, np.ones(len(rows))]),
                b_ub=-self._table[self._listed],
                A_eq=np.column_stack([self.settled, np.zeros(len(self.settled))]),
                b_eq=self.settled_sums,
                bounds=(None, None),
                options={"primal_feasibility_tolerance": 1e-10, "presolve": False},
            )
            if not found.success:
                raise RatingsError(f"The least core could not be found: {found.message}")
            excess = np.where(self.open, self._table - _sums(found.x[:-1]) - found.fun, 0.0)
            excess[self._listed] = 0.0
            wronged = np.flatnonzero(excess > TOLERANCE / 10)
            if not len(wronged):
                return found
            if len(wronged) > _ADDED_AT_ONCE:
                most = np.argpartition(-excess[wronged], _ADDED_AT_ONCE)[:_ADDED_AT_ONCE]
                wronged = wronged[most]
            self._listed = np.append(self._listed, wronged)

    def settle(self, found: Any) -> None:
        """Fix the sums of the coalitions that are tight in every best solution."""
        for number in self._listed[found.ineqlin.marginals < -1e-7]:
            rows = np.vstack([self.settled, self._rows(np.array([number]))])
            if np.linalg.matrix_rank(rows) == len(rows):
                self.settled = rows
                self.settled_sums = np.append(self.settled_sums, self._table[number] - found.fun)
        self.open[:] = False
        for direction in np.linalg.svd(self.settled)[2][len(self.settled) :]:
            self.open |= np.abs(_sums(direction)) > 1e-9
        self._listed = self._listed[self.open[self._listed]]

    def _rows(self, numbers: Array) -> Array:
        return (numbers[:, None] >> np.arange(self._players) & 1).astype(float)


def _sums(shares: Array) -> Array:
    """What each coalition gets, by its number."""
    sums = np.zeros(1 << len(shares))
    for i, share in enumerate(shares):
        np.add(sums[: 1 << i], share, out=sums[1 << i : 2 << i])
    return sums
