"""The effective version of every match in some pools, and their order."""

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.codec.batch import Batch
from stream.columns.arrays import concatenate_records, with_room
from stream.columns.entries import EMPTY, ENTRY, FIXTURE, NO_ROW, POOL, RESULT, VOID
from stream.columns.interner import Interner
from stream.columns.matches import LABELS, MATCH
from stream.columns.participants import no_lineups
from stream.columns.strings import StringColumn
from stream.events import times
from stream.ledger import order

ACCEPTED, REPEATED, CONFLICT, PLAYS_ITSELF = range(4)
_MATCH_WORDS = MATCH.itemsize // 8


class MatchStore:
    """All pools share its columns, so a batch costs the same however many pools it touches.

    An id has one row for its result or void, and another if it has a fixture: kept apart, they
    give the same answer in any order of arrival.
    """

    def __init__(self) -> None:
        self.ids, self.pool_names, self.team_names = Interner(), Interner(), Interner()
        self._label_names = Interner()
        self.matches, self.entries = np.zeros(0, MATCH), np.zeros(0, ENTRY)
        self.lineups = no_lineups()
        self.pools = np.zeros(0, POOL)
        self.pool_numbers: dict[str, int] = {}
        self.pool_list: list[str] = []
        self.teams: list[str] = []
        self.teams_of: list[list[int]] = []
        self.labels: list[str] = []
        self.counts_as = np.zeros(0, "i4")
        """For each team, the one that its matches count for: itself, unless it is an alias."""
        self.played = np.zeros(0, "i8")
        self._fixtures, self._fixture_pools = np.zeros(0, "i4"), np.zeros(0, "i4")
        self._number_labels(StringColumn.of([b""]), np.zeros(1, "i4"))

    @property
    def pool_of_team(self) -> Array:
        return self.team_names.scopes

    @property
    def label_texts(self) -> StringColumn:
        return self._label_names.texts

    def number_pools(self, texts: StringColumn, indices: Array) -> Array:
        known = self.pool_names.count
        numbers = self.pool_names.intern(texts, indices, np.zeros_like(indices))
        if names := self.pool_names.strings_from(known):
            self.pools = with_room(self.pools, self.pool_names.count)
            self.pools["last"][known : self.pool_names.count] = NO_ROW
            self.pool_numbers.update((name, known + i) for i, name in enumerate(names))
            self.pool_list += names
            self.teams_of += [[] for _ in names]
        return numbers

    def number_teams(self, texts: StringColumn, indices: Array, pools: Array) -> Array:
        known = self.team_names.count
        numbers = self.team_names.intern(texts, indices, pools)
        if names := self.team_names.strings_from(known):
            self.teams += names
            count = len(self.teams)
            self.counts_as = with_room(self.counts_as, count)
            self.counts_as[known:count] = np.arange(known, count)
            self.played = with_room(self.played, count)
            for team, pool in enumerate(self.pool_of_team[known:count].tolist(), known):
                self.teams_of[pool].append(team)
        return numbers

    def _number_labels(self, texts: StringColumn, indices: Array) -> Array:
        numbers = self._label_names.intern(texts, indices, np.zeros_like(indices))
        self.labels += self._label_names.strings_from(len(self.labels))
        return numbers

    def number(self, batch: Batch) -> tuple[Array, Array, Array]:
        """The batch's matches and entries in this store's numbers, and the row of each."""
        texts = batch.texts
        matches, entries = (concatenate_records([c]) for c in (batch.matches, batch.entries))
        pools = entries["pool"] = self.number_pools(texts, entries["pool"])
        named = np.flatnonzero(entries["kind"] != VOID)
        for side in ("home", "away"):
            teams = self.number_teams(texts, entries[side][named], pools[named])
            entries[side] = 0
            entries[side][named] = teams
        for label in LABELS:
            if matches[label].any():
                matches[label] = self._number_labels(texts, matches[label])

        rows = entries["match_id"] = self.ids.intern(texts, batch.entries["match_id"], 2 * pools)
        if len(fixtures := np.flatnonzero(entries["kind"] == FIXTURE)):
            ids = batch.entries["match_id"][fixtures]
            rows[fixtures] = self.ids.intern(texts, ids, 2 * pools[fixtures] + 1)
        self.matches = with_room(self.matches, self.ids.count)
        self.entries = with_room(self.entries, self.ids.count)
        return matches, entries, rows

    def admit(self, matches: Array, entries: Array, rows: Array) -> tuple[Array, Array]:
        """Keep each version that outranks the one held. Returns verdicts, and rows now pending."""
        verdicts, pending = _admit(
            matches.view("u8").reshape(-1, _MATCH_WORDS),
            entries,
            rows,
            self.matches.view("u8").reshape(-1, _MATCH_WORDS),
            self.entries,
            self.pools,
            self.counts_as,
        )
        if len(fixtures := rows[(entries["kind"] == FIXTURE) & (verdicts == ACCEPTED)]):
            new = np.setdiff1d(fixtures, self._fixtures[self._fixtures >= fixtures.min()])
            self._fixtures = np.concatenate([self._fixtures, new])
            self._fixture_pools = np.concatenate([self._fixture_pools, self.entries["pool"][new]])
        return verdicts, pending

    def reorder(self, touched: Array, pending: Array) -> order.Plan:
        """Put pending rows in their places, rewinding each touched pool once."""
        columns = (self.matches, self.entries, *self.ids.texts)
        pending = pending[np.argsort(self.entries["pool"][pending], kind="stable")]
        order.sort_rows(pending, *columns)
        undone = order.rewind(touched, pending, self.pools, *columns)
        rows = pending[self.entries["kind"][pending] == RESULT]
        if len(undone):
            rows = np.concatenate([undone[~self.entries["pending"][undone]][::-1], rows])
            rows = rows[np.argsort(self.entries["pool"][rows], kind="stable")]
            order.sort_rows(rows, *columns)
        at_head, offsets = order.chain(rows, pending, self.pools, self.entries)
        return order.Plan(undone, rows[~at_head], rows[at_head], offsets[at_head])

    def count_played(self, rows: Array, change: int) -> Array:
        """Add rows to their teams' counts, or take them off. Returns the teams, two a row."""
        return _count_played(rows, change, self.matches, self.entries, self.counts_as, self.played)

    def results_of(self, pool: int, since: int = times.EARLIEST) -> Array:
        last, results = self.pools[["last", "results"]][pool].item()
        return order.rows_since(last, results, since, self.matches, self.entries)

    def open_fixtures(self, pools: Array) -> Array:
        """The rows of some pools' fixtures that have no result and are not void."""
        if not len(self._fixtures):
            return self._fixtures
        wanted = np.zeros(len(self.pool_list), bool)
        wanted[pools] = True
        places = np.flatnonzero(wanted[self._fixture_pools])
        fixtures = self.entries.take(self._fixtures[places])
        results = self.entries.take(fixtures["match_id"])
        outranks, unplayed = fixtures["revision"] > results["revision"], results["kind"] == EMPTY
        rows: Array = self._fixtures[places[unplayed | (outranks & (results["kind"] == VOID))]]
        # Only a void of a lower revision could bring a fixture back, and revisions only rise.
        if len(closed := places[~(unplayed | outranks)]):
            self._fixtures = np.delete(self._fixtures, closed)
            self._fixture_pools = np.delete(self._fixture_pools, closed)
        for side in ("home", "away"):
            self.matches[side][rows] = self.counts_as[self.entries[side][rows]]
        playable: Array = rows[self.matches["home"][rows] != self.matches["away"][rows]]
        return playable

    def in_order(self, rows: Array) -> Array:
        """Sorted in place by pool, then in match order."""
        order.sort_rows(rows, self.matches, self.entries, *self.ids.texts)
        return rows

    def match_ids(self, rows: Array) -> list[str]:
        return self.ids.texts.take(rows).strings()


