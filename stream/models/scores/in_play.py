"""The chances of a match in play, from its forecast, the time and the score.

What is still to be scored follows the forecast's rates, times the share of scoring that is left.
At 0–0 in minute 0 the chances are the forecast's own.
"""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.models.scores.race import point_chance, wins_race
from stream.models.scores.shape import UNSEEN, is_race, mean_total, spreads

FULL_TIME = 90.0
"""The minutes in a match, unless the pool's settings say otherwise."""

_FOOTBALL_TOTAL = 2.7  # Stands in where a pool has no scores.
_MOST_GOALS_IN_FOOTBALL = 4.5
_MOST_COUNTED = 20.0  # Larger totals, and wider margins than the next, have a normal margin.
_WIDEST_COUNTED = 1.5


def in_play(chances: Array, shapes: Array, elapsed: Array, scores: Array) -> Array:
    """A row of home, draw and away chances for each match.

    `chances` are CHANCES from before the match, and `shapes` its pool's. `elapsed` is the minute
    divided by the match's length, or NaN, which counts as half time. `scores` has two columns.
    """
    now = np.empty((len(chances), 3))
    elapsed = np.nan_to_num(np.asarray(elapsed, "f8"), nan=0.5)
    _in_play(chances, shapes, elapsed, np.ascontiguousarray(scores, "i8"), now)
    return now


@kernel
def _in_play(chances: Array, shapes: Array, elapsed: Array, scores: Array, now: Array) -> None:
    for i in range(len(chances)):
        before, shape, home, away = chances[i], shapes[i], scores[i, 0], scores[i, 1]
        target = shape.winning_score
        if is_race(shape) and shape.drawn_score == UNSEEN and max(home, away) <= target:
            point = point_chance(before.p_home / (before.p_home + before.p_away), target)
            p_home = 0.5 if min(home, away) == target else 1.0
            if home < target:
                p_home = wins_race(point, target - home, target - away)
            now[i, 0], now[i, 1], now[i, 2] = p_home, 0.0, 1.0 - p_home
        else:
            now[i, 0], now[i, 1], now[i, 2] = _on_the_clock(before, shape, elapsed[i], home - away)


@inline
def _share_left(elapsed: float, shape: Record) -> float:
    """Football scores faster as it goes on, with 56% after half time and 4% in added time."""
    if shape.mean_total > _MOST_GOALS_IN_FOOTBALL:
        return max(1.0 - elapsed, 0.002)
    if elapsed > 1.0:
        return max(0.04 * math.exp(-20.0 * (elapsed - 1.0)), 0.005)
    return 1.0 - 0.8 * elapsed - 0.16 * elapsed**2


@inline
def _on_the_clock(
    before: Record, shape: Record, elapsed: float, lead: int
) -> tuple[float, float, float]:
    total = mean_total(shape, before.home_goals + before.away_goals)
    total = max(total or (shape.mean_total if shape.seen else _FOOTBALL_TOTAL), 0.1)
    spread, left = spreads(shape)[1], _share_left(elapsed, shape)
    variance = spread * total if total > _MOST_COUNTED or spread > _WIDEST_COUNTED else 0.0

    # The mean margin that favours a side by as much as the forecast does.
    high = 8.0 * math.sqrt(variance) if variance else total
    low = -high
    margin = home = draw = away = 0.0
    for _ in range(24):
        margin = 0.5 * (low + high)
        home, draw, away = _outcomes(margin, total, variance, 0)
        is_short = home - away < before.p_home - before.p_away
        low, high = (margin, high) if is_short else (low, margin)

    # Where draws are rarer than level scores, as with overtime, the rest are split evenly.
    draw_odds = before.p_draw * (1.0 - draw) / max(draw * (1.0 - before.p_draw), 1e-12)
    home, draw, away = _with_draw_odds(home, draw, away, draw_odds)
    # What still differs from the forecast is made up in full at the start, and then fades.
    by_home = (before.p_home / max(home, 1e-300)) ** left
    by_draw = (before.p_draw / max(draw, 1e-300)) ** left
    by_away = (before.p_away / max(away, 1e-300)) ** left

    home, draw, away = _outcomes(left * margin, left * total, left * variance, lead)
    home, draw, away = _with_draw_odds(home, draw, away, draw_odds)
    whole = by_home * home + by_draw * draw + by_away * away
    if not whole > 0.0:
        return home, draw, away
    return by_home * home / whole, by_draw * draw / whole, by_away * away / whole


@inline
def _with_draw_odds(
    home: float, draw: float, away: float, factor: float
) -> tuple[float, float, float]:
    kept = factor * draw / max(factor * draw + home + away, 1e-300)
    if kept < draw:
        return home + 0.5 * (draw - kept), kept, away + 0.5 * (draw - kept)
    rest = (1.0 - kept) / max(home + away, 1e-300)
    return home * rest, kept, away * rest


@inline
def _outcomes(
    margin: float, total: float, variance: float, lead: int
) -> tuple[float, float, float]:
    """Home, level and away, once a margin is added to a lead. No `variance` means Poisson."""
    if variance:
        scale = math.sqrt(2.0 * variance)
        home = 0.5 * math.erfc((0.5 - margin - lead) / scale)
        away = 0.5 * math.erfc((0.5 + margin + lead) / scale)
        return home, max(1.0 - home - away, 0.0), away

    home_mean, away_mean = 0.5 * (total + margin), 0.5 * (total - margin)
    most = int(total + 6.0 * math.sqrt(total)) + 8
    home = level = away = 0.0
    for_home = math.exp(-total)
    for ours in range(most):
        mass = for_home
        for theirs in range(most - ours):
            ahead = lead + ours - theirs
            home += mass * (ahead > 0)
            level += mass * (ahead == 0)
            away += mass * (ahead < 0)
            mass *= away_mean / (theirs + 1)
        for_home *= home_mean / (ours + 1)
    whole = home + level + away
    return home / whole, level / whole, away / whole
