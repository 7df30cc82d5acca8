"""What `skill` learns from one pair of sides, and what it learns about the pool as a whole."""

import math
from typing import TypeAlias

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import DRAW, UNPLAYED
from stream.models.contract import SMALLEST_PROBABILITY
from stream.models.maths import clip, normal_cdf, probit_evidence

POOL_FIELDS = (
    "results",
    "sharpness",
    "experience",
    "size_edge",
    "home_edge",
    "draws",
    "draw_exposure",
    "win_power",
    "win_information",
    "skew",
    "skew_scale",
    ("margins", ("seen", "mean", "square", "lead")),
)
START = {
    "sharpness": 1.0,
    "draws": 0.2,
    "draw_exposure": 2.0,
    "win_power": 1.0,
    "win_information": 5.0,
    "skew_scale": 1.0,
}

Edges: TypeAlias = tuple[float, float, float]
"""Of one side over another: in Σ ln(1 + played), in players, and 1 if it is at home."""

_MEMORY = 0.998
_HALF_NORMAL_SPREAD = 0.755  # Its standard deviation over its mean.
_FEWEST_MARGINS = 10
# Tuned on Formula 1 from 1990 to 2013: the skew that counts as a full lower tail, the odds of a
# mishap in last place there, and how much more each pair must then count.
_FULL_SKEW, _MISHAP_ODDS, _MISHAP_GAIN = 0.25, 2.5, 1.6


@inline
def compare(
    s: Record, pool: Record, t: float, width: float, order: int, margin: float, mishaps: float
) -> tuple[float, float]:
    """The slope and curvature in t of a pair's result.

    `margin` is NaN without scores, and `mishaps` is the odds that the loser had one.
    """
    pull, information = probit_evidence(t, width, order)
    if order and mishaps:
        chance = normal_cdf(t if order > 0 else -t)
        trust = chance / (chance + mishaps)
        pull, information = pull * trust, information * trust
    if not (order and margin > 0.0 and s.margin_weight):
        return pull, information

    # The lead in performance that the win alone implies, against the one that the margin shows.
    margins, sign = pool.margins, 1.0 if order > 0 else -1.0
    lead = sign * (clip(t, 8.0) + pull)
    margins.seen += 1
    rate = max(1.0 / margins.seen, 1.0 - _MEMORY)
    if margins.seen > _FEWEST_MARGINS:
        margin = min(margin, 4.0 * margins.mean)
        # Margins that hardly vary, as in a best of three, say little more than who won.
        spread = math.sqrt(max(margins.square / margins.mean**2 - 1.0, 0.0))
        telling = min(spread / _HALF_NORMAL_SPREAD, 1.0)
        excess = (margin / margins.mean - 1.0) * margins.lead - telling * (lead - margins.lead)
        pull += sign * s.margin_weight * excess
        information += s.margin_weight * telling * (1.0 - information)
    margins.mean += rate * (margin - margins.mean)
    margins.square += rate * (margin * margin - margins.square)
    margins.lead += rate * (lead - margins.lead)
    return pull, information


@inline
def two_sides(
    s: Record,
    pool: Record,
    match: Record,
    gap: float,
    variance: float,
    edges: Edges,
    margin: float,
    forecast: Record,
) -> tuple[float, float]:
    """Forecast and learn the pool. Returns the slope and curvature in the first side's level."""
    c = math.sqrt(variance)
    gap += pool.experience * edges[0] + pool.size_edge * edges[1] + pool.home_edge * edges[2]
    t, width = gap / c, max(1e-6, min(pool.draws / pool.draw_exposure, 3.0))
    z = clip(pool.sharpness * t, 7.0)
    p_favourite, p_underdog = normal_cdf(abs(z) - width), normal_cdf(-abs(z) - width)
    p_draw = max(normal_cdf(width - abs(z)) - p_underdog, 0.0)
    if forecast is not None:
        forecast.p_home, forecast.p_draw = p_favourite if z > 0 else p_underdog, p_draw
        forecast.p_away = p_underdog if z > 0 else p_favourite
    if match.outcome == UNPLAYED or not match.weight:
        return 0.0, 0.0

    order, trust = DRAW - match.outcome, min(match.weight, 1.0)
    surprise = probit_evidence(z, width, order)[0]
    by_gap = surprise * pool.sharpness / c
    by_edges = by_gap * edges[0], by_gap * edges[1], by_gap * edges[2]
    learn_pool(s, pool, trust, 1.0, surprise * clip(t, 7.0), by_edges)
    # The width at which the draws forecast would have added up to those that happened.
    kept = 1.0 - trust * (1.0 - _MEMORY) / 4.0
    pool.draws = kept * pool.draws + trust * (order == 0)
    pool.draw_exposure = kept * pool.draw_exposure + trust * max(p_draw / width, 0.01)
    pull, information = compare(s, pool, t, width, order, margin, 0.0)
    return pull / c, information / variance


