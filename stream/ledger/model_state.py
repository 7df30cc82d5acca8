"""One model's state over a store, with what each match overwrote."""

from typing import Any

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room
from stream.ledger.store import MatchStore
from stream.models.contract import Model, nth, traced_step
from stream.models.loops import preview


class ModelState:
    def __init__(self, model: Model[Any], store: MatchStore) -> None:
        self.model, self._store = model, store
        self.teams, self.pools = np.zeros(0, model.team), np.zeros(0, model.pool)
        self._teams_before, self._pool_before = self.teams.copy(), self.pools.copy()

    def make_room(self) -> None:
        store = self._store
        self.teams = with_room(self.teams, len(store.teams))
        self.pools = with_room(self.pools, len(store.pool_list))
        self._teams_before = with_room(self._teams_before, 2 * store.ids.count)
        self._pool_before = with_room(self._pool_before, store.ids.count)

    def start_values(self, settings: Any, teams: Array) -> Array:
        return self.model.new_teams(settings, [self._store.teams[t] for t in teams.tolist()])

    def reset(self, settings: Any, teams: Array, pools: Array) -> None:
        if len(teams):
            self.teams[teams] = self.start_values(settings, teams)
        if len(pools):
            self.pools[pools] = self.model.new_pools(settings)

    def advance(self, settings: Any, rows: Array, *, trace: bool) -> Array:
        """Rate rows in the order given. Returns a trace of each, if asked."""
        store, model = self._store, self.model
        traces = np.empty(len(rows) if trace else 1, model.trace)
        if len(rows):
            terms = model.terms(settings, _Rows(store.matches, rows), store)  # type: ignore[arg-type]
            _advance(
                model.pack(settings), rows, terms, traces, *self._state(self.teams, self.pools)
            )
        return traces

    def undo(self, rows: Array) -> None:
        """Take back rows, given newest first."""
        if len(rows):
            _undo(rows, *self._state(self.teams, self.pools))

    def teams_without(self, rows: Array) -> Array:
        """The teams as they stood before some last rows, given newest first."""
        teams = self.teams.copy()
        _undo(rows, *self._state(teams, self.pools.copy()))
        return teams

    def forecast(self, settings: Any, fixtures: Array) -> Array:
        store = self._store
        return preview(
            self.model, settings, fixtures, store, self.teams, self.pools, store.pool_of_team
        )

    def _state(self, teams: Array, pools: Array) -> tuple[Array, Array, Array, Array, Array, Array]:
        store = self._store
        before = (self._teams_before, self._pool_before)
        return (store.matches, store.pool_of_team, teams, pools, *before)


class _Rows:
    """Some rows of the matches, gathered only for the columns that are read."""

    def __init__(self, matches: Array, rows: Array) -> None:
        self._matches, self._rows = matches, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str | list[str]) -> Array:
        gathered: Array = self._matches[column][self._rows]
        return gathered


@kernel
def _advance(
    settings: Array,
    rows: Array,
    terms: Array,
    traces: Array,
    matches: Array,
    pool_of_team: Array,
    teams: Array,
    pools: Array,
    teams_before: Array,
    pool_before: Array,
) -> None:
    for i, row in enumerate(rows):
        match = matches[row]
        home, away, pool = teams[match.home], teams[match.away], pools[pool_of_team[match.home]]
        teams_before[2 * row], teams_before[2 * row + 1], pool_before[row] = home, away, pool
        traced_step(settings[0], pool, home, away, match, nth(terms, i), nth(traces, i))


@kernel
def _undo(
    rows: Array,
    matches: Array,
    pool_of_team: Array,
    teams: Array,
    pools: Array,
    teams_before: Array,
    pool_before: Array,
) -> None:
    for row in rows:
        match = matches[row]
        teams[match.home], teams[match.away] = teams_before[2 * row], teams_before[2 * row + 1]
        pools[pool_of_team[match.home]] = pool_before[row]
