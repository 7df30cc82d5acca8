"""The core: a batch of input events in, the events to publish out."""

import numpy as np

from stream.accel.compiled import Array
from stream.codec.batch import Batch
from stream.columns.arrays import distinct
from stream.columns.entries import NO_ROW
from stream.ledger import order
from stream.ledger.events.matches import add_match_events
from stream.ledger.events.ratings import add_live, add_matches, add_table_rows
from stream.ledger.events.restatements import Restatement
from stream.ledger.outbox import TABLE, Outbox, table_key
from stream.ledger.ratings import Ratings
from stream.ledger.reports.live import Scores
from stream.ledger.reports.register import Recorded, Register
from stream.models.settings import Settings

NEXT_FIXTURES = 50
"""A team that moves has this many of its fixtures forecast again."""
_ALL = 2**62


class Ledger(Register):
    """Any number of pools. After an exception its state is unusable: make a new one."""

    def __init__(self) -> None:
        super().__init__()
        self.ratings = Ratings(self.store)

    def apply(self, batch: Batch) -> Outbox:
        outbox = Outbox()
        outbox.add_rejections(batch, self._update(batch, outbox))
        return outbox

    def absorb(self, batch: Batch) -> dict[int, str]:
        """Reach the same state as `apply`, publishing nothing. Returns the rejections."""
        return self._update(batch, None)

    def _update(self, batch: Batch, outbox: Outbox | None) -> dict[int, str]:
        recorded = self.record(batch, restoring=outbox is None)
        if outbox is not None:
            add_match_events(outbox, self, recorded)
        groups = self.store.pools["settings"][recorded.pools]
        for group in distinct(groups, len(self.rules.settings)).tolist():
            self._rate(group, recorded.pools[groups == group], recorded, outbox)
        return recorded.rejections

    def _rate(self, group: int, pools: Array, recorded: Recorded, outbox: Outbox | None) -> None:
        """Bring up to date the pools that share one set of settings."""
        store, settings = self.store, self.rules.settings[group]

        def in_group(pool_numbers: Array) -> Array:
            chosen: Array = store.pools["settings"][pool_numbers] == group
            return chosen

        def own(rows: Array) -> Array:
            rows = rows[rows != NO_ROW]
            is_all = len(pools) == len(recorded.pools)
            return rows if is_all else np.compress(in_group(store.entries["pool"][rows]), rows)

        # 1. Give what is new its start value.
        new_teams = np.arange(recorded.first_new_team, len(store.teams))
        new_teams = new_teams[in_group(store.pool_of_team[new_teams])]
        self.ratings.reset(settings, new_teams, pools[pools >= recorded.first_new_pool])

        # 2. Rewind each pool once, to its earliest change.
        results = recorded.results
        moves = results["before"] != results["after"]
        leaving, joining = own(results["before"][moves]), own(results["after"][moves])
        new = own(results["after"][results["is_new"]])
        redone = np.array(list(recorded.rules.old_settings), "i4")
        redone = redone[in_group(redone)]
        undone, rows = self._rewind(pools, leaving, joining, redone, recorded)
        restatement = None
        if len(undone) or len(redone) or len(new) < len(rows):
            restatement = Restatement(
                store, self.ratings, settings, recorded, undone, rows, new, redone
            )
            self.ratings.undo(settings, undone)
            self.ratings.reset(settings, restatement.reset_teams, redone)

        # 3. Rate forwards.
        offsets = order.chain(rows, recorded.first_offset, store.pools, store.entries)
        teams = store.count_played(rows, 1)
        outputs = self.ratings.advance(settings, rows, outputs=outbox is not None and len(new) > 0)
        if outbox is None:
            return

        # 4. Publish each new result, and then whatever else moved.
        outbox.results += len(new)
        if len(new):
            announced = (
                restatement.own_effects(offsets, outputs)
                if restatement
                else (rows, offsets, outputs)
            )
            add_matches(outbox, store, settings, *announced, "played")
        teams = moved = distinct(teams, len(store.teams))
        if restatement:
            teams, moved = restatement.teams, restatement.add_remainder(outbox)
        self._publish_table(settings, teams, outbox)
        if store.pools["expects"][pools].any():
            fresh = own(recorded.fixtures["after"])
            self.publish_fixtures(
                settings, self._stale_fixtures(pools, fresh, moved, redone), outbox
            )
            scores = recorded.scores
            self._publish_scores(
                settings, scores.take(np.flatnonzero(in_group(scores.entries["pool"]))), outbox
            )

    def _rewind(
        self, pools: Array, leaving: Array, joining: Array, redone: Array, recorded: Recorded
    ) -> tuple[Array, Array]:
        """Returns the rows taken back, newest first, and those to rate, in order."""
        store, entries = self.store, self.store.entries
        rewinds = np.zeros(len(pools), order.REWIND)
        rewinds["pool"], rewinds["earliest"] = pools, NO_ROW

        # A row may leave one match and join another, and must be rated again even so.
        entries["rated"][leaving] = False
        np.add.at(rewinds["stale"], np.searchsorted(pools, entries["pool"][leaving]), 1)
        rewinds["stale"][np.searchsorted(pools, redone)] = _ALL
        joining = store.in_order(joining)
        firsts = joining[np.diff(entries["pool"][joining], prepend=-1) != 0]
        rewinds["earliest"][np.searchsorted(pools, entries["pool"][firsts])] = firsts
        renamed = np.zeros(len(store.teams) if recorded.rules.renamed else 0, "i1")
        for team in recorded.rules.renamed:
            renamed[team] = 1
            rewinds["plays"][pools == store.pool_of_team[team]] += store.played[team]

        undone = order.rewind(rewinds, renamed, store.pools, *store.lineups, *store.order_keys)
        if not len(undone):
            return undone, joining
        staying = undone[entries["counts"][undone] & ~np.isin(undone, joining)]
        return undone, store.in_order(np.append(staying[::-1], joining))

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

    def _stale_fixtures(self, pools: Array, fresh: Array, moved: Array, redone: Array) -> Array:
        store, rows = self.store, self.fixtures.shown(pools)
        teams, places = store.teams_in(rows)
        is_next = np.isin(teams, moved)
        teams, places = teams[is_next], places[is_next]
        by_team = np.lexsort([store.matches["played_at"][rows[places]], teams])
        teams, places = teams[by_team], places[by_team]
        places = places[np.arange(len(teams)) - np.searchsorted(teams, teams) < NEXT_FIXTURES]
        again = rows[np.isin(store.entries["pool"][rows], redone)]
        return np.unique(np.concatenate([fresh, again, rows[places]]))

    def _publish_scores(self, settings: Settings, scores: Scores, outbox: Outbox) -> None:
        if len(scores.minutes):
            store, pools = self.store, scores.entries["pool"]
            numbers, codes = np.unique(pools, return_inverse=True)
            lengths = np.array([self.rules.minutes_of(pool) for pool in numbers.tolist()])[codes]
            ids = store.ids.texts.take(scores.entries["match_id"])
            add_live(
                outbox,
                store,
                self.ratings,
                settings,
                scores.fixtures(),
                ids,
                store.pools["offset"][pools],
                scores.minutes,
                scores.so_far(),
                lengths,
            )

    def publish_fixtures(self, settings: Settings, rows: Array, outbox: Outbox) -> None:
        if len(rows):
            rows = self.store.in_order(rows)
            store, fixtures = self.store, self.store.matches[rows]
            outputs = self.ratings.forecast(settings, fixtures)
            offsets = store.pools["offset"][store.entries["pool"][rows]]
            add_matches(outbox, store, settings, rows, offsets, outputs, "upcoming")
