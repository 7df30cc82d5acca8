"""Every source's report of each match in a history."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from stream.accel.compiled import Array
from stream.columns.participants import Lineups
from stream.events.inputs import Sources
from stream.resolve.reports import apply_policy, reports_of
from stream.resolve.versions import ARRIVAL, Versions, choose_versions


@dataclass(frozen=True)
class SourceReports:
    """Each report of a repaired match is given as it was repaired."""

    match: Array
    """For each report, its index among the history's matches."""
    matches: Array
    """MATCH records as their sources gave them, numbered as in the history."""
    arrivals: Array
    labels: list[str]
    lineups: Lineups
    policy: Sources

    def take(self, indices: Array) -> Self:
        """For the history that keeps only these matches, which are distinct."""
        places = np.full(max(self.match.max(initial=0), indices.max(initial=0)) + 1, -1)
        places[indices] = np.arange(len(indices))
        kept = np.flatnonzero(places[self.match] >= 0)
        matches, arrivals = self.matches.take(kept), self.arrivals[kept]
        return replace(self, match=places[self.match[kept]], matches=matches, arrivals=arrivals)

    def versions(self, chosen: Array) -> tuple[Array, Array, Versions]:
        """Of the reports that a mask picks: their indices, their matches, and what those come to.

        The indices are in the order that `Versions` refers to.
        """
        indices = self._by_source[chosen[self._by_source]]
        covered, groups = np.unique(self.match[indices], return_inverse=True)
        versions = choose_versions(self._reports.take(indices), self.matches.take(indices), groups)
        return indices, covered, versions

    def settled_by(self, chosen: Array) -> tuple[Array, Array]:
        """Their matches as indices and MATCH records, without those on which they split evenly."""
        _, covered, versions = self.versions(chosen)
        decided = versions.decided_by != ARRIVAL
        return covered[decided], versions.matches[decided]

    @cached_property
    def _by_source(self) -> Array:
        return np.argsort(name_ranks(self.matches["source"], self.labels), kind="stable")

    @cached_property
    def _reports(self) -> Array:
        reports = reports_of(self.matches, np.zeros(len(self.match), "i4"), self.lineups)
        reports["source"], reports["arrival"] = self.matches["source"], self.arrivals
        apply_policy(reports, np.arange(len(reports)), self.policy, self.labels, reports["source"])
        return reports


def name_ranks(numbers: Array, names: list[str]) -> Array:
    """Numbers that sort as the names that some numbers stand for do."""
    used, codes = np.unique(numbers, return_inverse=True)
    texts = [names[number] for number in used.tolist()]
    ranks: Array = np.argsort(sorted(range(len(texts)), key=texts.__getitem__))[codes]
    return ranks
