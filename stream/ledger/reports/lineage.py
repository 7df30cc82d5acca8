"""Which old match each new group of reports is, so that no match is announced twice."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.entries import NO_ROW
from stream.ledger.store import MatchStore
from stream.resolve.groups import ALONE
from stream.resolve.versions import firsts


class Lineage(NamedTuple):
    before: Array
    """For each group, the row that counted for it, or NO_ROW."""
    has_founder: Array
    """For each group, whether it has the report that a match was announced for."""
    voided: Array
    merged: Array
    """Rows that counted for matches which are now part of others."""


def lineage_of(
    store: MatchStore, rows: Array, origins: Array, was: Array, groups: Array, meetings: Array
) -> Lineage:
    """For each row, `was` has what counted for its report, and `groups` where that now is.

    `meetings` has each group's teams. A match lives on in the group of its founder.
    """
    count, announced = len(meetings), store.entries["announced"]
    is_founder = np.isin(origins, origins[announced[rows]])
    old = np.unique(was[was != NO_ROW])
    kin = np.flatnonzero((groups != ALONE) & (was != NO_ROW))
    kin = kin[np.argsort(~is_founder[kin], kind="stable")]
    heirs = np.append(groups, ALONE)[firsts(kin, np.searchsorted(old, was), len(old))]
    before = np.append(old, NO_ROW)[firsts(np.flatnonzero(heirs != ALONE), heirs, count)]
    has_founder = np.isin(np.arange(count), groups[is_founder])
    merged = np.setdiff1d(old[heirs != ALONE], before)

    # When two games of the same teams swap reports, both founders may end up in one.
    if len(merged) and len(free := np.flatnonzero((before == NO_ROW) & ~has_founder)):
        waiting = defaultdict[int, list[int]](list)
        for group, meeting in zip(free.tolist(), meetings[free].tolist(), strict=True):
            waiting[meeting].append(group)
        for row, meeting in zip(merged, store.reports(merged)["meeting"].tolist(), strict=True):
            if waiting[meeting]:
                before[waiting[meeting].pop()] = row
                announced[rows[was == row]] = False
        has_founder = np.isin(np.arange(count), groups[np.isin(origins, origins[announced[rows]])])
    return Lineage(before, has_founder, old[heirs == ALONE], np.setdiff1d(merged, before))
