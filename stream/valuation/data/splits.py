"""Which results a coalition's model learns from, and which judge it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError, option
from stream.events.times import format_time
from stream.events.valuations import Scheme
from stream.ledger.history import History
from stream.valuation.data.appending import appended

TRAINING_SHARE = 0.8
_SMALLEST_TRAINING_SHARE = 0.6


class Fold(NamedTuple):
    """Indices of results. Those for training are in the order of learning."""

    training: Array
    scored: Array
    shares: Array
    """Of each scored result, in the mean loss. Over all folds they add up to 1."""


@dataclass(frozen=True)
class Split:
    scheme: Scheme
    history: History
    valued: int
    """The history's first so many results belong to players. Any others only judge."""
    folds: list[Fold]
    notes: tuple[str, ...] = ()

    @property
    def scored(self) -> int:
        return sum(len(fold.scored) for fold in self.folds)

    def scoring_only(self, judges: Array) -> "Split":
        """`judges` says of each result whether it may be scored."""
        folds = [
            Fold(training, scored[judges[scored]], shares[judges[scored]])
            for training, scored, shares in self.folds
            if judges[scored].any()
        ]
        total = sum(fold.shares.sum() for fold in folds)
        return replace(self, folds=[fold._replace(shares=fold.shares / total) for fold in folds])


def by_time(history: History, start: int | None) -> Split:
    """Scored from `start`; by default, on the last fifth."""
    count = len(history.matches)
    cut = _last_fifth(history) if start is None else history.index_at(start)
    if not 0 < cut < count:
        first, last = map(format_time, history.matches["played_at"][[0, -1]])
        problem = "in the window to score on" if cut else f"before {option('start')} to train on"
        raise RatingsError(f"There are no results {problem}. They run from {first} to {last}.")
    return _cut_at("later-results", history, cut)


def on_trusted(history: History, trusted: History) -> Split:
    if not len(trusted.matches):
        raise RatingsError(f"{option('score_on')} has no results that this model can score.")
    if not {history.aliases.get(team, team) for team in trusted.teams} & set(history.teams):
        raise RatingsError(f"No team in {option('score_on')} is in the results being valued.")
    return _cut_at("trusted-set", appended(history, trusted), len(history.matches))


def _cut_at(scheme: Scheme, history: History, cut: int) -> Split:
    scored = np.arange(cut, len(history.matches))
    shares = np.full(len(scored), 1.0 / len(scored))
    return Split(scheme, history, cut, [Fold(np.arange(cut), scored, shares)])


def _last_fifth(history: History) -> int:
    """Cuts between two dates, so that a date can repeat it, unless too many share one."""
    count = len(history.matches)
    cut = int(count * TRAINING_SHARE)
    by_date = history.index_at(history.matches["played_at"][cut])
    return by_date if by_date >= count * _SMALLEST_TRAINING_SHARE else cut
