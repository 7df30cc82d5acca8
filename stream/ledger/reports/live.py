"""Matches in play: the latest score of each, until it has a result."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import concatenate_records, distinct, union
from stream.columns.entries import CALLED_OFF, ENTRY, FIXTURE, RESULT
from stream.columns.matches import MATCH, MISSING, SHOT_COUNTS
from stream.columns.participants import no_lineups
from stream.ledger.reports.meetings import Meetings, days_around
from stream.ledger.reports.rules import Rules
from stream.ledger.store import MatchStore
from stream.resolve.candidates import day_keys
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

    def reports(self) -> Array:
        return reports_of(self.matches, self.entries["pool"], no_lineups())

    def with_aliases(self, store: MatchStore) -> "Scores":
        matches = concatenate_records([self.matches])
        for side in ("home", "away"):
            matches[side] = store.counts_as[self.entries[side]]
        return self._replace(matches=matches)

    def fixtures(self) -> Array:
        """The matches as they were before they started."""
        fixtures = concatenate_records([self.matches])
        fixtures[["home_score", "away_score", *SHOT_COUNTS]] = MISSING
        return fixtures


NO_SCORES = Scores(np.zeros(0, MATCH), np.zeros(0, ENTRY), np.zeros(0))
_PACKED = np.dtype([("match", MATCH), ("entry", ENTRY), ("minute", "f8")])


class InPlay:
    """What is held follows from the events so far, however they were batched.

    A score is dropped once its own source ends the match. One that another source's result ends is
    only set aside, because that result must not end the teams' next game as well.
    """

    def __init__(self, store: MatchStore, rules: Rules, meetings: Meetings) -> None:
        self._store, self._rules, self._meetings = store, rules, meetings
        self.held = NO_SCORES
        self._aside: dict[int, bytes] = {}
        """A packed score, by source and id."""
        self._aside_by_day: dict[int, tuple[int, ...]] = {}

    def update(self, new: Scores, rows: Array, rejoined: Array) -> Scores:
        """Returns the new scores that were, on arrival, the latest of an unfinished match.

        `rows` are those under the batch's ids, and `rejoined` the pools whose rules changed.
        """
        if not (len(self.held.minutes) or len(new.minutes) or self._aside):
            return NO_SCORES
        woken = self._wake(new, rows, rejoined)
        scores = Scores(*map(concatenate_records, zip(woken, self.held, new, strict=True)))
        first_new = len(scores.minutes) - len(new.minutes)
        scores = scores.with_aliases(self._store)

        # 1. Each match's latest score, unless its own source has ended it.
        keys = _keys(scores.matches, scores.entries)
        order = np.lexsort([scores.entries["revision"], keys])
        order = order[~self._ended_at_source(scores)[order]]
        opens = np.diff(keys[order], prepend=-1) != 0
        codes = np.cumsum(opens) - 1
        latest = scores.take(order[np.roll(opens, -1)])

        # 2. Those with no result from another source are held.
        is_open = ~self._ended_elsewhere(latest)
        self.held = latest.take(np.flatnonzero(is_open))
        self._set_aside(latest.take(np.flatnonzero(~is_open)))

        # 3. A score is outranked by one of a higher revision that came before it.
        arrivals = codes * len(keys) + order
        stood = arrivals == np.minimum.accumulate(arrivals[::-1])[::-1]
        return scores.take(np.sort(order[stood & is_open[codes] & (order >= first_new)]))

    def _ended_at_source(self, scores: Scores) -> Array:
        """By a result, a void or a later call-off under its id, from its source or from none."""
        store, (matches, entries, _) = self._store, scores
        rows = store.rows_under(distinct(entries["match_id"]))
        rows = rows[store.entries["current"][rows] & (store.entries["kind"][rows] != FIXTURE)]
        by_id = rows[np.argsort(store.entries["match_id"][rows])]
        ids, ended = store.entries["match_id"][by_id], np.zeros(len(entries), bool)
        at, end = (np.searchsorted(ids, entries["match_id"], side) for side in ("left", "right"))
        while len(some := np.flatnonzero(at < end)):
            rows, at[some] = by_id[at[some]], at[some] + 1
            sources, endings = store.matches["source"][rows], store.entries.take(rows)
            is_own = (sources == matches["source"][some]) | (sources == 0)
            resumed = (endings["kind"] == CALLED_OFF) & (
                endings["offset"] < entries["offset"][some]
            )
            ended[some] |= is_own & ~resumed
        return ended

    def _ended_elsewhere(self, scores: Scores) -> Array:
        """Any version of a result shows that the match is over, even one that was withdrawn."""
        store, (matches, entries, _) = self._store, scores
        reports, ended = scores.reports(), matches["home"] == matches["away"]
        near = self._meetings.around(reports, entries["pool"])
        rows = store.rows_under(union(entries["match_id"], store.entries["match_id"][near]))
        if len(rows := rows[store.entries["kind"][rows] == RESULT]):
            rows, results = self._rules.reports_in_order(rows)
            keys = _keys(store.matches.take(rows), store.entries.take(rows))
            _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
            reports["match_id"], reports["dated"] = entries["match_id"], entries["dated"]
            self._rules.apply_policies(reports, entries["pool"], matches["source"])
            # Of two games that fit a result equally, it belongs to the one first heard of.
            order = np.argsort(entries["match_id"], kind="stable")
            ended[order] |= finished_elsewhere(results, firsts[codes], reports.take(order))
        return np.asarray(ended)

    def _set_aside(self, scores: Scores) -> None:
        packed = np.zeros(len(scores.minutes), _PACKED)
        packed["match"], packed["entry"], packed["minute"] = scores
        keys, days = _keys(scores.matches, scores.entries), day_keys(scores.reports())
        for key, day, score in zip(keys.tolist(), days.tolist(), packed, strict=True):
            self._aside[key] = score.tobytes()
            self._aside_by_day[day] = (*self._aside_by_day.get(day, ()), key)

    def _wake(self, new: Scores, rows: Array, rejoined: Array) -> Scores:
        """Take back the scores that were set aside and that a batch may bear on."""
        if not self._aside:
            return NO_SCORES
        store, keys = self._store, _keys(new.matches, new.entries).tolist()
        results = store.reports(rows[store.entries["kind"][rows] == RESULT])
        reports = np.concatenate([results, new.with_aliases(store).reports(), self.held.reports()])
        for day in self._aside_by_day.keys() & days_around(reports).tolist():
            keys += self._aside_by_day.pop(day)
        if len(rejoined):
            pools = _unpacked(self._aside.values()).entries["pool"]
            keys += compress(self._aside, np.isin(pools, rejoined))
        return _unpacked(self._aside.pop(key, b"") for key in keys)


def _keys(matches: Array, entries: Array) -> Array:
    keys: Array = entries["match_id"].astype("i8") << 32 | matches["source"]
    return keys


def _unpacked(scores: Iterable[bytes]) -> Scores:
    packed = np.frombuffer(b"".join(scores), _PACKED)
    return Scores(*(packed[field].copy() for field in ("match", "entry", "minute")))
