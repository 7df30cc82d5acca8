"""Exact values, from the worth of every coalition."""

import math
import sys

import numpy as np

from stream.accel.compiled import Array
from stream.valuation.deadline import OutOfTime, Watch
from stream.valuation.estimates import Estimate, Target
from stream.valuation.games.core import check_core, nucleolus
from stream.valuation.games.definitions import ENDS, Game, numbered
from stream.valuation.methods import Semivalue
from stream.valuation.rough import Marginals, how_rough, rough_values

_BATCHES = 64
_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 10, 1 << 14
_MOST_CELLS = 1 << 24


def enumerated(
    game: Game, method: Semivalue | None, watch: Watch, *, grace: float = math.inf
) -> Estimate:
    """Without a `method`, the least core.

    Raises OutOfTime as soon as it shows that the user's time limit is too short, or if the default
    one passes while more than `grace` coalitions are left.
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


def leave_one_out(game: Game, target: Target, watch: Watch) -> Estimate:
    """Exact, unless the budget or the time runs out."""
    players = len(game.players)
    total = float(game.worths(np.ones((1, players), bool), watch)[0])
    allowed = min(players, (target.samples or sys.maxsize) - ENDS)
    parts, batch = [np.zeros(0)], max(_MOST_CELLS // players, 1)
    for start in range(0, allowed, batch):
        without = ~np.eye(min(batch, allowed - start), players, start, dtype=bool)
        parts.append(total - game.worths_in_time(without, watch))
        watch.report((start + len(without)) / allowed)
        if len(parts[-1]) < len(without):
            break
    gains = np.concatenate(parts)
    if len(gains) == players:
        return Estimate("enumeration", total, gains)
    seen, samples = Marginals(np.arange(len(gains)), gains, np.ones(len(gains))), ENDS + len(gains)
    values, stderr = rough_values(seen, players, total)
    stderr[: len(gains)] = 0.0
    notes = [how_rough(values, stderr, seen, samples, target)]
    return Estimate("sampling", total, values, stderr, samples, notes=notes)


def worth_table(game: Game, watch: Watch, grace: float = math.inf) -> Array:
    """By coalition number."""
    table = np.empty(1 << len(game.players))
    batch = min(max(len(table) // _BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH, game.batch(watch))
    for start in range(0, len(table), batch):
        if watch.will_overrun(start / len(table)) or (len(table) - start > grace and watch.stop()):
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
