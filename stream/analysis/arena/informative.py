"""The comparisons that would narrow a leaderboard most.

Each is the one that is expected to take most off the sum of the ratings' variances, given those
chosen before it: a greedy A-optimal design, from the curvature of the fit.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.arena.fit import MAX_TEAMS_IN_A_MATRIX, Fit, expected_scores
from stream.analysis.arena.votes import points_per_logit
from stream.errors import RatingsError
from stream.events.inputs import clean_name

MAX_COMPARISONS = 10_000
_MOST_PAIRS_WEIGHED = 1e9
_FAITH_IN_GAPS = 0.5
"""Pairs that are chosen wholly for how close they look stretch the scale of the ratings, which
costs more than it gains. So an uneven pair is marked down by only this power of its due."""
_LEAST_PRIOR = 0.1
"""With no penalty a newcomer's variance has no bound, and would drown every other."""


class Comparison(Struct, frozen=True, gc=False):
    """`chance` is that `home` wins, with a draw as half. `uncertainty` is the root mean square of
    the ratings' standard deviations that is expected once this and those before it are in."""

    home: str
    away: str
    chance: float
    uncertainty: float


def informative_pairs(fitted: Fit, count: int, teams: Sequence[str] | None) -> list[Comparison]:
    """Among `teams`, which may hold newcomers; by default, among all."""
    names, strengths, covariance = _beliefs(fitted, teams)
    most = min(MAX_COMPARISONS, int(_MOST_PAIRS_WEIGHED / len(names) ** 2))
    if not 1 <= count <= most:
        raise RatingsError(
            f"Among {len(names):,} teams, 1 to {most:,} comparisons can be proposed at once, "
            f"not {count:,}."
        )
    # A doubtful gap is nearer to even than it looks (MacKay, 1992).
    doubt = np.sqrt(1.0 + math.pi / 8 * _of_gaps(covariance))
    chances = expected_scores((strengths[:, None] - strengths) / doubt)
    noise = 1.0 / np.maximum(chances * (1.0 - chances), 1e-9)
    feared = 4.0 * (noise / 4.0) ** _FAITH_IN_GAPS
    np.fill_diagonal(feared, np.inf)

    squared, points = covariance @ covariance, points_per_logit(fitted.settings)
    comparisons, lead = [], np.zeros(len(names), int)
    for _ in range(count):
        gains = _of_gaps(squared) / (feared + _of_gaps(covariance))
        pair = divmod(int(gains.argmax()), len(names))
        # Whichever has been shown first less often is first now.
        a, b = sorted(pair, key=lambda team: lead[team])
        lead[[a, b]] += 1, -1

        moved = covariance[a] - covariance[b]
        moved /= math.sqrt(noise[a, b] + moved[a] - moved[b])
        change = np.outer(covariance @ moved - 0.5 * (moved @ moved) * moved, moved)
        squared -= change + change.T
        covariance -= np.outer(moved, moved)
        left = points * math.sqrt(covariance.trace() / len(names))
        comparisons.append(Comparison(names[a], names[b], float(chances[a, b]), left))
    return comparisons


def _beliefs(fitted: Fit, teams: Sequence[str] | None) -> tuple[list[str], Array, Array]:
    """The teams' names and strengths, and the covariance of those about their own mean."""
    history, prior = fitted.history, max(fitted.l2, _LEAST_PRIOR)
    places = {history.teams[team]: at for at, team in enumerate(fitted.votes.teams.tolist())}
    named = history.teams if teams is None else list(map(clean_name, teams))
    names = sorted({history.aliases.get(name, name) for name in named if name})
    if len(names) < 2:
        raise RatingsError("It takes at least two teams.")
    if len(names) > MAX_TEAMS_IN_A_MATRIX:
        raise RatingsError(
            f"Comparisons can be proposed among {MAX_TEAMS_IN_A_MATRIX:,} teams, "
            f"and there are {len(names):,}."
        )

    known = [at for at, name in enumerate(names) if name in places]
    fitted_at = [places[names[at]] for at in known]
    inverse = np.linalg.inv(fitted.information() + (prior - fitted.l2) * np.eye(len(fitted.x)))
    strengths, covariance = np.zeros(len(names)), np.eye(len(names)) / prior
    strengths[known] = fitted.x[fitted_at]
    # The results say nothing of the mean of the known teams, which is what a newcomer starts at.
    level = 1.0 / (prior * len(places))
    covariance[np.ix_(known, known)] = inverse[np.ix_(fitted_at, fitted_at)] - level
    covariance -= covariance.mean(axis=0)
    return names, strengths, covariance - covariance.mean(axis=1, keepdims=True)


def _of_gaps(matrix: Array) -> Array:
    """dᵀ·matrix·d, for the d that takes each team from each other."""
    diagonal = matrix.diagonal()
    return np.asarray(diagonal[:, None] + diagonal - 2.0 * matrix)
