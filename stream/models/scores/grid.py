"""The chance of each scoreline: one distribution, which adds up to a forecast's own outcomes."""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import AWAY, DRAW, HOME
from stream.models.scores.counts import WIDEST, Spans, fill_counts
from stream.models.scores.race import point_chance
from stream.models.scores.shape import (
    UNSEEN,
    is_race,
)

CHANCES = np.dtype(
    [(name, "f8") for name in ("p_home", "p_draw", "p_away", "home_goals", "away_goals", "rho")],
    align=True,
)
"""All that is forecast of one match. The mean scores are a model's, and 0 if none knows them."""

MAX_MEAN_SCORE = 1_000.0
"""Above it, a forecast has no scorelines."""


@inline
def has_scores(chances: Record, shape: Record) -> bool:
    larger = max(chances.home_goals, chances.away_goals)
    variance = 0.5 * larger * (shape.total_spread + shape.margin_spread)
    fits = 6.0 * math.sqrt(variance) < WIDEST and shape.winning_score < WIDEST
    return bool(0.0 < larger <= MAX_MEAN_SCORE and fits)


@inline
def outcome_of(home_score: int, away_score: int) -> int:
    return HOME if home_score > away_score else (DRAW if home_score == away_score else AWAY)


@kernel
def fill_grid(chances: Array, shapes: Array, cells: Array) -> Spans:
    """Write the first match's grid, a row for each home score, into WIDEST² cells or fewer.

    The counts are 0 for a match without scorelines.
    """
    forecast, shape, sums = chances[0], shapes[0], np.zeros(3)
    if not has_scores(forecast, shape):
        return 0, 0, 0, 0
    if is_race(shape):
        home_low, rows, away_low, columns = _fill_race(forecast, shape, cells, sums)
    else:
        home_low, rows, away_low, columns = fill_counts(forecast, shape, cells, sums)

    wanted, total = (forecast.p_home, forecast.p_draw, forecast.p_away), 0.0
    for outcome in range(3):
        if sums[outcome] > 0.0:
            total += wanted[outcome]
            sums[outcome] = wanted[outcome] / sums[outcome]
    by_home, by_draw, by_away = sums[HOME] / total, sums[DRAW] / total, sums[AWAY] / total
    for row in range(rows):
        level = home_low + row - away_low
        for column in range(columns):
            scale = by_home if column < level else (by_draw if column == level else by_away)
            cells[np.uint64(row * columns + column)] *= scale
    return home_low, rows, away_low, columns


@inline
def _fill_race(forecast: Record, shape: Record, cells: Array, sums: Array) -> Spans:
    target, drawn = int(shape.winning_score), int(shape.drawn_score)
    size = min(max(target, drawn) + 1, WIDEST)
    for at in range(size * size):
        cells[at] = 0.0
    point = point_chance(forecast.p_home / (forecast.p_home + forecast.p_away), target)
    home = away = 1.0
    # Where matches end level at 1–1, no loser has 1.
    for loser in range(drawn if 0 < drawn < target else target):
        cells[target * size + loser], cells[loser * size + target] = home, away
        sums[HOME], sums[AWAY] = sums[HOME] + home, sums[AWAY] + away
        ways = (target + loser) / (loser + 1)
        home, away = home * ways * (1.0 - point), away * ways * point
    if drawn != UNSEEN and drawn < size:
        cells[drawn * size + drawn] = sums[DRAW] = 1.0
    return 0, size, 0, size


def grid_of(chances: Array, shapes: Array) -> tuple[int, int, Array] | None:
    """For the first match: each side's lowest score, and the grid that starts there."""
    cells = np.empty(WIDEST * WIDEST)
    home_low, rows, away_low, columns = fill_grid(chances, shapes, cells)
    grid = cells[: rows * columns].reshape(rows, columns).copy()
    return (home_low, away_low, grid) if rows else None
