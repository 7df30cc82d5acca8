"""Random outcomes and scores. Each run has its own dice, so no thread affects another."""

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.analysis.forecast.scorelines import (
    WIDEST,
    fill_grid,
    has_scores,
    low_score_term,
    spread,
)
from stream.columns.matches import AWAY, DRAW, HOME

# SplitMix64, of Steele, Lea and Flood (2014).
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)

CELL = np.dtype([("threshold", "u4"), ("scores", "i2", 4)])
"""In Walker's alias method: the score below the threshold, then the one from it upwards."""
_MOST_CELLS = 4_000_000
_RAREST = 1e-11


@inline
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inline
def start_run(dice: Array, seed: int, run: int) -> None:
    dice[0] = _mixed(_mixed(np.uint64(seed) + _STRIDE) + np.uint64(run) * _STRIDE)


@inline
def roll(dice: Array) -> np.uint64:
    dice[0] += _STRIDE
    return _mixed(dice[0])


@inline
def uniform(dice: Array) -> float:
    return float(np.int64(roll(dice) >> np.uint64(11))) / 2.0**53


@inline
def draw_outcome(chances: Record, dice: Array) -> int:
    luck = uniform(dice)
    return HOME if luck < chances.p_home else (AWAY if luck >= 1.0 - chances.p_away else DRAW)


@inline
def narrowest_score(outcome: int) -> tuple[int, int]:
    """Stands for an outcome where there are no scores."""
    return int(outcome == HOME), int(outcome == AWAY)


@kernel
def draw_score(chances: Record, outcome: int, masses: Array, dice: Array) -> tuple[int, int]:
    """A score with this outcome, as `fill_grid` weighs them, at the cost of one row and column."""
    if not has_scores(chances):
        return narrowest_score(outcome)
    home_low, rows = spread(chances.home_goals, masses[0])
    away_low, columns = spread(chances.away_goals, masses[1])
    term = low_score_term(chances) if chances.rho and home_low == away_low == 0 else 0.0
    masses[2, 0] = 0.0
    for column in range(columns):
        masses[2, column + 1] = masses[2, column] + masses[1, column]

    total = 0.0
    for row in range(rows):
        first, end = _columns_with(outcome, home_low + row - away_low, columns)
        total += masses[0, row] * (masses[2, end] - masses[2, first])
        if row < 2:
            for column in range(first, min(end, 2)):
                total += term if row == column else -term
        masses[3, row] = total
    if not total > 0.0:
        return narrowest_score(outcome)

    luck, row = uniform(dice) * total, 0
    while row < rows - 1 and masses[3, row] <= luck:
        row += 1
    luck -= masses[3, row - 1] if row else 0.0
    first, end = _columns_with(outcome, home_low + row - away_low, columns)
    for column in range(first, end):
        luck -= masses[0, row] * masses[1, column]
        if row < 2 and column < 2:
            luck -= term if row == column else -term
        if luck < 0.0 or column == end - 1:
            return home_low + row, away_low + column
    return narrowest_score(outcome)


@inline
def _columns_with(outcome: int, level: int, columns: int) -> tuple[int, int]:
    """The span of a row that has an outcome, given the column at which the scores are level."""
    below, above = max(0, min(level, columns)), max(0, min(level + 1, columns))
    return (
        (0, below) if outcome == HOME else (below, above) if outcome == DRAW else (above, columns)
    )


@inline
def look_up_score(cells: Array, first: int, end: int, dice: Array) -> tuple[int, int]:
    """A score from one match's span of the alias tables, for one roll."""
    luck = roll(dice)
    place = ((luck >> np.uint64(32)) * np.uint64(end - first)) >> np.uint64(32)
    cell = cells[np.uint64(first) + place]
    side = np.uint64(2) * np.uint64(np.uint32(luck) >= cell.threshold)
    return cell.scores[side], cell.scores[side + np.uint64(1)]


def alias_tables(chances: Array) -> tuple[Array, Array]:
    """The cells of every match and where each match's start; none if they would be too many."""
    cells, bounds = np.empty(_MOST_CELLS, CELL), np.zeros(len(chances) + 1, "i8")
    fits = _fill_tables(chances, cells, bounds)
    return (cells[: bounds[-1]], bounds) if fits else (np.empty(0, CELL), bounds)


@kernel
def _fill_tables(chances: Array, cells: Array, bounds: Array) -> bool:
    masses, grid = np.empty((2, WIDEST)), np.empty(WIDEST * WIDEST)
    waiting = np.empty(len(grid), np.int64)
    for i in range(len(chances)):
        match = chances[i]
        if has_scores(match):
            home_low, rows, away_low, columns = fill_grid(match, masses, grid)
        else:
            home_low, rows, away_low, columns = 0, 2, 0, 2
            grid[0], grid[1], grid[2], grid[3] = match.p_draw, match.p_away, match.p_home, 0.0
        if bounds[i] + rows * columns > len(cells):
            return False
        own, count = cells[bounds[i] :], 0
        for at in range(rows * columns):
            if grid[at] > _RAREST:
                scores = own[count].scores
                scores[0] = scores[2] = home_low + at // columns
                scores[1] = scores[3] = away_low + at % columns
                grid[count] = grid[at]
                count += 1
        _share_out(own, grid, count, waiting)
        bounds[i + 1] = bounds[i] + count
    return True


@inline
def _share_out(cells: Array, masses: Array, count: int, waiting: Array) -> None:
    """Fill each light cell from a heavy one (Vose, 1991). The two kinds wait at opposite ends."""
    light, heavy = 0, count
    for at in range(count):
        masses[at] *= count
        cells[at].threshold = 0
        if masses[at] < 1.0:
            waiting[light] = at
            light += 1
        else:
            heavy -= 1
            waiting[heavy] = at
    while light and heavy < count:
        light -= 1
        taker, giver = waiting[light], waiting[heavy]
        cells[taker].threshold = int(max(masses[taker], 0.0) * 2.0**32)
        cells[taker].scores[2] = cells[giver].scores[0]
        cells[taker].scores[3] = cells[giver].scores[1]
        masses[giver] -= 1.0 - masses[taker]
        if masses[giver] < 1.0:
            waiting[light] = giver
            light += 1
            heavy += 1
