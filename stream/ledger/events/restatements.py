"""A batch that rewinds: each new result's own effect, and then whatever else moved."""

from collections import defaultdict

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import distinct, union
from stream.columns.entries import NO_ROW
from stream.events.outputs import Cause, Change
from stream.ledger.outbox import MOST_CAUSES, Outbox
from stream.ledger.ratings import Ratings
from stream.ledger.reports.register import Recorded
from stream.ledger.store import MatchStore
from stream.models.loops import Outputs
from stream.models.settings import Settings


class Restatement:
    """Made after rows are unchained and before the models take them back."""

    def __init__(
        self,
        store: MatchStore,
        ratings: Ratings,
        settings: Settings,
        recorded: Recorded,
        undone: Array,
        rows: Array,
        new: Array,
        redone: Array,
    ) -> None:
        self._store, self._ratings, self._settings, self._recorded = (
            store,
            ratings,
            settings,
            recorded,
        )
        self._undone, self._rows, self._is_new = undone, rows, np.isin(rows, new)
        self._changes = defaultdict[int, list[Change]](list)
        self.reset_teams = np.concatenate([redone[:0], *map(store.teams_of, redone.tolist())])
        for pool in redone.tolist():
            self._switch_models(pool)
        leaving, (joining, _) = store.count_played(undone, -1), store.teams_in(rows)
        self.teams = distinct(np.append(leaving, joining), len(store.teams))
        """Those whose table rows may change."""
        self._watched = union(self.teams, self.reset_teams) if len(redone) else self.teams
        self._before = ratings.teams(settings, self._watched)
        self._published = {name: of["rating"].copy() for name, of in self._before.items()}
        self._were_listed = (store.played[self._watched] > 0) | np.isin(self._watched, leaving)

    def own_effects(
        self, offsets: Array, outputs: dict[str, Outputs]
    ) -> tuple[Array, Array, dict[str, Outputs]]:
        """The new results among the rated rows, each moving on from the ratings last published."""
        store, rows = self._store, self._rows[self._is_new]
        restated = np.append(self._undone, self._rows[~self._is_new])
        pools = store.entries["pool"][rows]
        was_restated = np.isin(
            pools, [*np.unique(store.entries["pool"][restated]), *self._recorded.rules.causes]
        )
        offsets = np.where(was_restated, store.pools["offset"][pools], offsets[self._is_new])

        sizes = (
            np.diff(store.lineups.bounds)[store.matches["lineup"][self._rows]]
            if len(store.lineups.participants)
            else 0
        )
        teams, places = store.teams_in(rows)
        teams, is_pair = np.searchsorted(self._watched, teams), store.matches["lineup"][rows] == 0
        chosen = {}
        for name, (matches, players) in outputs.items():
            matches = matches[self._is_new]
            players = players[self._is_new.repeat(sizes)] if len(players) else players
            chosen[name] = Outputs(matches, players)
            if name in self._published:
                _move_on(chosen[name], is_pair, places, teams, self._published[name])
        return rows, offsets, chosen

    def add_remainder(self, outbox: Outbox) -> Array:
        """Publish what the new results leave unexplained. Returns the teams whose state differs."""
        store, teams = self._store, self._watched
        moved, are_listed = np.zeros(len(teams), bool), store.played[teams] > 0
        announced = store.teams_in(self._rows[self._is_new])[0]
        are_announced, pools = np.isin(teams, announced), store.pool_of_team[teams]
        old_settings = self._recorded.rules.old_settings
        for name, after in self._ratings.teams(self._settings, teams).items():
            were_listed = self._were_listed
            if lacking := [pool for pool, old in old_settings.items() if name not in old]:
                were_listed = were_listed & ~np.isin(pools, lacking)
            come_or_go = (were_listed | are_announced) != are_listed
            self._note_changes(name, teams, self._published[name], after["rating"], come_or_go)
            moved |= self._before[name] != after
        causes = self._causes()
        outbox.add_restatements(
            (store.pool_list[pool], int(store.pools["offset"][pool]), changes, causes[pool])
            for pool, changes in self._changes.items()
        )
        depths = np.bincount(store.entries["pool"][self._undone])
        outbox.rewinds += depths[depths > 0].tolist()
        return union(teams[moved], announced)

    def _switch_models(self, pool: int) -> None:
        teams = self._store.teams_of(pool)
        if len(teams := teams[teams < self._recorded.first_new_team]):
            old = self._recorded.rules.old_settings[pool]
            for name, before, after in self._ratings.switch(old, self._settings, teams):
                self._note_changes(name, teams, before, after, self._store.played[teams] > 0)

    def _note_changes(
        self, model: str, teams: Array, before: Array, after: Array, come_or_go: Array
    ) -> None:
        """A team may join or leave a table at its start value, as after one even draw."""
        moved = (before != after) | come_or_go
        names, pools = self._store.teams.take(teams[moved]), self._store.pool_of_team[teams]
        columns = (column[moved].tolist() for column in (pools, before, after))
        for name, pool, old, new in zip(names, *columns, strict=True):
            self._changes[pool].append(Change(name, model, old, new))

    def _causes(self) -> dict[int, list[Cause]]:
        store, results = self._store, self._recorded.results
        pools = store.entries["pool"][self._rows]
        # A new result is a cause if it comes before one that had been rated.
        last_old = np.full(len(store.pool_list), -1)
        np.maximum.at(last_old, pools[~self._is_new], np.flatnonzero(~self._is_new))
        late = self._rows[self._is_new & (np.arange(len(pools)) < last_old[pools])]
        mended = results[~results["is_new"] & (results["before"] != results["after"])]
        rows = np.append(
            np.where(mended["after"] == NO_ROW, mended["before"], mended["after"]), late
        )
        rows = rows[np.argsort(store.entries["pool"][rows], kind="stable")]
        pools = store.entries["pool"][rows]
        causes = {}
        for pool in self._changes:
            own = rows[slice(*np.searchsorted(pools, [pool, pool + 1]))][:MOST_CAUSES]
            matches = (Cause("match", match_id) for match_id in store.match_ids(own))
            causes[pool] = [*dict.fromkeys([*self._recorded.rules.causes.get(pool, ()), *matches])]
        return causes


def _move_on(
    outputs: Outputs, is_pair: Array, places: Array, teams: Array, published: Array
) -> None:
    """`teams` lists each match's teams in turn, and `places` the match of each."""
    matches, players = outputs
    in_pair = is_pair[places]
    home = np.flatnonzero(in_pair)[::2]
    columns = {}
    for when in ("before", "after"):
        column = columns[when] = np.zeros(len(teams))
        column[home], column[home + 1] = (matches[f"{s}_{when}"][is_pair] for s in ("home", "away"))
        if len(players):
            column[~in_pair] = players[when]
    _add_to_published(teams, columns["before"], columns["after"], published)
    for when, column in columns.items():
        matches[f"home_{when}"][is_pair], matches[f"away_{when}"][is_pair] = (
            column[home],
            column[home + 1],
        )
        if len(players):
            players[when] = column[~in_pair]


@kernel
def _add_to_published(teams: Array, before: Array, after: Array, published: Array) -> None:
    for i, team in enumerate(teams):
        if before[i] != published[team]:
            before[i], after[i] = published[team], published[team] + (after[i] - before[i])
        published[team] = after[i]
