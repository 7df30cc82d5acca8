"""Which old match each new group of reports is, so that no match is announced twice.

A match is announced for one of its reports, its founder, whose origin is marked `announced`.
"""

from collections import defaultdict

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import distinct, without
from stream.columns.entries import NO_ROW, RESULT
from stream.ledger.reports.rules import Rules
from stream.ledger.store import MatchStore
from stream.resolve.candidates import sure_pairs
from stream.resolve.joining import ALONE
from stream.resolve.versions import firsts


class Lineage:
    """For each row, `was` has what counted for its report, and `groups` where that report now is.

    `heads` has a REPORT of each group.
    """

    def __init__(
        self,
        store: MatchStore,
        rules: Rules,
        rows: Array,
        origins: Array,
        was: Array,
        groups: Array,
        heads: Array,
    ) -> None:
        self._store, self._rows, self._origins, self._was = store, rows, origins, was
        self._groups, self._heads = groups, heads
        old = distinct(was[was != NO_ROW])
        kin = np.flatnonzero((groups != ALONE) & (was != NO_ROW))
        kin = kin[np.argsort(~self._are_founders()[kin], kind="stable")]
        heirs = np.append(groups, ALONE)[firsts(kin, np.searchsorted(old, was), len(old))]
        self.before = np.append(old, NO_ROW)[
            firsts(np.flatnonzero(heirs != ALONE), heirs, len(heads))
        ]
        """For each group, the row that counted for it, or NO_ROW."""
        self._pass_on_swapped(without(old[heirs != ALONE], self.before))
        self._pass_on_withdrawn(rules)
        self.voided = without(old[heirs == ALONE], self.before)
        self.merged = without(old[heirs != ALONE], self.before)
        """The rows that counted for matches which are now part of others."""

    def has_founder(self) -> Array:
        return np.isin(np.arange(len(self._heads)), self._groups[self._are_founders()])

    def _are_founders(self) -> Array:
        return np.isin(self._origins, self._origins[self._store.entries["announced"][self._rows]])

    def _unknown(self) -> Array:
        return np.flatnonzero((self.before == NO_ROW) & ~self.has_founder())

    def _pass_on_swapped(self, merged: Array) -> None:
        """When two games of the same teams swap reports, both founders may end up in one."""
        if not len(merged):
            return
        waiting = defaultdict[int, list[int]](list)
        for group in self._unknown().tolist():
            waiting[int(self._heads["meeting"][group])].append(group)
        for row, meeting in zip(
            merged, self._store.reports(merged)["meeting"].tolist(), strict=True
        ):
            if waiting[meeting]:
                self.before[waiting[meeting].pop()] = row
                self._store.entries["announced"][self._rows[self._was == row]] = False

    def _pass_on_withdrawn(self, rules: Rules) -> None:
        """A match whose founder has been voided may come back through another source."""
        entries, rows = self._store.entries, self._rows
        if not len(
            loose := np.flatnonzero((self._groups == ALONE) & (entries["kind"][rows] == RESULT))
        ):
            return
        withdrawn, reports = rules.reports_in_order(rows[loose[self._are_founders()[loose]]])
        unknown, count = self._unknown(), len(withdrawn)
        both, taken = np.concatenate([reports, self._heads.take(unknown)]), set[int]()
        for one, other in sure_pairs(both, np.arange(len(both)) >= count):
            place, group = np.searchsorted(rows, withdrawn[one]), unknown[other - count]
            own = rows[self._origins == self._origins[place]]
            if group not in taken and entries["announced"][own].any():
                taken.add(group)
                entries["announced"][own] = False
                entries["announced"][rows[np.argmax(self._groups == group)]] = True
                if self._was[place] not in self.before:
                    self.before[group] = self._was[place]
