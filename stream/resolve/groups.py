"""Which reports are one match."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.matches import MISSING
from stream.resolve.candidates import CLOSE, candidates
from stream.resolve.reports import UNTRUSTED

SHOW_OVERLAP = 3
"""This many agreeing matches show that two sources cover the same play."""
ALONE = -1


class Groups(NamedTuple):
    first: Array
    """For each report, the index of the first report of its match."""
    agreeing: Array
    """The same among reports that agree in time and score, and ALONE for the rest."""
    overlaps: Counter[int]
    """How many such matches each `source_pairs` has."""


def group_reports(
    reports: Array, owners: Array | None = None, elsewhere: Counter[int] | None = None
) -> Groups:
    """`elsewhere` has the overlaps among other reports. `owners` is as for `candidates`."""
    pairs = candidates(reports, owners)
    one, other = pairs["one"], pairs["other"]
    is_close = pairs["timing"] == CLOSE
    sure = pairs["same_id"] | (pairs["agree"] & is_close)
    first = joined(np.arange(len(reports), dtype="i4"), pairs[sure])

    scored = reports["home_score"] != MISSING
    shown = pairs["agree"] & is_close & scored[one] & scored[other] & (first[one] == first[other])
    agreeing = np.full(len(reports), ALONE, "i4")
    agreeing[one[shown]] = agreeing[other[shown]] = first[one[shown]]
    overlaps = overlaps_among(reports["source"], agreeing)

    # Sources that cover the same play may differ in the result or in the zone, but not in both.
    if len(doubtful := np.flatnonzero(~sure & (pairs["agree"] | is_close))):
        ends = reports.take(one[doubtful]), reports.take(other[doubtful])
        keys, codes = np.unique(source_pairs(*(end["source"] for end in ends)), return_inverse=True)
        counts = [overlaps[key] + (elsewhere[key] if elsewhere else 0) for key in keys.tolist()]
        trusted = (ends[0]["trust"] != UNTRUSTED) & (ends[1]["trust"] != UNTRUSTED)
        sure[doubtful] = trusted | (np.array(counts) >= SHOW_OVERLAP)[codes]
        first = joined(first, pairs[sure])
    return Groups(first, agreeing, overlaps)


def source_pairs(one: Array, other: Array) -> Array:
    pairs: Array = np.minimum(one, other).astype("i8") << 32 | np.maximum(one, other)
    return pairs


def overlaps_among(sources: Array, agreeing: Array) -> Counter[int]:
    members = np.flatnonzero(agreeing != ALONE)
    one, other = (sources[members[end]] for end in pairs_within(agreeing[members]))
    keys, counts = np.unique(source_pairs(one, other), return_counts=True)
    return Counter(dict(zip(keys.tolist(), counts.tolist(), strict=True)))


def pairs_within(groups: Array) -> tuple[Array, Array]:
    """The two indices of every pair that shares a group."""
    order = np.argsort(groups, kind="stable")
    in_order, places, step = groups[order], np.arange(len(groups)), 0
    ones, others = [order[:0]], [order[:0]]
    while len(places):
        step += 1
        places = places[places + step < len(groups)]
        places = places[in_order[places] == in_order[places + step]]
        ones.append(order[places])
        others.append(order[places + step])
    return np.concatenate(ones), np.concatenate(others)


def joined(first: Array, pairs: Array) -> Array:
    """Take the pairs in turn, and join two groups if every pair across them is listed."""
    one, other = pairs["one"].astype("i8"), pairs["other"].astype("i8")
    first = first.copy()
    _join(first, one, other, np.sort(one << 32 | other))
    return first


@inline
def _is_listed(listed: Array, one: int, other: int) -> bool:
    key, low, high = min(one, other) << 32 | max(one, other), 0, len(listed) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if listed[middle] < key else (low, middle)
    return bool(listed[low] == key)


@kernel
def _join(first: Array, ones: Array, others: Array, listed: Array) -> None:
    following = np.empty(len(first), np.int64)  # Each group is a list that ends in ALONE.
    for i in range(len(first)):
        following[i] = ALONE
        if first[i] != i:
            following[i], following[first[i]] = following[first[i]], i
    for i in range(len(ones)):
        ends: Any = np.int64(first[ones[i]]), np.int64(first[others[i]])
        kept, added = min(ends), max(ends)
        fits, one, last = kept != added, kept, kept
        are_single = following[kept] == ALONE and following[added] == ALONE
        while fits and one != ALONE and not are_single:
            other = added
            while fits and other != ALONE:
                fits, other = _is_listed(listed, one, other), following[other]
            last, one = one, following[one]
        if fits:
            following[last] = added
            while added != ALONE:
                first[added], added = kept, following[added]
