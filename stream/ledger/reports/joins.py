"""Keeping a store's matches equal to what its reports resolve to, as a few of them change."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room, without
from stream.columns.entries import FIXTURE, NO_ROW, RESULT
from stream.ledger.reports.admission import TRANSITION
from stream.ledger.reports.counting import counting_rows
from stream.ledger.reports.lineage import Lineage
from stream.ledger.reports.meetings import Meetings
from stream.ledger.reports.regrouping import groups_with_repairs
from stream.ledger.reports.related import are_related
from stream.ledger.reports.repairs import Repair, standing_reports
from stream.ledger.reports.rules import Rules
from stream.ledger.store import MatchStore
from stream.resolve.groups import SHOW_OVERLAP, Groups, overlaps_among
from stream.resolve.joining import ALONE
from stream.resolve.versions import AGREED, REPAIR, firsts

# Rows are held plus 1, so that a row which was never joined needs nothing written.
LINK = np.dtype(
    [
        # On a report's origin, which is the first row of its source under its id:
        ("standing", "i4"),  # The version that takes part.
        ("first", "i4"),  # The origin that stands for its match.
        ("mate", "i4"),  # The next origin round its match.
        ("agreeing", "i4"),
        ("counted", "i4"),  # The row that counts for its match.
        # On the row that counts:
        ("members", "i4"),  # The match's `first`.
        ("decided_by", "i1"),
    ],
    align=True,
)


class _Region(NamedTuple):
    """Some whole matches' rows, resolved afresh."""

    rows: Array
    origins: Array
    standing: Array
    """Indices into `rows`, in the order of `reports`."""
    repairs: dict[int, Repair]
    reports: Array
    groups: Groups
    overlaps_before: Counter[int]


