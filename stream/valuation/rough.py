"""Values from whatever marginals a small budget allowed, when rounds are too few for errors."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.errors import option
from stream.valuation.estimates import Target, relative_error, widening


class Marginals(NamedTuple):
    """Each is one player's gain to one coalition, with the weight that undoes how it was drawn."""

    players: Array
    gains: Array
    weights: Array


def rough_values(seen: Marginals, players: int, total: float) -> tuple[Array, Array]:
    """The values and their errors. A player that was never tried gets the mean of the others."""
    if not len(seen.gains):
        return np.full(players, total / players), np.full(players, abs(total))

    def by_player(amounts: Array) -> Array:
        return np.bincount(seen.players, amounts, players)

    counts, weights = by_player(np.ones(len(seen.gains))), by_player(seen.weights)
    weights[counts == 0] = 1.0
    values = by_player(seen.weights * seen.gains) / weights
    values[counts == 0] = values[counts > 0].mean()
    squares = by_player((seen.weights * (seen.gains - values[seen.players])) ** 2) / weights**2
    # A few marginals can agree by chance, so each player gets one more, of a typical size.
    typical = np.maximum(values**2, np.mean((seen.weights * seen.gains) ** 2) or total**2 / players)
    variance = squares + typical / np.maximum(counts, 1) ** 2
    return values, np.sqrt(variance) * widening(np.maximum(counts, 3))


def how_rough(values: Array, stderr: Array, seen: Marginals, samples: int, target: Target) -> str:
    limit = "samples" if target.samples and samples >= target.samples else "time_limit_s"
    untried = len(values) - len(np.unique(seen.players))
    return (
        f"There was room for only {samples:,} coalitions, so these values are rough. Their errors "
        f"are cautious ones, and come to {relative_error(values, stderr):.0%} of the values. "
        + (f"{untried:,} players were never tried, and share one guess. " if untried else "")
        + f"Raise {option(limit)} for better ones."
    )
