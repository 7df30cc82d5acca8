"""Each pool's results by their index in match order, and each team's among them.

With these, a question about one team or one period costs what it asks for, whatever the pool holds.
"""

from typing import Literal

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room
from stream.ledger.store import MatchStore

JOURNAL = 2**14
"""How many of the latest changes to teams are remembered."""

_SPAN = np.dtype([("start", "i8"), ("room", "i8"), ("count", "i8"), ("rewinds", "i8")])


class Timeline:
    """Indices are held plus 1, so that zeros mean none."""

    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._spans, self._rows = np.zeros(0, _SPAN), np.zeros(0, "i4")
        self._last = np.zeros(0, "i4")
        # The team's match before this one: for each row's two teams, and for each participant.
        self._before_pair, self._before_player = np.zeros(0, "i4"), np.zeros(0, "i4")
        self._journal = np.zeros(0, "i4")
        self._used = self.changes = 0

    def add(self, rows: Array) -> None:
        """Rows that have just joined their pools' chains, in order."""
        self._change(rows, adds=True)

    def take_back(self, rows: Array) -> None:
        """Rows that have just left them, newest first."""
        self._change(rows, adds=False)

    def _change(self, rows: Array, *, adds: bool) -> None:
        store = self._store
        self._spans = with_room(self._spans, len(store.pool_list))
        self._last = with_room(self._last, len(store.teams))
        self._before_pair = with_room(self._before_pair, 2 * store.count)
        self._before_player = with_room(self._before_player, len(store.lineups.participants))
        self._journal, rows = with_room(self._journal, JOURNAL), np.asarray(rows, "i4")
        while len(rows):
            done, self._used, needed, self.changes = _change(
                rows,
                adds,
                store.matches,
                store.entries,
                store.pools,
                *store.lineups,
                self._spans,
                self._rows,
                self._last,
                self._before_pair,
                self._before_player,
                self._journal,
                self._used,
                self.changes,
            )
            rows, self._rows = rows[done:], with_room(self._rows, needed)

    def rows_of(self, pool: int) -> Array:
        """In match order. It is no copy."""
        start, _, count, _ = self._spans[pool].item() if pool < len(self._spans) else (0,) * 4
        return self._rows[start : start + count]

    def rewinds_of(self, pool: int) -> int:
        """How many of its rows have ever been taken back."""
        return int(self._spans["rewinds"][pool]) if pool < len(self._spans) else 0

    def last_matches(self, teams: Array) -> Array:
        """The index of each one's last match, or −1."""
        self._last = with_room(self._last, len(self._store.teams))
        return np.asarray(self._last[teams] - 1)

    def matches_of(self, team: int, most: int = 2**31, end: int = 2**31) -> Array:
        """The indices of a team's last matches before an index, in order."""
        store, [last] = self._store, self.last_matches(np.array([team]))
        rows = self.rows_of(store.pool_of_team[team])
        found = np.empty(min(most, store.played[team]), "i4")
        columns = store.matches, *store.lineups, self._before_pair, self._before_player
        return found[_matches_of(team, last, end, rows, found, *columns) :]

    def teams_changed_since(self, changes: int) -> Array | None:
        """Of every pool, since `changes` had that value. None if that is too long ago to tell."""
        if self.changes - changes > JOURNAL:
            return None
        return np.unique(self._journal[np.arange(changes, self.changes) % JOURNAL])


class Times:
    """When some rows in match order were played: as much of an array as needs no copy."""

    def __init__(self, matches: Array, rows: Array) -> None:
        self._matches, self._rows = matches, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, indices: int | Array) -> Array:
        times: Array = self._matches["played_at"][self._rows[indices]]
        return times

    def searchsorted(self, time: int, side: Literal["left", "right"] = "left") -> int:
        return _count_before(self._matches, self._rows, int(time) + (side == "right"))


@kernel
def _change(
    rows: Array,
    adds: bool,
    matches: Array,
    entries: Array,
    pools: Array,
    participants: Array,
    bounds: Array,
    spans: Array,
    ordered: Array,
    last: Array,
    before_pair: Array,
    before_player: Array,
    journal: Array,
    used: int,
    changes: int,
) -> tuple[int, int, int, int]:
    """It stops early if `ordered` is too short, and then gives the length that it needs."""
    for done, row in enumerate(rows):
        match, span = matches[row], spans[entries[row].pool]
        if adds and span.count == span.room:
            room = max(4, 2 * span.room, pools[entries[row].pool].results)
            start = span.start if span.start + span.room == used else used
            if start + room > len(ordered):
                return done, used, start + room, changes
            for index in range(span.count):
                ordered[start + index] = ordered[span.start + index]
            span.start, span.room, used = start, room, start + room
        if adds:
            ordered[span.start + span.count] = row
        span.count += 1 if adds else -1
        span.rewinds += not adds

        first, end = (bounds[match.lineup], bounds[match.lineup + 1]) if match.lineup else (0, 2)
        for step in range(end - first):
            at = first + step if adds else end - 1 - step
            team = participants[at].team if match.lineup else (match.away if at else match.home)
            if not adds:
                last[team] = before_player[at] if match.lineup else before_pair[2 * row + at]
            elif match.lineup:
                before_player[at], last[team] = last[team], span.count
            else:
                before_pair[2 * row + at], last[team] = last[team], span.count
            journal[changes % JOURNAL] = team
            changes += 1
    return len(rows), used, 0, changes


@kernel
def _matches_of(
    team: int,
    index: int,
    end: int,
    rows: Array,
    found: Array,
    matches: Array,
    participants: Array,
    bounds: Array,
    before_pair: Array,
    before_player: Array,
) -> int:
    """Fills `found` from its end, and returns where it got to."""
    free = len(found)
    while index >= 0 and free:
        if index < end:
            free -= 1
            found[free] = index
        row = rows[index]
        if not matches[row].lineup:
            index = before_pair[2 * row + (matches[row].home != team)] - 1
            continue
        at = bounds[matches[row].lineup]
        while participants[at].team != team:
            at += 1
        index = before_player[at] - 1
    return free


@kernel
def _count_before(matches: Array, rows: Array, time: int) -> int:
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if matches[rows[middle]].played_at < time else (low, middle)
    return low
