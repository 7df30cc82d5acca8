"""The fixtures that are still to be played."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import union, without
from stream.columns.entries import FIXTURE, NO_ROW
from stream.ledger.reports.admission import TRANSITION
from stream.ledger.reports.joins import Joins
from stream.ledger.reports.meetings import Meetings
from stream.ledger.reports.related import OPEN, PLAYED, VOIDED, WITHDRAWN, fixture_states
from stream.ledger.reports.rules import Rules
from stream.ledger.store import MatchStore
from stream.resolve.fixtures import open_fixtures
from stream.resolve.versions import REPAIR, firsts

_LISTED = np.dtype([("meeting", "u8"), ("row", "i4"), ("pool", "i4")])


class Fixtures:
    """A fixture's row `counts` while it is the one shown for a match with no result."""

    def __init__(self, store: MatchStore, rules: Rules, meetings: Meetings, joins: Joins) -> None:
        self._store, self._rules, self._meetings, self._joins = store, rules, meetings, joins
        self._open = np.zeros(0, _LISTED)

    def shown(self, pools: Array) -> Array:
        store, wanted = self._store, np.zeros(len(self._store.pool_list), bool)
        wanted[pools] = True
        rows: Array = self._open["row"][wanted[self._open["pool"]]]
        return np.compress(store.entries["counts"][rows], rows)

    def open_to(self, teams: Array) -> Array:
        """Some teams' fixtures that their own ids leave open, whether or not they are shown."""
        playing, places = self._store.teams_in(self._open["row"])
        rows: Array = self._open["row"][places[np.isin(playing, teams)]]
        return rows

    def update(self, rows: Array, results: Array) -> Array:
        """Look again at some fixtures, and at those whose teams met in some results.

        Returns a transition for each fixture that appears, is edited or is voided.
        """
        store, counts = self._store, self._store.entries["counts"]
        states, reports = fixture_states(store, rows), store.reports(np.append(rows, results))
        if len(rows):
            listed = np.zeros(len(rows), _LISTED)
            listed["meeting"], listed["row"] = reports["meeting"][: len(rows)], rows
            listed["pool"] = store.entries["pool"][rows]
            teams = (store.counts_as[store.entries[side][rows]] for side in ("home", "away"))
            playable = np.not_equal(*teams) | (store.matches["lineup"][rows] > 0)
            others = self._open[~np.isin(self._open["row"], rows)]
            self._open = np.concatenate([others, listed[(states == OPEN) & playable]])
        affected = self._open["row"][np.isin(self._open["meeting"], reports["meeting"])]
        looked_at = union(rows, affected)
        before, after = looked_at[counts[looked_at]], self._to_show(affected)
        counts[before] = False
        counts[after] = True
        store.count_played(after, 0)

        gone, come = without(before, after), without(after, before)
        ids = store.entries["match_id"]
        replaced = dict(zip(ids[gone].tolist(), gone.tolist(), strict=True))
        edited = [replaced.pop(match_id, NO_ROW) for match_id in ids[come].tolist()]
        voided = np.intersect1d(list(replaced.values()), rows[np.isin(states, [VOIDED, WITHDRAWN])])
        transitions = np.zeros(len(come) + len(voided), TRANSITION)
        transitions["before"] = np.append(edited, voided)
        transitions["after"] = np.append(come, [NO_ROW] * len(voided))
        transitions["is_new"] = transitions["before"] == NO_ROW
        return transitions

    def _to_show(self, affected: Array) -> Array:
        store = self._store
        if not len(affected):
            return affected
        near = without(self._meetings.near(affected), affected)
        is_fixture = store.entries["kind"][near] == FIXTURE
        closed = near[is_fixture][
            np.isin(fixture_states(store, near[is_fixture]), [PLAYED, VOIDED])
        ]
        counting = near[~is_fixture & store.entries["counts"][near]]
        is_repaired = self._joins.decided_by(counting) == REPAIR
        owners, members = self._joins.members(counting[~is_repaired])
        items = np.concatenate([members, counting[is_repaired], affected, closed])
        items, places = np.unique(items, return_index=True)
        groups = np.append(
            owners, len(counting) + np.arange(len(counting) + len(affected) + len(closed))
        )[places]
        rows, reports = self._rules.reports_in_order(items)
        groups = groups[np.searchsorted(items, rows)]
        first = firsts(np.arange(len(rows)), groups, groups.max() + 1)[groups].astype("i4")
        shown: Array = rows[open_fixtures(reports, first, np.isin(rows, closed))]
        return shown
