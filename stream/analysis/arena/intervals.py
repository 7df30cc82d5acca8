"""How far the fitted strengths may be from the truth.

Both ways redraw the centre of the prior as well as the results, so that a strength which the
results do not pin down gets a wide interval.
"""

from concurrent.futures import ThreadPoolExecutor
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.fit import Fit
from stream.analysis.arena.solver import moment_matrix, solve
from stream.cores import usable_cores
from stream.errors import RatingsError
from stream.models.bradley_terry import BRADLEY_TERRY

MAX_SAMPLED_NUMBERS = 100_000_000
_NUMBERS_AT_ONCE = 1_000_000
_SAMPLE_TOLERANCE = 3e-3


class Spread(NamedTuple):
    """For each number of the fit: its standard deviation, and how far its interval reaches."""

    deviation: Array
    below: Array
    above: Array


def spreads_of(fitted: Fit) -> tuple[Spread, Spread]:
    """Measured from the mean, and from the anchor if there is one.

    A bootstrap sample costs a pass over the rows. Without controls those are a few for each pair;
    with controls every result is a row, and the sandwich formula takes the bootstrap's place.
    """
    return (_sandwich if fitted.settings.controls else _bootstrap)(fitted, fitted.anchor)


def _bootstrap(fitted: Fit, anchor: int | None) -> tuple[Spread, Spread]:
    s, votes = fitted.settings, fitted.votes
    if s.samples * votes.size > MAX_SAMPLED_NUMBERS:
        raise RatingsError(
            f"Intervals for {votes.size:,} teams can have {MAX_SAMPLED_NUMBERS // votes.size:,} "
            f"samples, not {s.samples:,}. Lower {BRADLEY_TERRY}.samples, or set it to 0."
        )
    total, errors = votes.counts.sum(), np.empty((s.samples, votes.size))

    def resample(sample: int) -> None:
        random = np.random.default_rng([s.seed, sample])
        centre = random.normal(0.0, fitted.l2**-0.5, votes.size)
        games = random.multinomial(total, votes.counts / total) * votes.weights
        centre -= centre.mean()
        found = solve(votes.rows, games, fitted.l2, centre, fitted.x, _SAMPLE_TOLERANCE)
        errors[sample] = found - fitted.x

    def spread(origin: Array | float) -> Spread:
        """Some teams at a time, as each of these steps makes a copy."""
        tails, parts = [0.5 - s.confidence / 2, 0.5 + s.confidence / 2], []
        for some in np.array_split(errors, 1 + errors.size // _NUMBERS_AT_ONCE, axis=1):
            low, high = np.quantile(gaps := some - origin, tails, axis=0)
            parts.append([gaps.std(axis=0), np.maximum(-low, 0.0), np.maximum(high, 0.0)])
        return Spread(*np.hstack(parts))

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(resample, range(s.samples)))
    centred = spread(0.0)
    return centred, centred if anchor is None else spread(errors[:, [anchor]])


def _sandwich(fitted: Fit, anchor: int | None) -> tuple[Spread, Spread]:
    votes, size, teams = fitted.votes, fitted.votes.size, len(fitted.votes.teams)
    inverse = np.linalg.inv(fitted.information())
    inverse[:teams] -= inverse[:teams].mean(axis=0)
    squares = votes.counts * (votes.weights * (votes.rows.scores - fitted.expected)) ** 2
    noise = moment_matrix(votes.rows, squares, size) + fitted.l2 * np.eye(size)
    reach = NormalDist().inv_cdf(0.5 + fitted.settings.confidence / 2)

    def spread(slopes: Array) -> Spread:
        deviation = np.sqrt(np.maximum(((slopes @ noise) * slopes).sum(axis=1), 0.0))
        return Spread(deviation, reach * deviation, reach * deviation)

    centred = spread(inverse)
    if anchor is None:
        return centred, centred
    inverse[:teams] -= inverse[anchor].copy()
    return centred, spread(inverse)