@inline
def _same(new: Array, held: Array, new_words: Array, words: Array, i: int, row: int) -> bool:
    a, b = new[i], held[row]
    same: bool = (a.kind, a.sequence, a.home, a.away) == (b.kind, b.sequence, b.home, b.away)
    if a.kind != VOID:
        for word in range(1, _MATCH_WORDS):
            same &= new_words[i, word] == words[row, word]
    return same


@kernel
def _admit(
    new_words: Array,
    new: Array,
    rows: Array,
    words: Array,
    held: Array,
    pools: Array,
    counts_as: Array,
) -> tuple[Array, Array]:
    # A match's first word is its two rated teams, which a rewind still needs: it is left alone.
    verdicts, pending = np.empty(len(rows), np.int8), np.empty(len(rows), np.int32)
    count = 0
    for i, row in enumerate(rows):
        entry, old = new[i], held[row]
        if old.kind != EMPTY and entry.revision < old.revision:
            verdicts[i] = REPEATED
        elif old.kind != EMPTY and entry.revision == old.revision:
            verdicts[i] = REPEATED if _same(new, held, new_words, words, i, row) else CONFLICT
        elif entry.kind != VOID and counts_as[entry.home] == counts_as[entry.away]:
            verdicts[i] = PLAYS_ITSELF
        else:
            verdicts[i] = ACCEPTED
            entry.previous, entry.rated = old.previous, old.rated
            entry.pending = entry.kind != FIXTURE
            if entry.pending and not old.pending:
                pending[count] = row
                count += 1
            held[row] = entry
            for word in range(1, _MATCH_WORDS):
                words[row, word] = new_words[i, word]
            pools[entry.pool].offset = entry.offset
    return verdicts, pending[:count]


@kernel
def _count_played(
    rows: Array, change: int, matches: Array, entries: Array, counts_as: Array, played: Array
) -> Array:
    teams = np.empty(2 * len(rows), np.int32)
    for i, row in enumerate(rows):
        match = matches[row]
        if change > 0:
            match.home, match.away = counts_as[entries[row].home], counts_as[entries[row].away]
        played[match.home] += change
        played[match.away] += change
        teams[2 * i], teams[2 * i + 1] = match.home, match.away
    return teams
