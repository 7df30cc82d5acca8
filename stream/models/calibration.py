"""Chances for a model whose ratings give only a gap. They are learned, and never touch the ratings.

Two sides get an ordered logit on the gap. A larger field gets normal performances, scaled by the
same slope.
"""

import math

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import UNPLAYED
from stream.models.maths import (
    clip,
    ordered_logit,
    ordered_logit_errors,
    probit_evidence,
    stepped_log_width,
)
from stream.models.sides.chances import forecast_places
from stream.models.sides.pairs import next_pair, pair_count, ring_of

POOL_FIELDS = ("slope", "home_edge", "log_draw_width")
LOGITS_PER_PROBIT = 1.702


def start_pool(_: object) -> dict[str, float | tuple[float, ...]]:
    return {"slope": 1.0, "log_draw_width": math.log(0.5)}


@inline
def forecast_two(pool: Record, gap: float, at_home: float, outcome: int, forecast: Record) -> None:
    """`gap` is in logits."""
    width = math.exp(pool.log_draw_width)
    p_home, p_draw, p_away = ordered_logit(pool.slope * gap + pool.home_edge * at_home, width)
    forecast.p_home, forecast.p_draw, forecast.p_away = p_home, p_draw, p_away
    if outcome == UNPLAYED:
        return

    by_z, by_width = ordered_logit_errors(p_home, p_draw, p_away, outcome)
    rate = _rate(pool)
    pool.slope = max(pool.slope + rate * by_z * clip(gap, 5.0), 0.01)
    pool.home_edge += rate * by_z * at_home
    pool.log_draw_width = stepped_log_width(pool.log_draw_width, width, rate * by_width)


@inline
def forecast_many(pool: Record, sides: Array, players: Array, outcome: int) -> None:
    """From the sides' levels and variances. It leaves the levels scaled by the slope."""
    for i in range(len(sides)):
        sides[i].level *= pool.slope
    forecast_places(sides, players)
    if outcome != UNPLAYED:
        pool.slope = max(pool.slope * math.exp(_rate(pool) * _by_log_slope(sides)), 0.01)


@inline
def _rate(pool: Record) -> float:
    rate: float = max(2.0 / (pool.forecasts_made + 20.0), 0.003)
    return rate


@kernel
def _by_log_slope(sides: Array) -> float:
    count, ring = len(sides), ring_of(sides, True)
    total, i, turn = 0.0, -1, 0
    for _ in range(pair_count(count)):
        i, j, turn = next_pair(count, i, turn)
        one, other = ring[i], ring[j]
        z = (one.level - other.level) / math.sqrt(one.variance + other.variance)
        total += z * probit_evidence(z, 0.0, other.place - one.place)[0]
    return clip(4.0 * total / pair_count(count), 3.0)
