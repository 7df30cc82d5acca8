"""Revisions: what each source now says under each id.

Events are accepted or rejected one at a time, so batch size never changes which are accepted.
"""

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.entries import ANY_VERSION, CALLED_OFF, FIXTURE, LIVE, NO_ROW, RESULT, VOID
from stream.columns.matches import MISSING
from stream.ledger.store import MatchStore
from stream.resolve.reports import records_agree

ACCEPTED, REPEATED, OUTDATED, CONFLICT, PLAYS_ITSELF, STALE = range(6)
"""OUTDATED has a lower revision than its source's latest. STALE fails its `if_version`."""

TRANSITION = np.dtype(
    [
        ("before", "i4"),  # The row that counted for a match, or NO_ROW.
        ("after", "i4"),
        ("is_new", "?"),  # It has never counted before.
        ("confirmed", "?"),
        ("disputed", "?"),
    ],
    align=True,
)


def admit(store: MatchStore, matches: Array, entries: Array, extras: Array, barred: Array) -> Array:
    """Add a row for each version that the store lacks. Returns a verdict on each event."""
    verdicts = np.empty(len(entries), "i1")
    columns = store.matches, store.entries, store.top_rows, store.pools, store.counts_as
    store.extend_to(_admit(matches, entries, extras, barred, verdicts, *columns, store.count))
    return verdicts


def settle_lone(store: MatchStore, ids: Array, restoring: bool) -> tuple[Array, Array]:
    """An id that one source alone reports, in a pool with no other, counts as that source says.

    Returns those transitions, and the other ids. See `Register.record` for `restoring`.
    """
    transitions, is_other = np.zeros(len(ids), TRANSITION), np.zeros(len(ids), bool)
    columns = store.matches, store.entries, store.top_rows, store.pools
    count = _settle_lone(ids, restoring, transitions, is_other, *columns)
    return transitions[:count], ids[is_other]


@inline
def _fullness(match: Record) -> int:
    """A bit for each part that a version may lack."""
    shots = max(match.home_shots, match.away_shots)
    on_target = max(match.home_shots_on_target, match.away_shots_on_target)
    return int(match.home_score != MISSING) | int(max(shots, on_target) != MISSING) << 1


@inline
def _against(match: Record, entry: Record, held_match: Record, held: Record) -> int:
    """The verdict on a source's second event at one revision: the fuller counts, if they agree."""
    if entry.kind != held.kind and CALLED_OFF in (entry.kind, held.kind):
        return REPEATED if entry.kind == CALLED_OFF else ACCEPTED  # It was played after all.
    if entry.kind != held.kind:
        return CONFLICT
    if entry.kind == VOID or entry.kind == CALLED_OFF:
        return REPEATED
    a, b = match, held_match
    same = records_agree(a, b) & (a.shootout == b.shootout) & (a.played_at == b.played_at)
    same &= (entry.home == held.home) & (entry.away == held.away) & (a.weight == b.weight)
    same &= (entry.sequence == held.sequence) & (entry.details == held.details)
    same &= (a.competition == b.competition) & (a.season == b.season)
    same &= (a.neutral == b.neutral) & (a.knockout == b.knockout)
    new, old = _fullness(a), _fullness(b)
    if new & old & 2:
        same &= (a.home_shots == b.home_shots) & (a.home_shots_on_target == b.home_shots_on_target)
        same &= (a.away_shots == b.away_shots) & (a.away_shots_on_target == b.away_shots_on_target)
    if not same or (new & ~old and old & ~new):
        return CONFLICT
    return ACCEPTED if new & ~old else REPEATED


