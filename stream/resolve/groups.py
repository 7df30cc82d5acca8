"""Which reports are one match."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MISSING
from stream.resolve.candidates import CLOSE, OTHER_ID, SURE, pairs_within, ranks_of
from stream.resolve.joining import ALONE, Joining, source_pairs
from stream.resolve.reports import UNTRUSTED

SHOW_OVERLAP = 3
"""This many agreeing matches show that two sources cover the same play."""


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
    """`elsewhere` has the overlaps among other reports. `owners` is as for `Joining`."""
    joining = Joining(reports, owners)
    first = joining.joined(np.arange(len(reports), dtype="i4"), SURE)
    agreeing = _agreeing(reports, joining, first)
    overlaps = overlaps_among(reports["source"], agreeing)

    # Sources that cover the same play may differ in the result or in the zone, but not in both.
    sources, is_trusted = reports["source"], reports["trust"] != UNTRUSTED
    one, other = joining.open_pairs(first)
    keys, places = np.unique(source_pairs(sources[one], sources[other]), return_index=True)
    counts = [overlaps[key] + (elsewhere[key] if elsewhere else 0) for key in keys.tolist()]
    covers = is_trusted[one[places]] & is_trusted[other[places]]
    if len(covering := keys[covers | (np.array(counts) >= SHOW_OVERLAP)]):
        first = joining.joined(first, SURE, covering)
    return Groups(first, agreeing, overlaps)


def _agreeing(reports: Array, joining: Joining, first: Array) -> Array:
    owners, agreeing = joining.owners, np.full(len(reports), ALONE, "i4")
    scored = np.flatnonzero(reports["home_score"][owners] != MISSING)
    one, other = (scored[ends] for ends in pairs_within(first[owners[scored]]))
    levels, _ = ranks_of(reports, joining.timeable, one, other)
    shown = (levels == CLOSE) | (levels == OTHER_ID + CLOSE)
    members = owners[np.append(one[shown], other[shown])]
    agreeing[members] = first[members]
    return agreeing


def overlaps_among(sources: Array, agreeing: Array) -> Counter[int]:
    members = np.flatnonzero(agreeing != ALONE)
    one, other = (sources[members[end]] for end in pairs_within(agreeing[members]))
    keys, counts = np.unique(source_pairs(one, other), return_counts=True)
    return Counter(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
