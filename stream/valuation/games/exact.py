"""Exact values, from the worth of every coalition."""

import math

import numpy as np

from stream.accel.compiled import Array
from stream.valuation.deadline import OutOfTime, Watch
from stream.valuation.estimates import Estimate
from stream.valuation.games.core import check_core, nucleolus
from stream.valuation.games.definitions import Game, numbered
from stream.valuation.methods import Semivalue

_BATCHES = 64
_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 10, 1 << 14


def enumerated(
    game: Game, method: Semivalue | None, watch: Watch, *, grace: float = math.inf
) -> Estimate:
    """Without a `method`, the least core.

    Raises OutOfTime if the time is up while more than `grace` coalitions are left.
    """
    players, table = len(game.players), worth_table(game, watch, grace)
    by_size = marginals_by_size(table, players)
    if method is None:
        values = nucleolus(table, watch)
    else:
        values = by_size @ method.size_weights(players - 1)
    values = tidy(values)
    core = check_core(table, values, game, watch)
    return Estimate("enumeration", float(table[-1]), values, by_size=by_size, core=core)


def leave_one_out(game: Game, watch: Watch) -> Estimate:
    players = len(game.players)
    worths = game.worths(~np.eye(players + 1, players, dtype=bool), watch)
    return Estimate("enumeration", float(worths[-1]), worths[-1] - worths[:-1])


def worth_table(game: Game, watch: Watch, grace: float = math.inf) -> Array:
    """By coalition number."""
    table = np.empty(1 << len(game.players))
    batch = min(max(len(table) // _BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH)
    for start in range(0, len(table), batch):
        if len(table) - start > grace and watch.stop():
            raise OutOfTime
        stop = min(start + batch, len(table))
        table[start:stop] = game.worths(numbered(start, stop, len(game.players)), watch)
        watch.report(stop / len(table))
    return table


def marginals_by_size(table: Array, players: int) -> Array:
    """[i, j] is player i's mean marginal contribution to the coalitions of j others."""
    sizes = np.bitwise_count(np.arange(len(table) // 2)).astype(np.intp)
    sums = np.empty((players, players))
    for i in range(players):
        halves = table.reshape(-1, 2, 1 << i)
        sums[i] = np.bincount(sizes, (halves[:, 1] - halves[:, 0]).ravel())
    return sums / [math.comb(players - 1, size) for size in range(players)]


def tidy(values: Array) -> Array:
    """Without the last bits' noise, which would turn 19 into 18.999999999999996."""
    return np.array([float(f"{value:.14g}") for value in values.tolist()])