@kernel
def _admit(
    new_matches: Array,
    new_entries: Array,
    extras: Array,
    barred: Array,
    verdicts: Array,
    matches: Array,
    entries: Array,
    top_rows: Array,
    pools: Array,
    counts_as: Array,
    count: int,
) -> int:
    for i in range(len(verdicts)):
        match, entry, expected = new_matches[i], new_entries[i], extras[i].if_version
        pool, is_fixture = pools[entry.pool], entry.kind == FIXTURE
        voids_all = entry.kind == VOID and not (match.source or entry.by_hand or entry.revision)

        # 1. Among the id's rows, find this source's latest and the one of this revision.
        latest = twin = above = NO_ROW
        row, versions, too_low = (
            NO_ROW if entry.kind == LIVE else top_rows[entry.match_id],
            0,
            False,
        )
        while row != NO_ROW:
            held = entries[row]
            is_own = matches[row].source == match.source and held.by_hand == entry.by_hand
            if is_own and (held.kind == FIXTURE) == is_fixture:
                latest = row if latest == NO_ROW else latest
                twin = row if twin == NO_ROW and held.revision == entry.revision else twin
            above = row if held.revision > entry.revision else above
            too_low |= voids_all and held.kind == RESULT and held.current and not held.revision
            if latest != NO_ROW and held.revision < entry.revision and expected == ANY_VERSION:
                break
            row, versions = held.sibling, versions + 1

        # 2. Give the verdict.
        verdict = ACCEPTED
        plays_itself = entry.kind != VOID and counts_as[entry.home] == counts_as[entry.away]
        if twin != NO_ROW:
            verdict = _against(match, entry, matches[twin], entries[twin])
        if verdict == REPEATED and entry.publisher and entries[twin].publisher:
            entries[twin].publisher = entry.publisher  # A named source takes over an unnamed row.
        is_stored = verdict == ACCEPTED
        if verdict != REPEATED and expected != ANY_VERSION and expected != versions:
            verdict, is_stored = STALE, False
        elif latest != NO_ROW and entry.revision < entries[latest].revision:
            verdict = OUTDATED
        elif is_stored and too_low:
            verdict, is_stored = CONFLICT, False
        elif is_stored and (barred[i] if match.lineup else plays_itself):
            verdict, is_stored = PLAYS_ITSELF, False
        verdicts[i] = verdict
        if not is_stored:
            continue

        # 3. Keep it. An outdated version is kept too: a repair is measured against it.
        pool.offset = entry.offset
        pool.expects |= is_fixture or entry.kind == LIVE
        if entry.kind == LIVE:
            continue
        pool.history_offset = entry.offset
        if entry.kind == RESULT:
            pool.mixed |= pool.source != NO_ROW and pool.source != match.source
            pool.source = match.source
        entry.current = verdict == ACCEPTED
        if entry.current and latest != NO_ROW:
            entries[latest].current = False
        if above == NO_ROW:
            entry.sibling, top_rows[entry.match_id] = top_rows[entry.match_id], count
        else:
            entry.sibling, entries[above].sibling = entries[above].sibling, count
        matches[count], entries[count] = match, entry
        count += 1
    return count


@kernel
def _settle_lone(
    ids: Array,
    restoring: bool,
    transitions: Array,
    is_other: Array,
    matches: Array,
    entries: Array,
    top_rows: Array,
    pools: Array,
) -> int:
    count = 0
    for i, match_id in enumerate(ids):
        row, latest, before, announced = top_rows[match_id], NO_ROW, NO_ROW, False
        while row != NO_ROW and not is_other[i]:
            entry = entries[row]
            if entry.kind != FIXTURE:
                latest = row if latest == NO_ROW else latest
                before = row if entry.counts else before
                was_withdrawn = (
                    entry.kind == RESULT and row < latest and entries[latest].kind != RESULT
                )
                announced |= entry.announced or (restoring and was_withdrawn)
                is_other[i] = (
                    pools[entry.pool].mixed
                    or entry.by_hand
                    or matches[row].source != matches[latest].source
                    or (entry.publisher == 0) != (entries[latest].publisher == 0)
                )
            row = entry.sibling
        if is_other[i] or latest == NO_ROW:
            continue
        after = latest if entries[latest].kind == RESULT else NO_ROW
        entries[latest].announced = announced or after != NO_ROW
        if after != before:
            transition = transitions[count]
            transition.before, transition.after = before, after
            transition.is_new = not announced
            count += 1
    return count
