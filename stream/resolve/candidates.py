"""The pairs of reports that could be one match, best first."""

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import MISSING, UNPLAYED
from stream.events.times import DAY, HOUR
from stream.resolve.reports import NEVER, records_agree

CLOSE, OTHER_ZONE, APART = range(3)
"""How two reports' times compare: within the hours allowed or on one date, or only in some zone."""
_EARLIEST_ZONE, _LATEST_ZONE = 14 * HOUR, 12 * HOUR

PAIR = np.dtype(
    [
        ("gap", "i8"),
        ("one", "i4"),
        ("other", "i4"),
        ("same_id", "?"),
        ("agree", "?"),
        ("timing", "i1"),
    ],
    align=True,
)


def candidates(
    reports: Array, owners: Array | None = None, *, within_sources: bool = False
) -> Array:
    """Ties go by index, so the reports must be in order of source and then in match order.

    A repaired report stands twice, as it was and as it is: `owners` gives the index that each
    stands for. With `within_sources`, a result may also pair with its own source's fixture.
    """
    has_time = reports["dated"] & (reports["within"] != NEVER)
    # Votes and games without scores repeat too often to tell by their time, unless it is only
    # to settle fixtures.
    has_time &= (reports["home_score"] != MISSING) | (reports["outcome"] == UNPLAYED).any()
    timeable = np.flatnonzero(has_time)
    by_time = timeable[np.lexsort([reports[key][timeable] for key in ("played_at", "meeting")])]
    timed = reports["timed"][timeable]
    reach = 0 if timed.all() or not timed.any() else DAY + _LATEST_ZONE
    by_id = np.lexsort([reports["meeting"], reports["match_id"]])
    pairs = np.concatenate(
        [
            _pairs(reports, by_id, True, 0, within_sources),
            _pairs(reports, by_time, False, reach, within_sources),
        ]
    )
    if owners is not None:
        ends = owners[pairs["one"]], owners[pairs["other"]]
        pairs["one"], pairs["other"] = np.minimum(*ends), np.maximum(*ends)
    keys = (pairs["other"], pairs["one"], pairs["gap"], pairs["timing"])
    return pairs.take(np.lexsort([*keys, ~pairs["agree"], ~pairs["same_id"]]))


@inline
def _timing(one: Record, other: Record) -> tuple[int, int]:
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


@kernel
def _pairs(reports: Array, order: Array, by_id: bool, reach: int, within_sources: bool) -> Array:
    pairs, count = np.empty(0, PAIR), 0
    for is_counted in (False, True):
        pairs, count = np.empty(count, PAIR), 0
        for i in range(len(order)):
            one = reports[order[i]]
            for j in range(i + 1, len(order)):
                other = reports[order[j]]
                same_id = one.match_id == other.match_id
                is_near = other.played_at - one.played_at <= max(reach, one.within)
                if one.meeting != other.meeting or not (same_id if by_id else is_near):
                    break
                unplayed = int(one.outcome == UNPLAYED) + int(other.outcome == UNPLAYED)
                # A file lists each match once, so its fixture is not one of its results.
                settles = unplayed == 1 and (same_id or not (one.from_file and other.from_file))
                if one.source == other.source and not (within_sources and settles):
                    continue
                timing, gap = _timing(one, other)
                if not by_id and (same_id or timing == APART):
                    continue
                if is_counted:
                    pair = pairs[count]
                    pair.one, pair.other = min(order[i], order[j]), max(order[i], order[j])
                    pair.gap, pair.timing, pair.same_id = gap, timing, same_id
                    pair.agree = records_agree(one, other) and one.finish == other.finish
                count += 1
    return pairs