class Joins:
    def __init__(self, store: MatchStore, rules: Rules, meetings: Meetings) -> None:
        self._store, self._rules, self._meetings = store, rules, meetings
        self._links = np.zeros(0, LINK)
        self._overlaps = Counter[int]()

    @property
    def links(self) -> Array:
        links = self._links = with_room(self._links, self._store.count)
        return links

    def update(self, changed: Array, restoring: bool) -> Array:
        """Returns a transition for each match that differs.

        The changed rows are resolved with the matches next to them. If those come out as they
        were, nothing beyond them can differ either; if not, the region grows.
        """
        dirty, recounted = np.append(changed, self._near(changed)), set[int]()
        while True:
            inner = self.closure(dirty)
            outer = self._near(without(inner, changed))
            region = self._resolve(self.closure(np.append(inner, outer)))
            more = [self._disturbed(region, inner)]
            for pair in self._crossing(region) - recounted:
                recounted.add(pair)
                more.append(self._rules.rows_of_source(pair >> 32))
            if not any(map(len, more)):
                return self._keep(region, restoring)
            dirty = np.concatenate([inner, *more])

    def closure(self, rows: Array) -> Array:
        """With all that is related to them under their ids, or was in their matches. Sorted."""
        store = self._store
        columns = store.matches, store.entries, store.top_rows, store.counts_as
        seen = np.zeros(store.count, bool)
        return np.sort(_closure(rows.astype("i4"), seen, self.links, *columns))

    def members(self, rows: Array) -> tuple[Array, Array]:
        """The reports of some rows that count: each one's index in `rows`, and its own row."""
        links, places = self.links, np.arange(len(rows))
        starts = links["members"][rows]
        owners, found = [places[starts == 0]], [rows[starts == 0]]
        places, at = places[starts > 0], starts[starts > 0]
        while len(places):
            standing = links["standing"][at - 1]
            owners.append(places[standing > 0])
            found.append(standing[standing > 0] - 1)
            at = links["mate"][at - 1]
            places, at = (column[(at != starts[places]) & (at > 0)] for column in (places, at))
        return np.concatenate(owners), np.concatenate(found)

    def counted(self, rows: Array) -> Array:
        """The row that counts for each of some origins' matches. NO_ROW where there is none."""
        store, counted = self._store, self.links["counted"][rows] - 1
        is_own = store.entries["counts"][rows] & (store.entries["kind"][rows] == RESULT)
        return np.where(is_own, rows, counted)

    def origins_of(self, standing: Array) -> Array:
        """Rows are in order of arrival, so these say which source reported a match first."""
        origins, held = np.arange(self._store.count), self.links["standing"][: self._store.count]
        origins[held[held > 0] - 1] = np.flatnonzero(held)
        found: Array = origins[standing]
        return found

    def decided_by(self, rows: Array) -> Array:
        decided: Array = self.links["decided_by"][rows]
        return decided

    def _near(self, rows: Array) -> Array:
        store = self._store
        near = self._meetings.near(rows[store.pools["mixed"][store.entries["pool"][rows]]])
        reported: Array = near[
            ~store.entries["derived"][near] & (store.entries["kind"][near] == RESULT)
        ]
        return reported

    def _resolve(self, rows: Array) -> _Region:
        store = self._store
        standing, repairs = standing_reports(store, rows)
        rows = rows[store.entries["kind"][rows] != FIXTURE]
        keys = store.entries["match_id"][rows].astype("i8") << 32 | store.matches["source"][rows]
        _, first_places, codes = np.unique(keys, return_index=True, return_inverse=True)
        origins = rows[first_places][codes]

        standing, reports = self._rules.reports_in_order(standing)
        places = np.searchsorted(rows, standing)
        reports["arrival"] = origins[places]
        agreeing = self.links["agreeing"][rows] - 1
        before = overlaps_among(self._rules.sources_of(rows), agreeing)
        elsewhere = self._overlaps - before if before else self._overlaps
        groups = groups_with_repairs(store, standing, reports, repairs, elsewhere)
        return _Region(rows, origins, places, repairs, reports, groups, before)

    def _disturbed(self, region: _Region, inner: Array) -> Array:
        """The rows outside `inner` whose matches have other members than they had."""
        rows, origins = region.rows[region.standing], region.origins[region.standing]
        is_outer, first = ~np.isin(rows, inner), region.groups.first
        was = self.links["first"][origins] - 1
        differs = np.where(was == NO_ROW, origins, was) != origins[first]
        disturbed: Array = rows[is_outer & (differs | np.isin(first, first[~is_outer]))]
        return disturbed

    def _crossing(self, region: _Region) -> set[int]:
        """The pairs of sources that are newly known to cover the same play, or no longer are."""
        before, after, held = region.overlaps_before, region.groups.overlaps, self._overlaps
        return {
            pair
            for pair in before.keys() | after.keys()
            if (held[pair] >= SHOW_OVERLAP)
            != (held[pair] - before[pair] + after[pair] >= SHOW_OVERLAP)
        }

    def _keep(self, region: _Region, restoring: bool) -> Array:
        store, rows, origins = self._store, region.rows, region.origins
        self._overlaps.subtract(region.overlaps_before)
        self._overlaps.update(region.groups.overlaps)
        heads, groups = np.unique(region.groups.first, return_inverse=True)
        standing, own = rows[region.standing], origins[region.standing]
        count = len(heads)

        # 1. The group that each row's report is now in. A repair is in that of its report.
        group_at = np.full(len(rows), ALONE)
        for index in np.flatnonzero(np.isin(standing, list(region.repairs))).tolist():
            repair = np.searchsorted(rows, region.repairs[int(standing[index])].row)
            group_at[np.searchsorted(rows, origins[repair])] = groups[index]
        group_at[np.searchsorted(rows, own)] = groups
        group_of = group_at[np.searchsorted(rows, origins)]
        grouped = np.flatnonzero(group_of != ALONE)

        # 2. What each group was, and the row that now counts for it.
        was = np.maximum(self.counted(origins), self.counted(rows))
        lineage = Lineage(
            store, self._rules, rows, origins, was, group_of, region.reports.take(heads)
        )
        before, has_founder = lineage.before, lineage.has_founder()
        gone = np.append(lineage.voided, lineage.merged)
        sizes_before = np.bincount(self.members(before[before != NO_ROW])[0])
        decided_before = self.links["decided_by"][before] * (before != NO_ROW)

        after, decided_by = counting_rows(
            store, standing, region.reports, groups, region.repairs, before
        )
        unfounded = firsts(grouped, group_of, count)[~has_founder & (after != NO_ROW)]
        store.entries["announced"][rows[unfounded]] = True
        if restoring:
            is_withdrawn = np.append(after, NO_ROW)[group_of] == NO_ROW
            store.entries["announced"][
                rows[is_withdrawn & (store.entries["kind"][rows] == RESULT)]
            ] = True

        # 3. Write the links.
        links, members = self.links, np.flatnonzero(group_at != ALONE)
        links[np.concatenate([rows, was[was != NO_ROW]])] = np.zeros(1, LINK)
        members = members[np.argsort(group_at[members], kind="stable")]
        ring, starts = rows[members], np.flatnonzero(np.diff(group_at[members], prepend=ALONE))
        mates = np.roll(ring, -1)
        mates[np.roll(starts, -1) - 1] = ring[starts]
        links["mate"][ring], links["counted"][ring] = mates + 1, after[group_at[members]] + 1
        links["standing"][own], links["first"][own] = standing + 1, own[region.groups.first] + 1
        agreeing = region.groups.agreeing
        links["agreeing"][own] = np.where(agreeing == ALONE, 0, own[agreeing] + 1)
        counts = after != NO_ROW
        links["members"][after[counts]] = own[heads[counts]] + 1
        links["decided_by"][after[counts]] = decided_by[counts]

        # 4. Say what differs.
        transitions = np.zeros(count + len(gone), TRANSITION)
        transitions["before"], transitions["after"] = np.append(before, gone), NO_ROW
        transitions["after"][:count] = after
        transitions["is_new"][:count] = counts & (before == NO_ROW) & ~has_founder
        differ, differed = (is_disputed(of) for of in (decided_by, decided_before))
        grew = np.zeros(count, bool)
        grew[before != NO_ROW] = (
            np.bincount(groups, minlength=count)[before != NO_ROW] > sizes_before
        )
        transitions["disputed"][:count] = counts & differ & ~differed
        transitions["confirmed"][:count] = counts & (grew | (differed & ~differ))
        # A match that has become part of another was not voided.
        transitions["confirmed"][count + len(lineage.voided) :] = True
        differs = transitions["before"] != transitions["after"]
        kept: Array = transitions[differs | transitions["disputed"] | transitions["confirmed"]]
        return kept


