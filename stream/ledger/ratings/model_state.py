"""One model's state over a store, with what recent matches overwrote."""

from typing import Any, NamedTuple

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room
from stream.columns.participants import Lineups
from stream.ledger.ratings.movements import Movements, Moves
from stream.ledger.ratings.undo_slots import UndoSlots
from stream.ledger.store import MatchStore
from stream.models.contract import Model
from stream.models.loops import Outputs, Rated, new_outputs, preview
from stream.models.steps import lineups_for, nth, score

_BLOCK = 65_536


class _Overwritten(NamedTuple):
    """The state as each match found it."""

    pools: Array
    """One for each undo slot."""
    pairs: Array
    """The home and the away team of each slot."""
    players: Array
    """One for each of the store's participants."""


class ModelState:
    def __init__(self, model: Model[Any], store: MatchStore, slots: UndoSlots) -> None:
        self.model, self._store, self._slots = model, store, slots
        self.teams, self.pools = np.zeros(0, model.team), np.zeros(0, model.pool)
        self._before = _Overwritten(self.pools.copy(), self.teams.copy(), self.teams.copy())
        self._movements = Movements(store, rates_sides=model.rates_sides)

    def make_room(self) -> None:
        store, before = self._store, self._before
        self.teams = with_room(self.teams, len(store.teams))
        self.pools = with_room(self.pools, len(store.pool_list))
        self._before = _Overwritten(
            with_room(before.pools, self._slots.count),
            with_room(before.pairs, 2 * self._slots.count),
            with_room(before.players, len(store.lineups.participants) * self.model.rates_sides),
        )

    def start_values(self, settings: Any, teams: Array) -> Array:
        return self.model.new_teams(settings, self._store.teams.take(teams))

    def reset(self, settings: Any, teams: Array, pools: Array) -> None:
        if len(teams):
            self.teams[teams] = self.start_values(settings, teams)
        if len(pools):
            self.pools[pools] = self.model.new_pools(settings)

    def advance(self, settings: Any, rows: Array, slots: Array) -> Outputs:
        """Rate rows in the order given. Returns what the step gave for each."""
        store, model = self._store, self.model
        matches: Any = _Rows(store.matches, rows)
        found = new_outputs(model, matches, lineups_for(model, store.lineups))
        if len(rows):
            if min(len(self._before.pools), len(self._before.pairs) // 2) < self._slots.count:
                self.make_room()
            params = model.match_params(settings, matches, store)
            _advance(
                model.pack(settings),
                params,
                found.matches,
                found.players,
                rows,
                slots,
                self.teams,
                self.pools,
                *self._columns(),
            )
            if self._movements.pools:
                self._movements.keep(rows, found)
        return found

    def at_start(self, settings: Any, pool: int) -> Rated:
        """A copy in which a pool has had no results."""
        teams, start = self._store.teams_of(pool), self.teams.copy()
        start[teams] = self.start_values(settings, teams)
        return Rated(self.model, settings, self.model.new_pools(settings), start)

    def movements(self, settings: Any, pool: int, rows: Array) -> Moves:
        """The ratings before and after some rows. The first call for a pool rates it again."""
        store = self._store
        if pool not in self._movements.pools:
            rated, every = self.at_start(settings, pool), store.results_of(pool)
            for start in range(0, len(every), _BLOCK):
                some = every[start : start + _BLOCK]
                self._movements.keep(some, rated.score(store.matches.take(some), store))
            self._movements.pools.add(pool)
        return self._movements.of(rows)

    def undo(self, rows: Array, slots: Array) -> None:
        """Take back rows, given newest first."""
        if len(rows):
            _undo(rows, slots, self.teams, self.pools, *self._columns())

    def teams_without(self, rows: Array, slots: Array) -> Array:
        """The teams as they stood before some last rows, given newest first."""
        teams = self.teams.copy()
        _undo(rows, slots, teams, self.pools.copy(), *self._columns())
        return teams

    def before(self, settings: Any, row: int, slot: int, teams: Array) -> Rated:
        """A copy of the state that a row found. `teams` are its own, in order of their numbers."""
        match, (players, bounds) = self._store.matches[row], self._store.lineups
        records, pair = self.teams.take(teams), teams.searchsorted([match["home"], match["away"]])
        records[pair] = self._before.pairs[2 * slot : 2 * slot + 2]
        if self.model.rates_sides:
            own = slice(*bounds[match["lineup"] :][:2])
            records[teams.searchsorted(players["team"][own])] = self._before.players[own]
        return Rated(self.model, settings, self._before.pools[[slot]], records)

    def forecast(self, settings: Any, fixtures: Array) -> Outputs:
        store = self._store
        return preview(settings, fixtures, store, self.teams, self.pools, store.pool_of_team)

    def _columns(self) -> tuple[Array, Array, Lineups | None, Array, Array, Array]:
        store = self._store
        lineups = lineups_for(self.model, store.lineups)
        return (store.matches, store.pool_of_team, lineups, *self._before)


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
    params: Array,
    outputs: Array,
    player_outputs: Array,
    rows: Array,
    slots: Array,
    teams: Array,
    pools: Array,
    matches: Array,
    pool_of_team: Array,
    lineups: Lineups | None,
    pools_before: Array,
    pairs_before: Array,
    players_before: Array,
) -> None:
    s, written = settings[0], 0
    for i, row in enumerate(rows):
        match, slot = matches[row], slots[i]
        pool = pools[pool_of_team[match.home]]
        pools_before[slot] = pool
        pairs_before[2 * slot], pairs_before[2 * slot + 1] = teams[match.home], teams[match.away]
        if lineups is not None:
            for at in range(lineups.bounds[match.lineup], lineups.bounds[match.lineup + 1]):
                players_before[at] = teams[lineups.participants[at].team]
        known, output = nth(params, i), outputs[i]
        written = score(s, pool, teams, match, known, lineups, output, player_outputs, written)


@kernel
def _undo(
    rows: Array,
    slots: Array,
    teams: Array,
    pools: Array,
    matches: Array,
    pool_of_team: Array,
    lineups: Lineups | None,
    pools_before: Array,
    pairs_before: Array,
    players_before: Array,
) -> None:
    for i, row in enumerate(rows):
        match, slot = matches[row], slots[i]
        pools[pool_of_team[match.home]] = pools_before[slot]
        teams[match.home], teams[match.away] = pairs_before[2 * slot], pairs_before[2 * slot + 1]
        if lineups is not None:
            for at in range(lineups.bounds[match.lineup], lineups.bounds[match.lineup + 1]):
                teams[lineups.participants[at].team] = players_before[at]
