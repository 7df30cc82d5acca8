"""Match order. Each pool's rated rows form a chain, from the newest back to the first."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.entries import NO_ROW

REWIND = np.dtype([("stale", "i8"), ("plays", "i8"), ("pool", "i4"), ("earliest", "i4")])
"""How far a pool must go back: past this many rows that are marked as not rated, past this many
appearances of renamed teams, and past all that follows a row which is to join it."""


class Keys(NamedTuple):
    """What rows are ordered by. Kernels take these one by one, which is quicker to call."""

    matches: Array
    entries: Array
    ids: Array
    id_bounds: Array
    labels: Array
    label_bounds: Array


@inline
def _text_precedes(data: Array, bounds: Array, one: int, other: int) -> bool:
    # The newline that ends a text sorts below every byte in one.
    at, other_at = bounds[one], bounds[other]
    while at < bounds[one + 1] - 1 and data[at] == data[other_at]:
        at, other_at = at + 1, other_at + 1
    return bool(data[at] < data[other_at])


@inline
def _precedes(
    a: int,
    b: int,
    matches: Array,
    entries: Array,
    ids: Array,
    id_bounds: Array,
    labels: Array,
    label_bounds: Array,
) -> bool:
    if entries[a].pool != entries[b].pool:
        return bool(entries[a].pool < entries[b].pool)
    if matches[a].played_at != matches[b].played_at:
        return bool(matches[a].played_at < matches[b].played_at)
    if entries[a].sequence != entries[b].sequence:
        return bool(entries[a].sequence < entries[b].sequence)
    if entries[a].match_id != entries[b].match_id:
        return _text_precedes(ids, id_bounds, entries[a].match_id, entries[b].match_id)
    return _text_precedes(labels, label_bounds, matches[a].source, matches[b].source)


@kernel
def sort_rows(
    rows: Array,
    matches: Array,
    entries: Array,
    ids: Array,
    id_bounds: Array,
    labels: Array,
    label_bounds: Array,
) -> None:
    """Sort in place by pool, then match order: a merge sort that skips what is in order."""
    spare = np.empty(len(rows), np.int32)
    width = 1
    while width < len(rows):
        for low in range(0, len(rows) - width, 2 * width):
            middle, high = low + width, min(low + 2 * width, len(rows))
            left, right = middle, middle
            while left > low and _precedes(
                rows[right], rows[left - 1], matches, entries, ids, id_bounds, labels, label_bounds
            ):
                left -= 1
                spare[left] = rows[left]
            at = left
            while left < middle:
                if right == high or not _precedes(
                    rows[right], spare[left], matches, entries, ids, id_bounds, labels, label_bounds
                ):
                    rows[at] = spare[left]
                    left += 1
                else:
                    rows[at] = rows[right]
                    right += 1
                at += 1
        width *= 2


@kernel
def rewind(
    rewinds: Array,
    renamed: Array,
    pools: Array,
    participants: Array,
    bounds: Array,
    matches: Array,
    entries: Array,
    ids: Array,
    id_bounds: Array,
    labels: Array,
    label_bounds: Array,
) -> Array:
    """Unchain each pool back to its earliest change. Returns the rows, newest first in each."""
    undone, count = np.empty(64, np.int32), 0
    for left in rewinds:
        pool = pools[left.pool]
        while pool.last != NO_ROW and (
            left.stale > 0
            or left.plays > 0
            or (
                left.earliest != NO_ROW
                and _precedes(
                    left.earliest, pool.last, matches, entries, ids, id_bounds, labels, label_bounds
                )
            )
        ):
            if count == len(undone):
                longer = np.empty(2 * count, np.int32)
                for i in range(count):
                    longer[i] = undone[i]
                undone = longer
            undone[count] = pool.last
            count += 1
            match, entry = matches[pool.last], entries[pool.last]
            left.stale -= not entry.rated
            if left.plays > 0 and not match.lineup:
                left.plays -= renamed[match.home] + renamed[match.away]
            for at in range(
                bounds[match.lineup], bounds[match.lineup + 1] if left.plays > 0 else 0
            ):
                left.plays -= renamed[participants[at].team]
            entry.rated, pool.last = False, entry.previous
            pool.results -= 1
    return undone[:count]


@kernel
def chain(rows: Array, first_offset: int, pools: Array, entries: Array) -> Array:
    """Chain sorted rows onto their pools. Returns, for each, the last input that it reflects."""
    offsets = np.empty(len(rows), np.int64)
    number, offset = -1, 0
    for i, row in enumerate(rows):
        entry = entries[row]
        pool = pools[entry.pool]
        offset = offsets[i] = max(offset if entry.pool == number else first_offset, entry.offset)
        number, entry.previous, entry.rated = entry.pool, pool.last, True
        pool.last = row
        pool.results += 1
    return offsets


@kernel
def rows_since(last: int, most: int, since: int, matches: Array, entries: Array) -> Array:
    """The rows of a chain that were played at or after a time, in match order."""
    rows = np.empty(most, np.int32)
    while last != NO_ROW and matches[last].played_at >= since:
        most -= 1
        rows[most] = last
        last = entries[last].previous
    return rows[most:]
