"""Which reports could be one match, and which of those pairs are best.

A pair's rank is its level, then its gap in time, then its indices. A day of n games between two
teams has n² pairs, so they are not listed: each report is offered whole runs of the others.
"""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.arrays import places_in
from stream.columns.matches import MISSING, UNPLAYED
from stream.events.times import DAY, HOUR
from stream.resolve.reports import NEVER, records_agree

CLOSE, OTHER_ZONE, APART = range(3)
"""How two reports' times compare: within the hours allowed or on one date, or only in some zone."""
DISAGREE, OTHER_ID, NO_PAIR = 3, 6, 24
"""A level is the sum of the timing and of some of these. The lowest is best."""
SURE = OTHER_ID + CLOSE
"""Up to this level, two reports are one match whoever sent them."""
_EARLIEST_ZONE, _LATEST_ZONE = 14 * HOUR, 12 * HOUR


class Offers(NamedTuple):
    """Report `proposers[i]` might pair with any of `members[starts[i] : ends[i]]`.

    Those are of one source and kind. Along them neither the gap nor the index ever falls.
    """

    proposers: Array
    starts: Array
    ends: Array
    members: Array
    timeable: Array
    """For each report, whether it can pair by its time, and not only by its id."""


def offers_among(reports: Array, kinds: Array, owners: Array) -> Offers:
    """They cover every pair of different kinds. A report has its owner's index in a rank."""
    timeable = reports["dated"] & (reports["within"] != NEVER)
    # Votes and games without scores repeat too often to tell by their time, unless it is only
    # to settle fixtures.
    timeable &= (reports["home_score"] != MISSING) | (reports["outcome"] == UNPLAYED).any()
    days = day_keys(reports)
    members, bounds = _runs(reports, np.flatnonzero(timeable), days, kinds, owners)
    proposers, starts, ends = _by_time(reports, days, kinds, owners, members, bounds)
    one, other = pairs_within(reports["meeting"].view("i8") + reports["match_id"])
    places = len(members) + np.arange(len(other))
    columns = (proposers, one), (starts, places), (ends, places + 1), (members, other)
    proposers, starts, ends, members = map(np.concatenate, columns)
    return Offers(proposers, starts, ends, members, timeable)


def ranks_of(reports: Array, timeable: Array, one: Array, other: Array) -> tuple[Array, Array]:
    """The level and the gap of each of some pairs."""
    levels, gaps = np.empty((2, len(one)), "i8")
    if len(one):
        _ranks(reports, timeable, one, other, levels, gaps)
    return levels, gaps


def sure_pairs(reports: Array, kinds: Array) -> list[tuple[int, int]]:
    """Best first, with the lower index first in each."""
    offers = offers_among(reports, kinds, np.arange(len(reports)))
    offered, places = places_in(offers.starts, offers.ends)
    one, other = np.sort([offers.proposers[offered], offers.members[places]], axis=0)
    levels, gaps = ranks_of(reports, offers.timeable, one, other)
    order = np.lexsort([other, one, gaps, levels])
    order = order[((levels <= SURE) & (kinds[one] != kinds[other]))[order]]
    return list(zip(one[order].tolist(), other[order].tolist(), strict=True))


def pairs_within(groups: Array) -> tuple[Array, Array]:
    """The two indices of every pair that shares a group."""
    order = np.argsort(groups, kind="stable")
    in_order = groups[order]
    shared = np.flatnonzero(in_order[1:] == in_order[:-1])
    one, other = places_in(shared + 1, in_order.searchsorted(in_order[shared], "right"))
    return order[shared[one]], order[other]


def day_keys(reports: Array) -> Array:
    """Equal for the same teams on one date, and 1 apart on following dates."""
    keys: Array = reports["meeting"].view("i8") + reports["played_at"] // DAY
    return keys


def _runs(
    reports: Array, chosen: Array, days: Array, kinds: Array, owners: Array
) -> tuple[Array, Array]:
    """The chosen reports in runs, and the bounds of those.

    A run has what one source says of two teams on one date, either with times of day or without.
    """
    sorts = (kinds.astype("i8") << 32 | reports["source"]) << 1 | reports["timed"]
    members = chosen[np.lexsort([sorts[chosen], days[chosen]])]
    opens = np.ones(len(members) + 1, bool)
    inner = np.flatnonzero(np.diff(days[members]) == 0)
    one, other, times = members[inner], members[inner + 1], reports["played_at"]
    differs = (sorts[one] != sorts[other]) | (reports["meeting"][one] != reports["meeting"][other])
    opens[inner + 1] = differs | (times[other] < times[one]) | (owners[other] < owners[one])
    return members, np.flatnonzero(opens)


