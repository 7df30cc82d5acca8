"""Every version of every report in some pools, as columns."""

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.codec.batch import Batch
from stream.codec.details import Details, decode_details
from stream.columns.arrays import concatenate_records, with_room
from stream.columns.entries import ENTRY, NO_ROW, POOL, VOID
from stream.columns.interner import InternedStrings, Interner
from stream.columns.matches import LABELS, MATCH, MISSING
from stream.columns.participants import PARTICIPANT, Lineups, no_lineups, spans_of
from stream.columns.strings import StringColumn
from stream.events import times
from stream.ledger import order
from stream.ledger.appearances import spread
from stream.ledger.indexes.chains import Chains, walk
from stream.resolve.reports import reports_of


class MatchStore:
    """All pools share its columns, so a batch costs the same however many pools it touches.

    Rows are only added. A correction is a new row, and flags say which rows count.
    """

    def __init__(self) -> None:
        self.ids, self.pool_names, self.team_names = Interner(), Interner(), Interner()
        self._label_names, self.details = Interner(), Interner()
        self.count = 0
        self.matches, self.entries = np.zeros(0, MATCH), np.zeros(0, ENTRY)
        self.top_rows = np.zeros(0, "i4")
        """For each id, the row of its highest revision. The others follow through `sibling`."""
        self._participants, self._lineup_bounds = no_lineups()
        self._lineup_count = 1
        self.pools = np.zeros(0, POOL)
        self.pool_numbers: dict[str, int] = {}
        self.pool_list: list[str] = []
        self.teams = InternedStrings(self.team_names)
        self._teams_by_pool, self._teams_filed = Chains(), 0
        self.labels: list[str] = []
        self.counts_as = np.zeros(0, "i4")
        """For each team, the one that its matches count for: itself, unless it is an alias."""
        self.played = np.zeros(0, "i8")
        nothing, first = StringColumn.of([b""]), np.zeros(1, "i4")
        self._number_labels(nothing, first)
        self.details.intern(nothing, first, first)

    @property
    def lineups(self) -> Lineups:
        bounds = self._lineup_bounds[: self._lineup_count + 1]
        return Lineups(self._participants[: bounds[-1]], bounds)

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
            self.pools[["last", "source"]][known : self.pool_names.count] = NO_ROW, NO_ROW
            self.pool_numbers.update((name, known + i) for i, name in enumerate(names))
            self.pool_list += names
        return numbers

    def number_teams(self, texts: StringColumn, indices: Array, pools: Array) -> Array:
        known = self.team_names.count
        numbers = self.team_names.intern(texts, indices, pools)
        if (count := self.team_names.count) > known:
            self.counts_as = with_room(self.counts_as, count)
            self.counts_as[known:count] = np.arange(known, count)
            self.played = with_room(self.played, count)
        return numbers

    def teams_of(self, pool: int) -> Array:
        """In order of their numbers."""
        if len(new := np.arange(self._teams_filed, len(self.teams), dtype="i4")):
            self._teams_by_pool.add(new, self.pool_of_team[new])
            self._teams_filed += len(new)
        return self._teams_by_pool.under(np.array([pool]))[::-1].copy()

    def _number_labels(self, texts: StringColumn, indices: Array) -> Array:
        numbers = self._label_names.intern(texts, indices, np.zeros_like(indices))
        self.labels += self._label_names.strings_from(len(self.labels))
        return numbers

    def number(self, batch: Batch) -> tuple[Array, Array]:
        """The batch's matches and entries in this store's numbers, with room made for them."""
        texts = batch.texts
        matches, entries = (concatenate_records([c]) for c in (batch.matches, batch.entries))
        pools = entries["pool"] = self.number_pools(texts, entries["pool"])
        named = np.flatnonzero(entries["kind"] != VOID)
        for side in ("home", "away"):
            teams = self.number_teams(texts, entries[side][named], pools[named])
            entries[side] = 0
            entries[side][named] = teams
        for labels in (*(matches[label] for label in LABELS), entries["publisher"]):
            if labels.any():
                labels[:] = self._number_labels(texts, labels)
        if entries["details"].any():
            entries["details"] = self.details.intern(
                texts, entries["details"], np.zeros_like(pools)
            )

        known = self.ids.count
        entries["match_id"] = self.ids.intern(texts, entries["match_id"], pools)
        self.top_rows = with_room(self.top_rows, self.ids.count)
        self.top_rows[known : self.ids.count] = NO_ROW
        self._make_room(len(entries))
        return matches, entries

    def _make_room(self, rows: int) -> None:
        self.matches = with_room(self.matches, self.count + rows)
        self.entries = with_room(self.entries, self.count + rows)

    def add_derived(self, matches: Array, entries: Array) -> Array:
        self._make_room(len(entries))
        rows = np.arange(self.count, self.count + len(entries), dtype="i4")
        self.matches[rows], self.entries[rows] = matches, entries
        self.entries[["derived", "current", "counts", "rated"]][rows] = True, False, False, False
        self.extend_to(self.count + len(entries))
        return rows

    def extend_to(self, count: int) -> None:
        """Take in the rows that were written after the last, and number their participants."""
        rows = self.count + np.flatnonzero(self.matches["lineup"][self.count : count])
        self.count = count
        if not len(rows):
            return
        sides = [details.sides for details in self.details_of(self.entries["details"][rows])]
        every = [side for of in sides for side in of]
        sizes, firsts = (
            np.array([len(side.players) for side in every]),
            np.cumsum([0, *map(len, sides)]),
        )
        added = np.zeros(sizes.sum(), PARTICIPANT)
        added["side"] = (np.arange(len(every)) - firsts[:-1].repeat(np.diff(firsts))).repeat(sizes)
        added["place"] = np.repeat([side.place or MISSING for side in every], sizes)
        added["score"] = np.array([side.score for side in every], "f8").repeat(sizes)
        added["share"] = 1.0
        starts = np.cumsum([0, *sizes])
        for side, start in zip(every, starts.tolist(), strict=False):
            if side.shares:
                added["share"][start : start + len(side.shares)] = side.shares
        names = StringColumn.of_strings([player for side in every for player in side.players])
        pools = self.entries["pool"][rows].repeat(np.diff(starts[firsts]))
        added["team"] = added["named"] = self.number_teams(names, np.arange(len(added)), pools)

        first, end = self._lineup_count, self._lineup_bounds[self._lineup_count]
        self._lineup_count += len(rows)
        self._participants = with_room(self._participants, end + len(added))
        self._participants[end : end + len(added)] = added
        self._lineup_bounds = with_room(self._lineup_bounds, self._lineup_count + 1)
        self._lineup_bounds[first : self._lineup_count + 1] = end + starts[firsts]
        self.matches["lineup"][rows] = np.arange(first, self._lineup_count)

    def details_of(self, numbers: Array) -> list[Details]:
        """None of the numbers may be 0."""
        return decode_details(self.details.texts.take(numbers).data.data)

    def after_aliases(self, rows: Array) -> tuple[Array, Lineups]:
        """A copy of some matches and of their lineups, with the teams that they now count for."""
        matches = self.matches.take(rows)
        for side in ("home", "away"):
            matches[side] = self.counts_as[self.entries[side][rows]]
        if not len(sided := np.flatnonzero(matches["lineup"])):
            return matches, no_lineups()
        indices, sizes = spans_of(self.lineups, matches["lineup"][sided])
        players = self._participants.take(indices)
        players["team"] = self.counts_as[players["named"]]
        matches["lineup"][sided] = np.arange(1, len(sided) + 1)
        return matches, Lineups(players, np.cumsum([0, 0, *sizes]))

    def reports(self, rows: Array) -> Array:
        """REPORT records, but for what depends on a pool's sources. No row may be a void."""
        matches, lineups = self.after_aliases(rows)
        reports = reports_of(matches, self.entries["pool"][rows], lineups)
        for field, column in (("match_id", "match_id"), ("dated", "dated"), ("arrival", "offset")):
            reports[field] = self.entries[column][rows]
        reports["from_file"] = self.entries["publisher"][rows] > 0
        return reports

    def count_played(self, rows: Array, change: int) -> Array:
        """Add rows to their teams' counts, or take them off. Returns the teams, row by row.

        Any change but −1 also points a row at the teams that it now counts for.
        """
        columns = self.matches, self.entries, self._participants, self._lineup_bounds
        return _count_played(rows, change, *columns, self.counts_as, self.played)

    def named_in(self, rows: Array) -> tuple[Array, Array]:
        """The teams that some rows' events named, row by row, and the index of each one's row."""
        pairs = self.entries["home"][rows], self.entries["away"][rows]
        players, bounds = self.lineups
        return spread(*pairs, self.matches["lineup"][rows], players["named"], bounds)

    def teams_in(self, rows: Array) -> tuple[Array, Array]:
        """The same, with the teams that those now count for."""
        named, places = self.named_in(rows)
        return self.counts_as[named], places

    def label_numbers(self, texts: StringColumn) -> Array:
        return self._label_names.find(texts, 0)

    def results_of(self, pool: int, since: int = times.EARLIEST) -> Array:
        last, results = self.pools[["last", "results"]][pool].item()
        return order.rows_since(last, results, since, self.matches, self.entries)

    def rows_in(self, pools: Array) -> Array:
        """Every report's row. It reads all rows, so it is for events that change a whole pool."""
        entries = self.entries[: self.count]
        wanted = np.zeros(len(self.pool_list), bool)
        wanted[pools] = True
        return np.flatnonzero(wanted[entries["pool"]] & ~entries["derived"]).astype("i4")

    def rows_under(self, ids: Array) -> Array:
        return walk(self.top_rows[ids], self.entries["sibling"])

    @property
    def order_keys(self) -> order.Keys:
        return order.Keys(
            self.matches, self.entries, *self.ids.texts.buffers, *self.label_texts.buffers
        )

    def in_order(self, rows: Array) -> Array:
        """By pool, then in match order."""
        keys = self.matches["played_at"][rows], self.entries["pool"][rows]
        rows = rows[np.lexsort(keys)].astype("i4")  # Then only ties are left to compare.
        order.sort_rows(rows, *self.order_keys)
        return rows

    def match_ids(self, rows: Array) -> list[str]:
        return self.ids.texts.take(self.entries["match_id"][rows]).strings()


@kernel
def _count_played(
    rows: Array,
    change: int,
    matches: Array,
    entries: Array,
    participants: Array,
    bounds: Array,
    counts_as: Array,
    played: Array,
) -> Array:
    count = 0
    for row in rows:
        lineup = matches[row].lineup
        count += bounds[lineup + 1] - bounds[lineup] if lineup else 2
    teams, count = np.empty(count, np.int32), 0
    for row in rows:
        match = matches[row]
        if change >= 0:
            match.home, match.away = counts_as[entries[row].home], counts_as[entries[row].away]
        if not match.lineup:
            teams[count], teams[count + 1] = match.home, match.away
            count += 2
        for at in range(bounds[match.lineup], bounds[match.lineup + 1]):
            if change >= 0:
                participants[at].team = counts_as[participants[at].named]
            teams[count] = participants[at].team
            count += 1
    for team in teams:
        played[team] += change
    return teams