@inline
def learn_pool(
    s: Record, pool: Record, trust: float, rivals: float, by_sharpness: float, by_edges: Edges
) -> None:
    """One step up the slopes of the mean log-likelihood of a match's pairs."""
    rate = trust * s.pool_rate * 2.0 * max(1.0 / (pool.results + 200.0), 0.0005) * min(rivals, 4.0)
    # One pair says little of the sharpness, which would take many thousands of matches to settle.
    sharpness_rate = max(rate, trust * s.pool_rate * max(8.0 / (pool.results + 200.0), 0.006))
    pool.sharpness = max(0.05, min(pool.sharpness + sharpness_rate * by_sharpness, 5.0))
    pool.experience = clip(pool.experience + 0.3 * rate * by_edges[0], 1.0)
    pool.size_edge = clip(pool.size_edge + 4.0 * rate * by_edges[1], 5.0)
    pool.home_edge = clip(pool.home_edge + 2.0 * rate * by_edges[2], 5.0)
    pool.results += trust


@inline
def mishaps_at(s: Record, pool: Record, place: int, count: int) -> tuple[float, float]:
    """The odds that a place came from a mishap, and the factor on pairs that makes up for it."""
    tail = s.mishaps * max(0.0, min(-pool.skew / (pool.skew_scale * _FULL_SKEW), 1.0))
    return tail * _MISHAP_ODDS * ((place - 1) / (count - 1)) ** 4, 1.0 + tail * _MISHAP_GAIN


@inline
def learn_skew(pool: Record, sides: Array, pairs_each: float) -> None:
    """Where favourites crash out, the largest surprises are all downwards."""
    pool.skew, pool.skew_scale = 0.99 * pool.skew, max(0.99 * pool.skew_scale, 1e-9)
    for i in range(len(sides)):
        cube = (sides[i].surprise * math.sqrt(2.0 * sides[i].variance) / pairs_each) ** 3
        pool.skew += cube
        pool.skew_scale += abs(cube)


@inline
def sharpen_wins(pool: Record, sides: Array, match: Record) -> None:
    """Raise the chances to win to a power, which is learned from who won.

    Where mishaps decide the lower places, the top of the order is more certain than the pairs show.
    """
    total = mean = square = 0.0
    for i in range(len(sides)):
        side = sides[i]
        side.surprise = math.log(max(side.p_win, SMALLEST_PROBABILITY))
        side.p_win = math.exp(pool.win_power * side.surprise)
        total += side.p_win
    won = winners = 0.0
    for i in range(len(sides)):
        side = sides[i]
        side.p_win /= total
        mean, square = mean + side.p_win * side.surprise, square + side.p_win * side.surprise**2
        if side.place == 1:
            won, winners = won + side.surprise, winners + 1.0
        side.surprise = 0.0
    if match.outcome != UNPLAYED:
        trust = min(match.weight, 1.0)
        information = max(_MEMORY * pool.win_information, 5.0) + trust * (square - mean * mean)
        change = trust * clip(won / winners - mean, 5.0) / information
        pool.win_power, pool.win_information = (
            max(0.3, min(pool.win_power + change, 4.0)),
            information,
        )
