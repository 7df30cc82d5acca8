"""A history's results as the rows of a logistic regression, in a form that ignores their order."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.errors import RatingsError
from stream.ledger.history import History
from stream.models.bradley_terry import BradleyTerrySettings

_LARGEST_LOOKUP = 1 << 22


class Rows(NamedTuple):
    """Each row is a kind of result, as seen by the first team of its pair."""

    pairs: Array
    """The two teams of each pair that met."""
    pair_of: Array
    edges: Array
    """Home advantage, in log-odds."""
    scores: Array
    """1, ½ or 0."""
    styles: Array
    """A column for each control."""


@dataclass(frozen=True)
class Votes:
    teams: Array
    """The history's number for each team that has a result, in order of name."""
    rows: Rows
    weights: Array
    counts: Array
    """How many results each row stands for."""
    row_of: Array
    """The row of each result."""
    flipped: Array
    """Whether each result's row is seen by its away team."""

    @property
    def games(self) -> Array:
        return np.asarray(self.counts * self.weights)

    @property
    def size(self) -> int:
        """Of a fit: a log-strength for each team, then a coefficient for each control."""
        return len(self.teams) + int(self.rows.styles.shape[1])


def points_per_logit(settings: BradleyTerrySettings) -> float:
    return settings.scale / math.log(10.0)


def between_two_teams(history: History) -> History:
    """Without the matches between sides of players, which this model does not rate."""
    if not len(history.lineups.participants):
        return history
    return history.take(np.flatnonzero(history.matches["lineup"] == 0))


def have_no_order(history: History) -> bool:
    """Whether the results are undated votes, so that nothing may depend on where a row lies."""
    times = history.matches["played_at"]
    if not history.settings.fitted or not len(times) or times[0] != times[-1]:
        return False
    return not history.matches["lineup"].any()


def votes_of(history: History, settings: BradleyTerrySettings) -> Votes:
    """The history must have results, and all between two teams."""
    teams = np.array(sorted(np.flatnonzero(history.played).tolist(), key=history.teams.__getitem__))
    numbers = np.zeros(len(history.teams), "i8")
    numbers[teams] = np.arange(len(teams))
    edge = settings.home_advantage / points_per_logit(settings)
    keys, weights, flipped = _described(history.matches, numbers, len(teams), edge != 0)
    kinds, row_of = _numbered(keys, 9 * len(teams) ** 2)
    pair_keys, pair_of = np.unique(kinds // 9, return_inverse=True)

    kind_of: Array | slice
    if settings.controls:
        kind_of, row_of = row_of, np.arange(len(keys))
    elif (weights == weights[0]).all():
        kind_of, weights = slice(None), np.full(len(kinds), weights[0])
    else:
        order = np.lexsort((weights, keys))
        kind_of, weights, row_of = row_of[order], weights[order], np.argsort(order)
    styles = np.empty((len(weights), len(settings.controls)))
    for column, name in enumerate(settings.controls):
        if not _write_style(history.numbers(name), flipped, styles, column):
            raise RatingsError(f'No result has both sides\' "{name}", so it cannot be a control.')
    rows = Rows(
        np.column_stack(np.divmod(pair_keys, len(teams))).astype("u4"),
        pair_of.astype("u4")[kind_of],
        (edge * (kinds // 3 % 3 - 1))[kind_of],
        (1.0 - 0.5 * (kinds % 3))[kind_of],
        styles,
    )
    return Votes(teams, rows, weights, np.bincount(row_of), row_of, flipped)


def shuffled(votes: Votes, seed: int, *also: Array) -> Array:
    """The results in a random order that depends on what they say, not on where they lie.

    `also` has more that is said by each.
    """
    rows, at = votes.rows, votes.row_of
    columns = [*rows.styles.T, votes.weights, rows.scores, rows.edges, rows.pair_of]
    order = np.lexsort([*also, votes.flipped, *(column[at] for column in columns)])
    return np.random.default_rng(seed).permutation(order)


def _numbered(keys: Array, bound: int) -> tuple[Array, Array]:
    """The distinct keys in order, and each key's place among them."""
    if bound > min(_LARGEST_LOOKUP, 16 * len(keys)):
        return np.unique(keys, return_inverse=True)
    seen = np.bincount(keys) > 0
    return np.flatnonzero(seen), (np.cumsum(seen) - 1)[keys]


@kernel
def _described(
    matches: Array, numbers: Array, teams: int, venue_matters: bool
) -> tuple[Array, Array, Array]:
    """A key holds the teams, venue and outcome, as seen by the team with the lower number."""
    keys, weights = np.empty(len(matches), np.int64), np.empty(len(matches))
    flipped = np.empty(len(matches), np.bool_)
    for i in range(len(matches)):
        match = matches[i]
        home, away = numbers[match.home], numbers[match.away]
        side = 1 if home < away else -1
        venue = side if venue_matters and not match.neutral else 0
        pair = min(home, away) * teams + max(home, away)
        keys[i] = (pair * 3 + venue + 1) * 3 + 1 + side * (match.outcome - 1)
        weights[i], flipped[i] = match.weight, side < 0
    return keys, weights, flipped


@kernel
def _write_style(numbers: Array, flipped: Array, styles: Array, column: int) -> bool:
    """(a − b)/(a + b) over its standard deviation. False if no result has both numbers."""
    known, total, squares = False, 0.0, 0.0
    for i in range(len(numbers)):
        a, b = numbers[i, 0], numbers[i, 1]
        size = abs(a) + abs(b)
        share = (a - b) / size if 0.0 < size < np.inf else 0.0
        known |= size < np.inf
        total, squares = total + share, squares + share * share
        styles[i, column] = share * (1 - 2 * flipped[i])
    variance = squares / len(numbers) - (total / len(numbers)) ** 2
    if variance > 1e-12:
        factor = variance**-0.5
        for i in range(len(numbers)):
            styles[i, column] *= factor
    return known
