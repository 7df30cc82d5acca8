"""One model's ratings before and after each result, kept for the pools that someone asks about."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import with_room
from stream.columns.participants import spans_of
from stream.ledger.store import MatchStore
from stream.models.loops import Outputs

_MOVE = np.dtype([("before", "f8"), ("after", "f8")])


class Moves(NamedTuple):
    """An item for each team or player in each of some results that the model rates."""

    rows: Array
    teams: Array
    before: Array
    after: Array

    def take(self, indices: Array) -> "Moves":
        return Moves(*(column[indices] for column in self))


class Movements:
    def __init__(self, store: MatchStore, *, rates_sides: bool) -> None:
        self._store, self._rates_sides = store, rates_sides
        self._pairs, self._players = np.zeros(0, _MOVE), np.zeros(0, _MOVE)
        self.pools: set[int] = set()
        """Those whose every result is here."""

    def keep(self, rows: Array, outputs: Outputs) -> None:
        self._pairs = with_room(self._pairs, 2 * self._store.count)
        for at, side in enumerate(("home", "away")):
            for when in ("before", "after"):
                self._pairs[when][2 * rows + at] = outputs.matches[f"{side}_{when}"]
        if len(outputs.players):
            self._players = with_room(self._players, len(self._store.lineups.participants))
            self._players[self._participants(rows)] = outputs.players[["before", "after"]]

    def of(self, rows: Array) -> Moves:
        is_pair = self._store.matches["lineup"][rows] == 0
        if not self._rates_sides:
            rows, is_pair = rows[is_pair], is_pair[is_pair]
        teams, owners = self._store.teams_in(rows)
        moves, pairs = np.empty(len(teams), _MOVE), 2 * rows[is_pair]
        moves[is_pair[owners]] = self._pairs[np.column_stack([pairs, pairs + 1]).ravel()]
        moves[~is_pair[owners]] = self._players[self._participants(rows)]
        return Moves(rows[owners], teams, moves["before"], moves["after"])

    def _participants(self, rows: Array) -> Array:
        return spans_of(self._store.lineups, self._store.matches["lineup"][rows])[0]
