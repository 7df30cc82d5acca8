"""A pool's teams as compact columns, which follow the ledger by the teams that change."""

from bisect import bisect
from weakref import WeakKeyDictionary

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import union, with_room
from stream.ledger.ledger import Ledger
from stream.ledger.ratings.model_state import ModelState
from stream.models.settings import Settings

FEWEST_KEPT = 2_000
"""Those of fewer teams are made afresh each time."""
_MOST_MERGES = 8
_FEW_NAMES = 1_000
_KNOWN_FOR_EACH_NEW = 200  # With more new names than that, sorting all afresh is quicker.

_kept = WeakKeyDictionary[Ledger, dict[int, "TeamColumns"]]()


def team_columns(ledger: Ledger, pool: int) -> "TeamColumns":
    """Valid until the ledger next changes."""
    kept = _kept.setdefault(ledger, {})
    columns = kept.pop(pool, None) or TeamColumns(ledger, pool)
    columns.update(ledger.settings_of(pool))
    if len(columns.teams) >= FEWEST_KEPT:
        kept[pool] = columns
    return columns


class TeamColumns:
    """Each column has an item for each of `teams`, which are the store's numbers, in order."""

    def __init__(self, ledger: Ledger, pool: int) -> None:
        self._store, self._ratings, self._pool = ledger.store, ledger.ratings, pool
        self._states: dict[str, ModelState] = {}
        self._columns = {name: np.zeros(0, "i4") for name in ("team", "played", "last", "root")}
        self._rated: dict[tuple[ModelState, float], Array] = {}
        self._by_name = self._name_order = np.zeros(0, "i4")
        self._count = self._changes = self._rewinds = self._teams_seen = 0

    @property
    def teams(self) -> Array:
        return self._columns["team"][: self._count]

    @property
    def played(self) -> Array:
        return self._columns["played"][: self._count]

    @property
    def last_matches(self) -> Array:
        return self._columns["last"][: self._count]

    @property
    def roots(self) -> Array:
        """Equal for teams that a chain of results links."""
        return self._columns["root"][: self._count]

    @property
    def links(self) -> Array:
        """Unlike the columns, they go by the store's numbers."""
        return self._ratings.links

    def records(self, model: str, places: Array) -> Array:
        return self._states[model].teams.take(self.teams[places])

    def ratings(self, model: str, caution: float = 0.0) -> Array:
        """Each less so many times its uncertainty."""
        state = self._states[model]
        if (state, caution) not in self._rated:
            self._rated[state, caution] = cautious_ratings(state.teams, self.teams, caution)
        return self._rated[state, caution][: self._count]

    def names(self, places: Array) -> list[str]:
        return self._store.teams.take(self.teams[places])

    def name_order(self, places: Array) -> Array:
        """Numbers that sort as their names do. Few are sorted among themselves alone."""
        if len(places) <= _FEW_NAMES:
            return np.argsort(_sorted_indices(self.names(places)))
        self._sort_names()
        return np.asarray(self._name_order[places])

    def named_near(self, name: str, count: int) -> Array:
        """Some of the teams whose names sort next to a name."""
        self._sort_names()
        at = bisect(self._by_name, name, key=self._name_at)
        return self.teams[self._by_name[max(0, at - count // 2) :][:count]]

    def _name_at(self, place: int) -> str:
        return self._store.teams[int(self.teams[place])]

    def _sort_names(self) -> None:
        if (known := len(self._by_name)) == self._count:
            return
        known *= self._count - known < known // _KNOWN_FOR_EACH_NEW
        names, old = self.names(np.arange(known, self._count)), self._by_name[:known]
        new = _sorted_indices(names)
        at = (bisect(old, names[i], key=self._name_at) for i in new)
        self._by_name = np.insert(old, list(at), known + new) if known else new
        self._name_order = np.empty(self._count, "i4")
        self._name_order[self._by_name] = np.arange(self._count, dtype="i4")

    def update(self, settings: Settings) -> None:
        self._states = self._ratings.of(settings)
        store, timeline, known = self._store, self._ratings.timeline, self._count
        changed = timeline.teams_changed_since(self._changes) if known else None
        rewinds, self._rewinds = self._rewinds, timeline.rewinds_of(self._pool)
        new = self._new_teams() if known else store.teams_of(self._pool)
        self._changes, self._teams_seen = timeline.changes, len(store.teams)
        self._count += len(new)
        self._columns = {name: with_room(of, self._count) for name, of in self._columns.items()}
        self._rated = {key: with_room(of, self._count) for key, of in self._rated.items()}
        self.teams[known:] = self.roots[known:] = new

        if changed is None:
            places = np.arange(self._count)
            self._rated = {}
        else:
            places = self.teams.searchsorted(changed[store.pool_of_team[changed] == self._pool])
            places = union(places, np.arange(known, self._count))
        teams = self.teams[places]
        self.played[places] = store.played[teams]
        self.last_matches[places] = timeline.last_matches(teams)
        for (state, caution), ratings in self._rated.items():
            state.make_room()  # The pool may have dropped that model.
            ratings[places] = cautious_ratings(state.teams, teams, caution)
        if changed is None or rewinds != self._rewinds or not self._merge_groups(places):
            self.roots[:] = self._ratings.roots(self.teams)

    def _new_teams(self) -> Array:
        pools = self._store.pool_of_team[self._teams_seen : len(self._store.teams)]
        return self._teams_seen + np.flatnonzero(pools == self._pool)

    def _merge_groups(self, places: Array) -> bool:
        """Results that were only added can only have joined the groups of their own teams.

        False if so many were joined that it is quicker to look at every team.
        """
        old, new = self.roots[places], self._ratings.roots(self.teams[places])
        had_company = self._ratings.links["below"][old] > 0
        moved = (old != new) & had_company
        merges = dict(zip(old[moved].tolist(), new[moved].tolist(), strict=True))
        if len(merges) > _MOST_MERGES:
            return False
        self.roots[places] = new
        for root, into in merges.items():
            self.roots[np.flatnonzero(self.roots == root)] = into
        return True


def cautious_ratings(records: Array, chosen: Array | slice, caution: float) -> Array:
    ratings: Array = records["rating"][chosen]
    return ratings - caution * records["uncertainty"][chosen] if caution else ratings


def _sorted_indices(names: list[str]) -> Array:
    return np.array(sorted(range(len(names)), key=names.__getitem__), "i4")
