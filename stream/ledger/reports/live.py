"""Matches in play: the latest score of each, until it has a result."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import concatenate_records
from stream.columns.entries import CALLED_OFF, ENTRY, FIXTURE, RESULT
from stream.columns.matches import MATCH, MISSING, SHOT_COUNTS
from stream.columns.participants import no_lineups
from stream.ledger.reports.meetings import Meetings
from stream.ledger.reports.rules import Rules
from stream.ledger.store import MatchStore
from stream.resolve.fixtures import finished_elsewhere
from stream.resolve.reports import reports_of


class Scores(NamedTuple):
    """`live` events. Their matches have the score so far, and the teams after aliases."""

    matches: Array
    entries: Array
    minutes: Array

    def take(self, indices: Array) -> "Scores":
        return Scores(*(column.take(indices) for column in self))

    def so_far(self) -> Array:
        return np.stack([self.matches["home_score"], self.matches["away_score"]], axis=1)

    def fixtures(self) -> Array:
        """The matches as they were before they started."""
        fixtures = concatenate_records([self.matches])
        fixtures[["home_score", "away_score", *SHOT_COUNTS]] = MISSING
        return fixtures


NO_SCORES = Scores(np.zeros(0, MATCH), np.zeros(0, ENTRY), np.zeros(0))


class InPlay:
    def __init__(self, store: MatchStore, rules: Rules, meetings: Meetings) -> None:
        self._store, self._rules, self._meetings = store, rules, meetings
        self.held = NO_SCORES

    def update(self, new: Scores) -> Scores:
        """Returns the new scores that were, on arrival, the latest of an unfinished match."""
        held, store = len(self.held.minutes), self._store
        if not held and not len(new.minutes):
            return NO_SCORES
        scores = Scores(*map(concatenate_records, zip(self.held, new, strict=True)))
        for side in ("home", "away"):
            scores.matches[side] = store.counts_as[scores.entries[side]]
        keys = scores.entries["match_id"].astype("i8") << 32 | scores.matches["source"]
        order = np.lexsort([scores.entries["revision"], keys])
        opens = np.diff(keys[order], prepend=-1) != 0
        codes = np.cumsum(opens) - 1
        latest = order[np.roll(opens, -1)]
        is_open = ~self._are_over(scores.take(latest))
        self.held = scores.take(np.sort(latest[is_open]))
        # A score is outranked by one of a higher revision that came before it.
        arrivals = codes * len(order) + order
        stood = arrivals == np.minimum.accumulate(arrivals[::-1])[::-1]
        return scores.take(np.sort(order[stood & is_open[codes] & (order >= held)]))

    def _are_over(self, scores: Scores) -> Array:
        store, (matches, entries, _) = self._store, scores
        reports = reports_of(matches, entries["pool"], no_lineups())
        is_over = matches["home"] == matches["away"]

        rows = store.rows_under(np.unique(entries["match_id"]))
        rows = rows[store.entries["current"][rows] & (store.entries["kind"][rows] != FIXTURE)]
        by_id = rows[np.argsort(store.entries["match_id"][rows])]
        ids = store.entries["match_id"][by_id]
        at, end = (np.searchsorted(ids, entries["match_id"], side) for side in ("left", "right"))
        while len(some := np.flatnonzero(at < end)):
            rows, at[some] = by_id[at[some]], at[some] + 1
            kinds, sources = store.entries["kind"][rows], store.matches["source"][rows]
            same = (sources == matches["source"][some]) | (sources == 0)
            same |= (kinds == RESULT) & (store.reports(rows)["meeting"] == reports["meeting"][some])
            resumed = (kinds == CALLED_OFF) & (
                store.entries["offset"][rows] < entries["offset"][some]
            )
            is_over[some] |= same & ~resumed

        # One feed may send the scores and another the result.
        near = self._meetings.around(reports, entries["pool"])
        near = near[store.entries["current"][near] & (store.entries["kind"][near] == RESULT)]
        if len(near) and len(playing := np.flatnonzero(~is_over)):
            reports, entries = reports.take(playing), entries.take(playing)
            reports["match_id"], reports["dated"] = entries["match_id"], entries["dated"]
            self._rules.apply_policies(reports, entries["pool"], matches["source"][playing])
            results = self._rules.reports_in_order(near)[1]
            is_over[playing] = finished_elsewhere(np.concatenate([results, reports]))[len(near) :]
        return np.asarray(is_over)
