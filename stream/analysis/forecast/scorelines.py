"""The chance of each scoreline, given each side's mean score.

Scores are Poisson counts with the low-score term of Dixon and Coles (1997). Wins, draws and
losses are then each scaled to a forecast's own probabilities, which may come from another model,
so that no market contradicts them. Where both come from one model, nothing is scaled.
"""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import AWAY, DRAW, HOME
from stream.models.scorelines import dixon_coles

CHANCES = np.dtype(
    [(name, "f8") for name in ("p_home", "p_draw", "p_away", "home_goals", "away_goals", "rho")],
    align=True,
)
"""All that is forecast of one match. The mean scores are 0 where no model knows them."""

MAX_MEAN_SCORE = 1_000.0
"""Above it, a forecast has no scorelines."""
WIDEST = 512
"""How many scores of one side can have a chance worth counting, up to that mean."""
_NEGLIGIBLE = 1e-10


@inline
def has_scores(chances: Record) -> bool:
    return bool(0.0 < max(chances.home_goals, chances.away_goals) <= MAX_MEAN_SCORE)


@inline
def spread(mean: float, masses: Array) -> tuple[int, int]:
    """Write the Poisson masses worth counting. Returns the lowest score, and how many follow."""
    low = max(0, int(mean - 7.0 * math.sqrt(mean)))
    mass = math.exp(low * math.log(mean) - mean - math.lgamma(low + 1.0) if low else -mean)
    count = 0
    while count < WIDEST and (count < 2 or low + count <= mean or mass > _NEGLIGIBLE):
        masses[count] = mass
        count += 1
        mass *= mean / (low + count)
    return low, count


@inline
def outcome_of(home_score: int, away_score: int) -> int:
    return HOME if home_score > away_score else (DRAW if home_score == away_score else AWAY)


@inline
def low_score_term(chances: Record) -> float:
    """Added to 0–0 and 1–1, and taken from 1–0 and 0–1."""
    return dixon_coles(chances.home_goals, chances.away_goals, chances.rho)[1]


@inline
def fill_grid(chances: Record, masses: Array, grid: Array) -> tuple[int, int, int, int]:
    """Write a flat grid, a row for each home score. Returns each side's lowest score and count."""
    home_low, rows = spread(chances.home_goals, masses[0])
    away_low, columns = spread(chances.away_goals, masses[1])
    home, away = masses[0], masses[1]
    term = low_score_term(chances) if chances.rho and home_low == away_low == 0 else 0.0
    home_wins, draws = _above_and_level(home, rows, away, columns, home_low - away_low)
    away_wins, _ = _above_and_level(away, columns, home, rows, away_low - home_low)
    home_wins, draws, away_wins = home_wins - term, draws + 2.0 * term, away_wins - term

    by_home = chances.p_home / home_wins if home_wins else 0.0
    by_draw = chances.p_draw / draws if draws else 0.0
    by_away = chances.p_away / away_wins if away_wins else 0.0
    total = by_home * home_wins + by_draw * draws + by_away * away_wins
    by_home, by_draw, by_away = by_home / total, by_draw / total, by_away / total
    for row in range(rows):
        level = home_low + row - away_low
        for column in range(columns):
            scale = by_home if column < level else (by_draw if column == level else by_away)
            grid[np.uint64(row * columns + column)] = scale * home[row] * away[column]
    grid[0] += by_draw * term
    grid[1] -= by_away * term
    grid[columns] -= by_home * term
    grid[columns + 1] += by_draw * term
    return home_low, rows, away_low, columns


@inline
def _above_and_level(
    ours: Array, count: int, theirs: Array, their_count: int, lead: int
) -> tuple[float, float]:
    """The chances of outscoring the other side and of equalling it. Our scores start `lead` up."""
    above = level = below = 0.0
    other = 0
    for score in range(count):
        while other < min(score + lead, their_count):
            below += theirs[other]
            other += 1
        above += ours[score] * below
        if other == score + lead and other < their_count:
            level += ours[score] * theirs[other]
    return above, level


def grid_of(chances: Array) -> tuple[int, int, Array] | None:
    """For an array of one record: each side's lowest score, and the grid that starts there."""
    cells = np.empty(WIDEST * WIDEST)
    home_low, rows, away_low, columns = _grid(chances, cells)
    grid = cells[: rows * columns].reshape(rows, columns).copy()
    return (home_low, away_low, grid) if rows else None


@kernel
def _grid(chances: Array, cells: Array) -> tuple[int, int, int, int]:
    if not has_scores(chances[0]):
        return 0, 0, 0, 0
    return fill_grid(chances[0], np.empty((2, WIDEST)), cells)


MARKETS = np.dtype(
    [
        (name, "f8")
        for name in (
            "home_goals",
            "away_goals",
            "likeliest_home",
            "likeliest_away",
            "p_likeliest",
            "p_over",
            "p_both_score",
        )
    ]
)


def markets_of(chances: Array, line: float) -> Array:
    """The main markets of many matches, with the total's `line`; NaN without scorelines."""
    markets = np.full(len(chances), np.nan, MARKETS)
    _markets(chances, line, markets)
    return markets


@kernel
def _markets(chances: Array, line: float, markets: Array) -> None:
    masses, grid = np.empty((2, WIDEST)), np.empty(WIDEST * WIDEST)
    for i in range(len(chances)):
        if not has_scores(chances[i]):
            continue
        home_low, rows, away_low, columns = fill_grid(chances[i], masses, grid)
        best, most, over, both, home_goals, away_goals = 0, 0.0, 0.0, 0.0, 0.0, 0.0
        for row in range(rows):
            home, in_row = home_low + row, 0.0
            for column in range(columns):
                mass, away = grid[np.uint64(row * columns + column)], away_low + column
                in_row, away_goals = in_row + mass, away_goals + mass * away
                over += mass if away > line - home else 0.0
                if mass > most:
                    best, most = row * columns + column, mass
            home_goals += in_row * home
            if home:
                both += in_row if away_low else in_row - grid[row * columns]
        market = markets[i]
        market.home_goals, market.away_goals = home_goals, away_goals
        market.likeliest_home = home_low + best // columns
        market.likeliest_away = away_low + best % columns
        market.p_likeliest = most
        market.p_over, market.p_both_score = min(over, 1.0), min(both, 1.0)
