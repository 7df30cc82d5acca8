"""Sorting and ranking within each match. Matches are small, so this is far faster than one sort."""

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.matches import MISSING

_FEW = 32


@inline
def _sort_span(order: Array, first: int, end: int, major: Array, minor: Array) -> None:
    """Shell's sort, which with few items is a plain insertion sort. Ties keep their order."""
    gap = 1
    while end - first > _FEW and 3 * gap < end - first:
        gap = 3 * gap + 1
    while gap:
        for i in range(first + gap, end):
            item, j = order[i], i
            while j - gap >= first:
                other = order[j - gap]
                if major[other] < major[item] or (
                    major[other] == major[item] and (minor[other], other) < (minor[item], item)
                ):
                    break
                order[j] = other
                j -= gap
            order[j] = item
        gap //= 3


@kernel
def in_order(
    match: Array, side: Array, team: Array, matches: int, teams: int
) -> tuple[Array, Array, Array, bool]:
    """The order by match, side and team; then, in that order, each side's number from 0.

    Also returns the first player of each match's first two sides, and whether any match has a
    player twice.
    """
    ends = np.zeros(matches + 1, np.int64)
    for i in range(len(match)):
        ends[match[i] + 1] += 1
    for m in range(matches):
        ends[m + 1] += ends[m]
    order, numbers = np.empty(len(match), np.uint32), np.empty(len(match), np.int32)
    for i in range(len(match)):
        order[ends[match[i]]] = i
        ends[match[i]] += 1

    firsts, seen_in, repeats = np.zeros((2, matches), np.int32), np.zeros(teams, np.int64), False
    for m in range(matches):
        first, number = ends[m - 1] if m else 0, -1
        _sort_span(order, first, ends[m], side, team)
        for at in range(first, ends[m]):
            player = team[order[at]]
            if at == first or side[order[at]] != side[order[at - 1]]:
                number += 1
                if number < 2:
                    firsts[number, m] = player
            numbers[at] = number
            repeats |= seen_in[player] == m + 1
            seen_in[player] = m + 1
    return order, numbers, firsts, repeats


@kernel
def race_keys(match: Array, side: Array, team: Array) -> Array:
    """Keys that sort a match's sides by their first player if there are more than two.

    No two matches share a `side`.
    """
    matches = sides = 0
    for i in range(len(side)):
        matches, sides = max(matches, match[i] + 1), max(sides, side[i] + 1)
    # A side's lead is its first player plus 1, and 0 until one is seen.
    leads, counts = np.zeros(sides, np.int32), np.zeros(matches, np.int32)
    for i in range(len(side)):
        lead = leads[side[i]]
        counts[match[i]] += lead == 0
        leads[side[i]] = min(lead, team[i] + 1) if lead else team[i] + 1
    keys = np.empty(len(side), np.int64)
    for i in range(len(side)):
        keys[i] = (int(leads[side[i]]) * 2**32 if counts[match[i]] > 2 else 0) | side[i]
    return keys


@kernel
def places_from_one(match: Array, place: Array, score: Array) -> tuple[Array, Array]:
    """For sides in order of match: 1 and the number ahead, or MISSING; and whose score is against
    its place."""
    count = len(match)
    places, is_against = np.empty(count, np.int32), np.zeros(count, np.bool_)
    order, keys, first = np.empty(count, np.uint32), np.empty(count), 0
    for i in range(count):
        order[i], keys[i] = i, np.inf if np.isnan(place[i]) else place[i]
    for end in range(1, count + 1):
        if end < count and match[end] == match[first]:
            continue
        _sort_span(order, first, end, keys, match)
        ahead = 0
        for at in range(first, end):
            own = order[at]
            if at > first:
                last = order[at - 1]
                is_level, gain = place[own] == place[last], score[own] - score[last]
                ahead = ahead if is_level else at - first
                is_against[own] = gain > 0 or (is_level and gain < 0)
            places[own] = MISSING if np.isnan(place[own]) else ahead + 1
        first = end
    return places, is_against