def is_disputed(decided_by: Array) -> Array:
    disputed: Array = (decided_by != AGREED) & (decided_by != REPAIR)
    return disputed


@kernel
def _closure(
    rows: Array,
    seen: Array,
    links: Array,
    matches: Array,
    entries: Array,
    top_rows: Array,
    counts_as: Array,
) -> Array:
    found, count, done = np.empty(len(seen), np.int32), 0, 0
    for row in rows:
        if not seen[row]:
            seen[row], found[count] = True, row
            count += 1
    while done < count:
        row = found[done]
        done += 1
        mate = links[row].mate - 1
        if mate != NO_ROW and not seen[mate]:
            seen[mate], found[count] = True, mate
            count += 1
        # A run of corrections that keep the teams and time relates to no more than its last does.
        entry, other = entries[row], top_rows[entries[row].match_id]
        if entry.sibling != NO_ROW and seen[entry.sibling]:
            lower = entries[entry.sibling]
            match, lower_match = matches[row], matches[entry.sibling]
            same = (lower.home, lower.away, lower.kind) == (entry.home, entry.away, entry.kind)
            if same and (match.source, match.played_at) == (
                lower_match.source,
                lower_match.played_at,
            ):
                continue
        while other != NO_ROW:
            if not seen[other] and are_related(row, other, matches, entries, top_rows, counts_as):
                seen[other], found[count] = True, other
                count += 1
            other = entries[other].sibling
    return found[:count]
