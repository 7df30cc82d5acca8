"""Sources that report the same matches.

A coalition has each match that any of its members reports, once, in the version that those members
would settle on. If they split evenly, it goes without. Every such version is listed beforehand, so
a coalition only has to pick from them, and is replayed like any other.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MATCH
from stream.errors import RatingsError, option
from stream.ledger.history import History
from stream.resolve.sources import SourceReports
from stream.valuation.data.groups import UNLABELLED, Groups, largest
from stream.valuation.data.splits import Fold, Split

MAX_SOURCES_A_MATCH = 16
_MOST_REPORTS_WEIGHED = 2e8
_NO_VERSION = -1


class _Coverage(NamedTuple):
    """The matches that have some number of players. Those that behave alike share a pattern."""

    players: Array
    """[pattern, seat]"""
    choices: Array
    """[pattern, seats taken, as bits]: which of a match's versions they settle on."""
    holders: Array
    """The pattern and the version of each holder."""

    def held_by(self, coalitions: Array) -> Array:
        taken = coalitions[:, self.players] @ (1 << np.arange(self.players.shape[1]))
        pattern, version = self.holders
        return np.asarray(self.choices[pattern, taken[:, pattern]] == version)


def undisputed(history: History) -> Array:
    """False for each match on which the sources split evenly."""
    settled, everything = np.ones(len(history.matches), bool), np.arange(len(history.matches))
    if history.reports:
        reports = history.reports(everything)
        settled = np.isin(everything, reports.settled_by(np.ones(len(reports.match), bool))[0])
    return settled


def by_version(split: Split, reports: SourceReports, top: int | None) -> tuple[Split, Groups]:
    """A split whose valued results are all the versions, given the valued matches' reports."""
    sources = reports.matches["source"]
    names, numbers = largest(np.bincount(sources), [UNLABELLED, *reports.labels[1:]], top)
    seats, seat_of = np.unique(reports.match * len(names) + numbers[sources], return_inverse=True)
    match_at, player_at = np.divmod(seats, len(names))
    counts, firsts = np.bincount(match_at), np.searchsorted(match_at, np.arange(split.valued))
    if counts.max() > MAX_SOURCES_A_MATCH or counts @ 2.0 ** (counts - 1) > _MOST_REPORTS_WEIGHED:
        raise RatingsError(
            f"Up to {counts.max():,} sources report one match, and they have too many subsets "
            f"to settle. Merge the smaller ones, as with {option('top', 8)}."
        )
    seat_of -= firsts[reports.match]

    coverages, parts, holders = [], [], 0
    for count in np.unique(counts).tolist():
        matches = np.flatnonzero(counts == count)
        own_seats = seat_of[counts[reports.match] == count]
        versions, choices = _versions(reports.take(matches), own_seats, len(matches), count)
        players = player_at[firsts[matches, None] + np.arange(count)]
        first, pattern_of = _distinct_rows(players, choices)
        version, match = np.nonzero([(choices == n).any(axis=1) for n in range(len(versions))])
        held, holder_of = np.unique(
            pattern_of[match] * len(versions) + version, return_inverse=True
        )
        coverages.append(
            _Coverage(players[first], choices[first], np.array(np.divmod(held, len(versions))))
        )
        parts.append((matches[match], versions[version, match], holders + holder_of))
        holders += len(held)

    def held_by(coalitions: Array) -> Array:
        return np.ascontiguousarray(np.hstack([part.held_by(coalitions) for part in coverages]))

    match_of, versions, owners = map(np.concatenate, zip(*parts, strict=True))
    owners = np.column_stack([owners, owners]).astype(np.uint32)
    groups = Groups(names, np.bincount(player_at), owners, held_by)
    return _with_versions(split, versions, match_of), groups


def _versions(
    reports: SourceReports, seats: Array, matches: int, count: int
) -> tuple[Array, Array]:
    """[version, match], and each match's choice among those for every subset of its seats."""
    versions = np.zeros((1, matches), MATCH)
    known, choices = np.zeros(matches, "i2"), np.full((matches, 1 << count), _NO_VERSION, "i2")
    for taken in range(1, 1 << count):
        covered, settled = reports.settled_by((taken >> seats & 1).astype(bool))
        settled["source"] = 0
        same = (versions[:, covered] == settled) & (
            np.arange(len(versions))[:, None] < known[covered]
        )
        choice = np.where(same.any(axis=0), same.argmax(axis=0), known[covered])
        if choice.max(initial=0) == len(versions):
            versions = np.concatenate([versions, versions[:1]])
        versions[choice, covered], choices[covered, taken] = settled, choice
        known[covered] = np.maximum(known[covered], choice + 1)
    return versions, choices


def _distinct_rows(players: Array, choices: Array) -> tuple[Array, Array]:
    """The first match of each pattern, and each match's pattern."""
    rows = np.hstack([players.astype("i4").view("i2"), choices])
    _, first, pattern_of = np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], True, True)
    return first, pattern_of


def _with_versions(split: Split, versions: Array, match_of: Array) -> Split:
    """The results that count follow the versions, and only judge."""
    counting, folds = split.history.matches, []
    for fold in split.folds:
        places = np.full(split.valued, -1)
        places[fold.training] = np.arange(len(fold.training))
        training = np.flatnonzero(places[match_of] >= 0)
        keys = [places[match_of[training]]]
        if split.scheme != "cross-validation":
            keys.append(versions["played_at"][training])
        folds.append(Fold(training[np.lexsort(keys)], fold.scored + len(versions), fold.shares))
    origins = np.append(match_of, np.arange(len(counting)))
    history, matches = split.history.take(origins), np.concatenate([versions, counting])
    turned = matches["home"] != counting["home"][origins]
    numbers = {
        name: partial(_turned, read, turned) for name, read in history.paired_numbers.items()
    }
    history = replace(history, matches=matches, paired_numbers=numbers)
    return replace(split, history=history, valued=len(versions), folds=folds)


def _turned(read: Callable[[Array], Array], turned: Array, indices: Array) -> Array:
    numbers = read(indices)
    return np.where(turned[indices, None], numbers[:, ::-1], numbers)
