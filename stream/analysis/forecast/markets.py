"""What a grid of scorelines says about totals, handicaps and the likeliest scores."""

import math

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array, Record, inline, kernel
from stream.models.scores.counts import WIDEST
from stream.models.scores.grid import fill_grid, grid_of

LIKELIEST_SCORES = 10
_LINES_EACH_SIDE, _MOST_LINES = 3, 12

_MEANS = ("home_goals", "away_goals")
_LIKELIEST = ("likeliest_home", "likeliest_away", "p_likeliest")
MARKETS = np.dtype([(name, "f8") for name in (*_MEANS, *_LIKELIEST, "p_over", "p_both_score")])
LINE = np.dtype([(name, "f8") for name in ("line", "p_above", "p_level", "p_below")])
"""The chances that the total is above a line, or the home side ahead once it is added; and not."""
TOTALS, HANDICAPS = 0, 1


class Score(Struct, frozen=True, gc=False):
    home: int
    away: int
    p: float


class Total(Struct, frozen=True, gc=False):
    """The chances that both scores add up to more, or less, than a line."""

    line: float
    p_over: float
    p_under: float


class Handicap(Struct, frozen=True, gc=False):
    """Who wins once the line is added to the home score. Only a whole line can end level."""

    line: float
    p_home: float
    p_level: float
    p_away: float


class Scorelines(Struct, frozen=True, kw_only=True):
    """`grid[i][j]` is the chance of the score `home_from + i` to `away_from + j`."""

    model: str
    home_goals: float
    away_goals: float
    likeliest: list[Score]
    p_both_score: float
    totals: list[Total]
    handicaps: list[Handicap]
    home_from: int
    away_from: int
    grid: list[list[float]]

    @property
    def summary(self) -> str:
        return ", ".join(f"{score.home}–{score.away} {score.p:.1%}" for score in self.likeliest[:5])


def scorelines_of(model: str, chances: Array, shapes: Array) -> Scorelines | None:
    """Of the first match, if it has any."""
    if (found := grid_of(chances, shapes)) is None:
        return None
    home_from, away_from, grid = found
    markets, lines = np.zeros(1, MARKETS), _no_lines(1)
    _read_grid(grid, home_from, away_from, 0.0, markets, lines)
    totals, handicaps = (kind[~np.isnan(kind["line"])].tolist() for kind in lines[0])
    likeliest = np.argsort(-grid.ravel(), kind="stable")[:LIKELIEST_SCORES].tolist()
    cells = (divmod(at, grid.shape[1]) for at in likeliest if grid.flat[at])
    return Scorelines(
        model=model,
        home_goals=float(markets["home_goals"][0]),
        away_goals=float(markets["away_goals"][0]),
        likeliest=[Score(home_from + i, away_from + j, float(grid[i, j])) for i, j in cells],
        p_both_score=float(markets["p_both_score"][0]),
        totals=[Total(line, over, under) for line, over, _, under in totals],
        handicaps=[Handicap(*handicap) for handicap in handicaps],
        home_from=home_from,
        away_from=away_from,
        grid=grid.tolist(),
    )


def markets_of(chances: Array, shapes: Array, line: float) -> Array:
    """The main markets of many matches, with the total's `line`; NaN without scorelines."""
    markets = np.full(len(chances), np.nan, MARKETS)
    _read_grids(chances, shapes, float(line), markets, _no_lines(0))
    return markets


def lines_of(chances: Array, shapes: Array) -> Array:
    """The LINEs that a forecast offers, by match, then TOTALS or HANDICAPS; NaN for padding."""
    lines = _no_lines(len(chances))
    _read_grids(chances, shapes, 0.0, np.zeros(len(chances), MARKETS), lines)
    return lines


def _no_lines(matches: int) -> Array:
    return np.full((matches, 2, _MOST_LINES), np.nan, LINE)


