"""The core: a batch of input events in, the events to publish out."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array
from stream.codec.batch import Batch
from stream.columns.arrays import distinct
from stream.columns.strings import StringColumn
from stream.errors import RatingsError
from stream.events.outputs import Change
from stream.ledger.order import Plan
from stream.ledger.outbox import TABLE, Outbox, table_key
from stream.ledger.rating_events import add_matches, add_table_rows
from stream.ledger.ratings import Ratings
from stream.ledger.rules import Rules, conflict
from stream.ledger.store import ACCEPTED, CONFLICT, PLAYS_ITSELF, MatchStore
from stream.models.settings import Settings

_NONE = np.zeros(0, "i4")


@dataclass(frozen=True)
class _Admitted:
    """What a batch changed in the store, before any model has seen it."""

    pools: Array
    pending: Array
    accepted: Array
    first_new_pool: int
    first_new_team: int
    old_settings: dict[int, Settings]
    """For each pool that had an alias or settings event."""
    rejections: dict[int, str]


class Ledger:
    """Any number of pools. After an exception its state is unusable: make a new one."""

    def __init__(self) -> None:
        self.store = MatchStore()
        self.rules = Rules(self.store)
        self.ratings = Ratings(self.store)

    def apply(self, batch: Batch) -> Outbox:
        outbox = Outbox()
        outbox.add_rejections(batch, self._update(batch, outbox))
        return outbox

    def absorb(self, batch: Batch) -> dict[int, str]:
        """Reach the same state as `apply`, publishing nothing. Returns the rejections."""
        return self._update(batch, None)

    def settings_of(self, pool: int) -> Settings:
        return self.rules.settings[int(self.store.pools["settings"][pool])]

    def _update(self, batch: Batch, outbox: Outbox | None) -> dict[int, str]:
        store = self.store
        admitted = self._admit(batch)
        groups = store.pools["settings"][admitted.pools]
        for group in distinct(groups, len(self.rules.settings)).tolist():
            self._rate(group, admitted.pools[groups == group], admitted, outbox)
        store.pools["redo_all"][admitted.pools] = False
        return admitted.rejections

    def _admit(self, batch: Batch) -> _Admitted:
        """Take events strictly in turn, so that no verdict depends on where a batch ends."""
        store = self.store
        first_new_pool, first_new_team = len(store.pool_list), len(store.teams)
        matches, entries, rows = store.number(batch)
        rejections, old_settings = dict(batch.refused), dict[int, Settings]()
        runs, start = [], 0
        for position, event in batch.rules:
            end = int(np.searchsorted(batch.positions, position))
            runs.append(store.admit(matches[start:end], entries[start:end], rows[start:end]))
            start = end
            pool = int(
                store.number_pools(StringColumn.of_strings([event.pool]), np.zeros(1, "i4"))[0]
            )
            old_settings.setdefault(pool, self.settings_of(pool))
            try:
                self.rules.apply(event, pool, batch.offsets[position])
            except RatingsError as error:
                rejections[position] = str(error)
        runs.append(store.admit(matches[start:], entries[start:], rows[start:]))
        verdicts, pending = map(np.concatenate, zip(*runs, strict=True))

        for index in np.flatnonzero(verdicts >= CONFLICT).tolist():
            match = f'match "{store.match_ids(rows[index : index + 1])[0]}"'
            home, away = (store.teams[entries[side][index]] for side in ("home", "away"))
            rejections[int(batch.positions[index])] = (
                f'"{home}" and "{away}" are the same team by an alias, and cannot play each other.'
                if verdicts[index] == PLAYS_ITSELF
                else conflict(match, int(entries["revision"][index]))
            )
        named = np.concatenate([entries["pool"], np.array(list(old_settings), "i4")])
        pools, accepted = distinct(named, len(store.pool_list)), rows[verdicts == ACCEPTED]
        return _Admitted(
            pools, pending, accepted, first_new_pool, first_new_team, old_settings, rejections
        )

    def _rate(self, group: int, pools: Array, admitted: _Admitted, outbox: Outbox | None) -> None:
        """Bring up to date the pools that share one set of settings."""
        store, settings = self.store, self.rules.settings[group]

        def in_group(pool_numbers: Array) -> Array:
            chosen: Array = store.pools["settings"][pool_numbers] == group
            return chosen

        # 1. Give what is new its start value.
        new_teams = np.arange(admitted.first_new_team, len(store.teams))
        new_teams = new_teams[in_group(store.pool_of_team[new_teams])]
        self.ratings.reset(settings, new_teams, pools[pools >= admitted.first_new_pool])

        # 2. Rewind once, and rate again up to the last match that is not new at the head.
        pending = admitted.pending[in_group(store.entries["pool"][admitted.pending])]
        plan = store.reorder(pools, pending)
        redone = pools[store.pools["redo_all"][pools]]
        restated = moved = _NONE
        if len(plan.undone) or len(redone):
            restated, moved = self._restate(settings, plan, redone, admitted, outbox)

        # 3. Rate the results at the head.
        playing = store.count_played(plan.head, 1)
        outputs = self.ratings.advance(settings, plan.head, outputs=outbox is not None)
        if outbox is None:
            return

        # 4. Publish them, the table rows that changed, and the fixtures of teams that moved.
        if len(plan.head):
            outbox.results += len(plan.head)
            add_matches(outbox, store, settings, plan.head, plan.head_offsets, outputs, "played")
        teams = distinct(np.concatenate([restated, playing]), len(store.teams))
        self._publish_table(settings, teams, outbox)
        if len(fixtures := store.open_fixtures(pools)):
            moved = np.concatenate([moved, playing])
            stale = (
                np.isin(fixtures, admitted.accepted)
                | np.isin(store.entries["match_id"][fixtures], admitted.accepted)
                | np.isin(store.entries["pool"][fixtures], redone)
                | np.isin(store.matches["home"][fixtures], moved)
                | np.isin(store.matches["away"][fixtures], moved)
            )
            self.publish_fixtures(settings, fixtures[stale], outbox)

    def _restate(
        self,
        settings: Settings,
        plan: Plan,
        redone: Array,
        admitted: _Admitted,
        outbox: Outbox | None,
    ) -> tuple[Array, Array]:
        """Returns the teams whose table rows may have changed, and those whose state did."""
        store = self.store
        all_teams = np.array([t for pool in redone.tolist() for t in store.teams_of[pool]], "i4")
        dropped = self._switch_models(settings, redone, admitted)
        # Ratings are read first and taken back second: counting again points rows at new teams.
        leaving = store.count_played(plan.undone, -1)
        joining = (store.counts_as[store.entries[s][plan.restated]] for s in ("home", "away"))
        involved = distinct(np.concatenate([leaving, *joining]), len(store.teams))
        teams = np.union1d(involved, all_teams) if len(all_teams) else involved
        before = self.ratings.teams(settings, teams)
        self.ratings.undo(settings, plan.undone)
        self.ratings.reset(settings, all_teams, redone)
        store.count_played(plan.restated, 1)
        self.ratings.advance(settings, plan.restated, outputs=False)
        if outbox is None:
            return _NONE, _NONE

        changes, moved = dropped, np.zeros(len(teams), bool)
        for model, after in self.ratings.teams(settings, teams).items():
            self._note_changes(changes, model, teams, before[model]["rating"], after["rating"])
            moved |= before[model] != after
        offsets = store.pools["restated_offset"]
        outbox.add_restatements(
            (store.pool_list[pool], int(offsets[pool]), changes[pool]) for pool in changes
        )
        depths = np.bincount(store.entries["pool"][plan.undone])
        outbox.rewinds += depths[depths > 0].tolist()
        return involved, teams[moved]

    def _switch_models(
        self, settings: Settings, pools: Array, admitted: _Admitted
    ) -> defaultdict[int, list[Change]]:
        changes = defaultdict[int, list[Change]](list)
        for pool in pools.tolist():
            old = admitted.old_settings[pool]
            teams = np.array(self.store.teams_of[pool], "i4")
            teams = teams[teams < admitted.first_new_team]
            for model, before, after in (
                self.ratings.switch(old, settings, teams) if len(teams) else ()
            ):
                self._note_changes(changes, model, teams, before, after)
        return changes

    def _note_changes(
        self,
        changes: defaultdict[int, list[Change]],
        model: str,
        teams: Array,
        before: Array,
        after: Array,
    ) -> None:
        moved = before != after
        names, pools = self.store.teams, self.store.pool_of_team[teams]
        columns = (column[moved].tolist() for column in (pools, teams, before, after))
        for pool, team, old, new in zip(*columns, strict=True):
            changes[pool].append(Change(names[team], model, old, new))

    def _publish_table(self, settings: Settings, teams: Array, outbox: Outbox) -> None:
        store = self.store
        has_results = store.played[teams] > 0
        if len(listed := teams[has_results]):
            add_table_rows(outbox, store, listed, self.ratings.teams(settings, listed))
        gone = [
            table_key(store.pool_list[store.pool_of_team[team]], store.teams[team])
            for team in teams[~has_results].tolist()
        ]
        outbox.add(TABLE, gone, [None] * len(gone))

    def publish_fixtures(self, settings: Settings, rows: Array, outbox: Outbox) -> None:
        if len(rows):
            rows = self.store.in_order(rows)
            store, fixtures = self.store, self.store.matches[rows]
            outputs = self.ratings.forecast(settings, fixtures)
            offsets = store.pools["offset"][store.entries["pool"][rows]]
            add_matches(outbox, store, settings, rows, offsets, outputs, "upcoming")
