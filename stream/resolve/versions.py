"""The version of a match that counts, given its reports."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MISSING, SHOT_COUNTS
from stream.resolve.candidates import pairs_within
from stream.resolve.reports import reports_agree, turn

AGREED, TRUST, MAJORITY, ARRIVAL, REPAIR = range(5)
DECIDERS = ("agreement", "trust", "majority", "arrival", "repair")
_NONE = -1
_BLANKS = {"shootout": MISSING, "knockout": False, "competition": 0, "season": 0}
_BLANKS |= dict.fromkeys(SHOT_COUNTS, MISSING)


class Versions(NamedTuple):
    matches: Array
    """One for each group, the way round that its lead has it."""
    leads: Array
    """The report that gives each its time, order, venue and id."""
    decided_by: Array
    agrees: Array
    """For each report, whether it gives the result that counts."""
    preferred: Array
    """The reports that agree, in the order in which they are asked for what a lead lacks."""


def choose_versions(reports: Array, matches: Array, groups: Array) -> Versions:
    """`groups` numbers each report's match, leaving none out. Reports are in order of source."""
    count = int(groups.max(initial=_NONE)) + 1
    one, other = pairs_within(groups)
    agree = reports_agree(reports.take(one), reports.take(other))
    support = np.bincount(np.append(one[agree], other[agree]), minlength=len(groups))

    # 1. The result: the most trusted source's, the commonest, or the first; then its fullest form.
    by_say = np.lexsort([reports["arrival"], -support, reports["trust"]])
    best = firsts(by_say, groups, count)
    near_best = reports_agree(reports, reports.take(best[groups]))
    fullest = firsts(
        by_say[(near_best & (reports["home_score"] != MISSING))[by_say]], groups, count
    )
    winners = np.where(fullest == _NONE, best, fullest)
    agrees = near_best & reports_agree(reports, reports.take(winners[groups]))

    decided_by, losers = np.zeros(count, "i1"), np.flatnonzero(~agrees)
    beaten_by = np.where(near_best[losers], winners[groups[losers]], best[groups[losers]])
    on_votes = np.where(support[losers] < support[beaten_by], MAJORITY, ARRIVAL)
    on_trust = reports["trust"][losers] > reports["trust"][beaten_by]
    np.maximum.at(decided_by, groups[losers], np.where(on_trust, TRUST, on_votes).astype("i1"))

    # 2. The rest, from the reports that give that result.
    preferred = np.lexsort([~reports["timed"], reports["trust"]])
    preferred = preferred[agrees[preferred]]
    leads = firsts(preferred, groups, count)
    alike = matches.take(np.arange(len(matches)))
    turn(alike, reports["turned"] != reports["turned"][leads[groups]])
    versions = matches.take(leads)
    for score in ("home_score", "away_score"):
        versions[score] = alike[score][winners]
    for field, blank in _BLANKS.items():
        if (has := alike[field] != blank).any():
            donors = firsts(preferred[has[preferred]], groups, count)
            versions[field] = np.where(donors == _NONE, blank, alike[field][donors])
    return Versions(versions, leads, decided_by, agrees, preferred)


def firsts(order: Array, groups: Array, count: int) -> Array:
    """For each group, the first of the indices in `order` that belongs to it, or −1."""
    places = np.full(count, len(order))
    np.minimum.at(places, groups[order], np.arange(len(order)))
    found: Array = np.append(order, _NONE)[places]
    return found
