"""What a grid of scorelines says about totals, handicaps and the likeliest scores."""

import math

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array

LIKELIEST_SCORES = 10
_LINES_EACH_SIDE = 3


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


def scorelines_of(model: str, home_from: int, away_from: int, grid: Array) -> Scorelines:
    home, away = (index.ravel() for index in np.indices(grid.shape))
    home, away, cells = home + home_from, away + away_from, grid.ravel()
    home_goals, away_goals = float(cells @ home), float(cells @ away)
    # Lines lie about half a standard deviation apart, and in football one goal.
    gap = max(1, round(math.sqrt(home_goals + away_goals) / 2.5))
    steps = np.arange(-_LINES_EACH_SIDE, _LINES_EACH_SIDE + 1)

    totals = math.floor(home_goals + away_goals) + 0.5 + gap * steps
    totals = np.union1d(totals[totals > 0], [0.5, 1.5, 2.5, 3.5, 4.5] if totals[0] < 5 else [])
    handicaps = round(away_goals - home_goals) + (
        np.arange(-5, 6) / 2 if gap == 1 else gap * steps + 0.5
    )
    under, _, over = _split(home + away, cells, totals)
    loses, level, wins = _split(home - away, cells, -handicaps)
    likeliest = np.argsort(-cells, kind="stable")[:LIKELIEST_SCORES]
    return Scorelines(
        model=model,
        home_goals=home_goals,
        away_goals=away_goals,
        likeliest=list(map(Score, *(column[likeliest].tolist() for column in (home, away, cells)))),
        p_both_score=min(1.0, float(cells[(home > 0) & (away > 0)].sum())),
        totals=list(map(Total, totals.tolist(), over, under)),
        handicaps=list(map(Handicap, handicaps.tolist(), wins, level, loses)),
        home_from=home_from,
        away_from=away_from,
        grid=grid.tolist(),
    )


def _split(values: Array, cells: Array, lines: Array) -> list[list[float]]:
    """The chances that a value is below, on and above each line."""
    lowest = values.min()
    masses = np.bincount(values - lowest, cells)
    sides = np.sign(np.arange(len(masses)) + lowest - lines[:, None])
    return [np.minimum((sides == side) @ masses, 1.0).tolist() for side in (-1, 0, 1)]
