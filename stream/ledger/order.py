"""Match order. Each pool's rated rows form a chain, from the newest back to the first."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.entries import NO_ROW, RESULT


class Plan(NamedTuple):
    """What the models must do to catch up with a batch. Rows are grouped by pool."""

    undone: Array
    """Rows to take back, newest first."""
    restated: Array
    """Rows to rate again, with the late ones among them."""
    head: Array
    """New results that follow everything else."""
    head_offsets: Array
    """For each of those, the last input that its outputs reflect."""


@inline
def _precedes(a: int, b: int, matches: Array, entries: Array, ids: Array, bounds: Array) -> bool:
    if matches[a].played_at != matches[b].played_at:
        return bool(matches[a].played_at < matches[b].played_at)
    if entries[a].sequence != entries[b].sequence:
        return bool(entries[a].sequence < entries[b].sequence)
    # The newline that ends an id sorts below every byte in one.
    at, other = bounds[a], bounds[b]
    while at < bounds[a + 1] - 1 and ids[at] == ids[other]:
        at, other = at + 1, other + 1
    return bool(ids[at] < ids[other])


@kernel
def sort_rows(rows: Array, matches: Array, entries: Array, ids: Array, bounds: Array) -> None:
    """Sort in place by pool, then match order: a merge sort that skips what is in order."""
    spare = np.empty(len(rows), np.int32)
    width = 1
    while width < len(rows):
        for low in range(0, len(rows) - width, 2 * width):
            middle, high = low + width, min(low + 2 * width, len(rows))
            if _in_order(rows[middle - 1], rows[middle], matches, entries, ids, bounds):
                continue
            for i in range(low, middle):
                spare[i] = rows[i]
            left, right, at = low, middle, low
            while left < middle:
                if right == high or _in_order(
                    spare[left], rows[right], matches, entries, ids, bounds
                ):
                    rows[at] = spare[left]
                    left += 1
                else:
                    rows[at] = rows[right]
                    right += 1
                at += 1
        width *= 2


@inline
def _in_order(a: int, b: int, matches: Array, entries: Array, ids: Array, bounds: Array) -> bool:
    if entries[a].pool != entries[b].pool:
        return bool(entries[a].pool < entries[b].pool)
    return _precedes(a, b, matches, entries, ids, bounds)


@kernel
def rewind(
    touched: Array,
    pending: Array,
    pools: Array,
    matches: Array,
    entries: Array,
    ids: Array,
    bounds: Array,
) -> Array:
    """Unchain each pool back to its earliest change. `pending` is sorted, as are the pools."""
    undone = np.empty(64, np.int32)
    count = cursor = 0
    for number in touched:
        pool, earliest, outdated = pools[number], NO_ROW, 0
        while cursor < len(pending) and entries[pending[cursor]].pool == number:
            row = pending[cursor]
            outdated += entries[row].rated
            if earliest == NO_ROW and entries[row].kind == RESULT:
                earliest = row
            cursor += 1
        while pool.last != NO_ROW and (
            pool.redo_all
            or outdated > 0
            or (
                earliest != NO_ROW and _precedes(earliest, pool.last, matches, entries, ids, bounds)
            )
        ):
            if count == len(undone):
                undone = np.concatenate((undone, undone))
            undone[count] = pool.last
            count += 1
            outdated -= entries[pool.last].pending
            pool.last = entries[pool.last].previous
            pool.results -= 1
    return undone[:count]


@kernel
def chain(rows: Array, pending: Array, pools: Array, entries: Array) -> tuple[Array, Array]:
    """Chain sorted results onto their pools. Returns which are at the head, and their offsets."""
    at_head, offsets = np.empty(len(rows), np.bool_), np.empty(len(rows), np.int64)
    number, all_new = -1, True
    for i in range(len(rows) - 1, -1, -1):
        entry = entries[rows[i]]
        all_new = (all_new or entry.pool != number) and not entry.rated
        number, at_head[i] = entry.pool, all_new
        if entry.pending and not all_new:
            pools[number].restated_offset = max(pools[number].restated_offset, entry.offset)
    for row in pending:
        entry = entries[row]
        if entry.rated:
            pool = pools[entry.pool]
            pool.restated_offset = max(pool.restated_offset, entry.offset)
        entry.rated = entry.pending = False

    number, offset = -1, 0
    for i, row in enumerate(rows):
        entry = entries[row]
        pool = pools[entry.pool]
        if entry.pool != number:
            number, offset = entry.pool, pool.restated_offset
        offset = offsets[i] = max(offset, entry.offset)
        entry.previous, entry.rated = pool.last, True
        pool.last = row
        pool.results += 1
    return at_head, offsets


@kernel
def rows_since(last: int, most: int, since: int, matches: Array, entries: Array) -> Array:
    """The rows of a chain that were played at or after a time, in match order."""
    rows = np.empty(most, np.int32)
    while last != NO_ROW and matches[last].played_at >= since:
        most -= 1
        rows[most] = last
        last = entries[last].previous
    return rows[most:]