@kernel
def _read_grids(chances: Array, shapes: Array, line: float, markets: Array, lines: Array) -> None:
    cells = np.empty(WIDEST * WIDEST)
    for i in range(len(chances)):
        shape = shapes[i:] if len(shapes) > 1 else shapes
        home_low, rows, away_low, columns = fill_grid(chances[i:], shape, cells)
        if rows:
            grid = cells[: rows * columns].reshape(rows, columns)
            _read_grid(grid, home_low, away_low, line, markets[i:], lines[i:])


@kernel
def _read_grid(
    grid: Array, home_low: int, away_low: int, line: float, markets: Array, lines: Array
) -> None:
    """Fills the first of the markets, and of the lines if there are any."""
    rows, columns = grid.shape
    home_goals = away_goals = both = most = over = 0.0
    market = markets[0]
    for row in range(rows):
        home, in_row = home_low + row, 0.0
        for column in range(columns):
            mass, away = grid[np.uint64(row), np.uint64(column)], away_low + column
            in_row, away_goals = in_row + mass, away_goals + mass * away
            over += mass if away > line - home else 0.0
            if mass > most:
                most, market.likeliest_home, market.likeliest_away = mass, home, away
        home_goals += in_row * home
        if home:
            both += in_row if away_low else in_row - grid[row, 0]
    market.home_goals, market.away_goals, market.p_likeliest = home_goals, away_goals, most
    market.p_over, market.p_both_score = min(over, 1.0), min(both, 1.0)
    if len(lines):
        _offer_lines(grid, home_low, away_low, home_goals, away_goals, lines[0])


@inline
def _offer_lines(
    grid: Array, home_low: int, away_low: int, home_goals: float, away_goals: float, lines: Array
) -> None:
    rows, columns = grid.shape
    totals, margins = np.zeros(rows + columns), np.zeros(rows + columns)
    for row in range(rows):
        for column in range(columns):
            totals[row + column] += grid[row, column]
            margins[row - column + columns] += grid[row, column]

    by_total, by_margin = _with_tails(totals), _with_tails(margins)

    # Lines lie a fraction of a standard deviation apart, and in football one goal.
    gap = max(1, round(math.sqrt(home_goals + away_goals) / 2.5))
    middle, count = math.floor(home_goals + away_goals), 0
    lowest, highest = middle - _LINES_EACH_SIDE * gap, middle + _LINES_EACH_SIDE * gap
    for total in range(0 if lowest < 5 else lowest, max(highest, 4) + 1):
        if total < 5 or (total >= lowest and (total - middle) % gap == 0):
            _price(lines[TOTALS, count], total + 0.5, by_total, total + 0.5 - home_low - away_low)
            count += 1
    reach = 5 if gap == 1 else _LINES_EACH_SIDE
    for step in range(-reach, reach + 1):
        handicap = round(away_goals - home_goals) + (step / 2 if gap == 1 else gap * step + 0.5)
        level = columns + away_low - home_low - handicap
        _price(lines[HANDICAPS, step + reach], handicap, by_margin, level)


@inline
def _with_tails(masses: Array) -> Array:
    """Three rows: the masses, and the sums of those before each index and from it on."""
    size = len(masses)
    tails = np.zeros((3, size + 1))
    for at in range(size):
        back = size - 1 - at
        tails[0, at], tails[1, at + 1] = masses[at], tails[1, at] + masses[at]
        tails[2, back] = tails[2, back + 1] + masses[back]
    return tails


@inline
def _price(offer: Record, line: float, tails: Array, level: float) -> None:
    """`level` is where the line falls among the indices of the masses."""
    size = tails.shape[1] - 1
    low, high = min(max(math.ceil(level), 0), size), min(max(math.floor(level) + 1, 0), size)
    offer.line, offer.p_level = line, min(tails[0, low], 1.0) if low < high else 0.0
    offer.p_above, offer.p_below = min(tails[2, high], 1.0), min(tails[1, low], 1.0)
