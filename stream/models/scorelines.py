"""Win, draw and loss from two independent Poisson scores."""

import math

import numpy as np

from stream.accel.compiled import inline

MAX_LOG_RATE = 12.0  # e^12 is above the largest score allowed.
_LARGEST_EXACT_TOTAL = 600.0  # The unnormalised sums below reach e^total.
_RECIPROCALS = 1.0 / np.arange(1, 1000)


@inline
def three_way(home_goals: float, away_goals: float) -> tuple[float, float, float]:
    """The chances of a home win, a draw and an away win, given the mean scores."""
    if home_goals + away_goals > _LARGEST_EXACT_TOTAL:
        spread = math.sqrt(2.0 * (home_goals + away_goals))
        p_home = 0.5 * math.erfc((0.5 - home_goals + away_goals) / spread)
        p_away = 0.5 * math.erfc((0.5 + home_goals - away_goals) / spread)
        return p_home, max(0.0, 1.0 - p_home - p_away), p_away

    # Each term is mean^k / k!; dividing by the total at the end stands in for e^−mean.
    home_term = away_term = home_below = away_below = draw = 1.0
    home_win = away_win = 0.0
    larger = max(home_goals, away_goals)
    for k in range(int(larger + 7.0 * math.sqrt(larger)) + 8):
        home_term *= home_goals * _RECIPROCALS[k]
        away_term *= away_goals * _RECIPROCALS[k]
        home_win += home_term * away_below
        away_win += away_term * home_below
        draw += home_term * away_term
        home_below += home_term
        away_below += away_term
    total = home_win + draw + away_win
    return home_win / total, draw / total, away_win / total


@inline
def dixon_coles(home_goals: float, away_goals: float, rho: float) -> tuple[float, float]:
    """The nearest ρ that leaves no scoreline negative, and what it adds to each of 0–0 and 1–1.

    The same amount comes off each of 1–0 and 0–1.
    """
    product = home_goals * away_goals
    rho = max(-0.99 / max(home_goals, away_goals), min(rho, 0.99 / max(product, 1.0)))
    return rho, -rho * product * math.exp(-home_goals - away_goals)