def _by_time(
    reports: Array, days: Array, kinds: Array, owners: Array, members: Array, bounds: Array
) -> tuple[Array, Array, Array]:
    """The `proposers`, `starts` and `ends` between runs that are at most a day apart."""
    heads, sizes = members[bounds[:-1]], np.diff(bounds)
    days, timed = days[heads], reports["timed"][heads]
    one, other = places_in(np.arange(1, len(heads) + 1), days.searchsorted(days + 1, "right"))
    differ = np.flatnonzero(kinds[heads[one]] != kinds[heads[other]])
    one, other = one[differ], other[differ]

    # On one date, the run with the lower indices proposes, as ties go by those. Across dates a
    # time of day does, as that sets the gap.
    is_same_day = days[one] == days[other]
    turned = np.where(is_same_day, owners[heads[other]] < owners[heads[one]], ~timed[one])
    one, other = np.where(turned, other, one), np.where(turned, one, other)

    # Among several times of day, each is offered the later ones, so that the gap only grows.
    are_ordered = timed[one] & timed[other] & (sizes[one] + sizes[other] > 2)
    back = np.flatnonzero(are_ordered & is_same_day)
    one, other = np.append(one, other[back]), np.append(other, one[back])
    pairs, places = places_in(bounds[one], bounds[one + 1])
    proposers, runs = members[places], other[pairs]
    starts, ends = bounds[runs], bounds[runs + 1]
    if len(some := np.flatnonzero(np.append(are_ordered, are_ordered[back])[pairs])):
        into_day = reports["played_at"][members] % DAY
        clock = np.arange(len(heads)).repeat(sizes) * DAY + into_day
        later = days[runs[some]] - days[one[pairs[some]]]
        time = (runs[some] - later) * DAY + into_day[places[some]]
        first = clock.searchsorted(time + (pairs[some] >= len(are_ordered)))
        last = clock.searchsorted(time + reports["within"][proposers[some]], "right")
        starts[some], ends[some] = np.maximum(starts[some], first), np.minimum(ends[some], last)
    some = np.flatnonzero(starts < ends)
    return proposers[some], starts[some], ends[some]


@inline
def _timing(one: Record, other: Record) -> tuple[int, int]:
    """With the gap."""
    if not (one.dated and other.dated):
        return APART, 0
    if one.timed == other.timed:
        gap = abs(one.played_at - other.played_at)
        return CLOSE if gap <= (one.within if one.timed else 0) else APART, gap
    into_day = (one.played_at - other.played_at) * (1 if one.timed else -1)
    if 0 <= into_day < DAY:
        return CLOSE, 0
    in_some_zone = -_EARLIEST_ZONE <= into_day < DAY + _LATEST_ZONE
    return OTHER_ZONE if in_some_zone else APART, max(-into_day, into_day - DAY)


@inline
def rank_of(one: Record, other: Record, are_timeable: bool) -> tuple[int, int]:
    """The level and the gap."""
    same_id, (timing, gap) = one.match_id == other.match_id, _timing(one, other)
    # A file lists each match once, so its fixture is not one of its results.
    settles = (one.outcome == UNPLAYED) != (other.outcome == UNPLAYED)
    settles &= same_id or not (one.from_file and other.from_file)
    fits = one.meeting == other.meeting and (one.source != other.source or settles)
    if not (fits and (same_id or (are_timeable and timing != APART))):
        return NO_PAIR + timing, gap
    agree = records_agree(one, other) and one.finish == other.finish
    return OTHER_ID * (not same_id) + DISAGREE * (not agree) + timing, gap


@kernel
def _ranks(
    reports: Array, timeable: Array, ones: Array, others: Array, levels: Array, gaps: Array
) -> None:
    for i in range(len(ones)):
        one, other = ones[i], others[i]
        levels[i], gaps[i] = rank_of(reports[one], reports[other], timeable[one] & timeable[other])
