"""The Plackett–Luce update of Weng and Lin, for any sides. Its defaults are openskill's.

A side has the sum m of its players' means μ, and the sum V of their variances σ², each first raised
by τ². With c = √Σ(V + β²), let p be a side's share of e^(m/c) among those still in at a place. Over
the places down to its own, where it ties with A sides, itself included:

    μ += σ²/c · (1/A − Σp)        σ² ×= max(1 − σ²/c² · √V/c · Σp(1 − p), κ)

When one new player beats another, they go from 25 to 27.635 and 22.365, each with σ = 8.066.

Weng and Lin (2011), "A Bayesian approximation method for online ranking".
"""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import UNPLAYED
from stream.models import calibration
from stream.models.calibration import LOGITS_PER_PROBIT, forecast_many, forecast_two
from stream.models.contract import Model, ModelSettings
from stream.models.maths import clip, sigmoid
from stream.models.starts import Rating, by_name

_WIDEST_GAP = 150.0  # In units of c. The square of e to this power is still a float.

Deviation = Annotated[float, Meta(ge=0.001, le=1e4)]


class WengLinSettings(ModelSettings, frozen=True, kw_only=True):
    mu: Annotated[Rating, Meta(description="A new player's rating.")] = 25.0
    sigma: Annotated[Deviation, Meta(description="A new player's uncertainty.")] = 25 / 3
    beta: Annotated[Deviation, Meta(description="The noise in a side's performance.")] = 25 / 6
    tau: Annotated[
        float, Meta(ge=0, le=1e3, description="The uncertainty that each match adds.")
    ] = 25 / 300
    kappa: Annotated[
        float, Meta(ge=1e-9, le=1, description="The least share of variance that a match leaves.")
    ] = 1e-4
    initial_ratings: Annotated[
        dict[str, Rating], Meta(description="Starting ratings of named players.")
    ] = {}  # noqa: RUF012
    initial_deviations: Annotated[
        dict[str, Deviation], Meta(description="Their starting uncertainties.")
    ] = {}  # noqa: RUF012


@inline
def step(
    s: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    home_variance, away_variance = _variance(s, home), _variance(s, away)
    c = math.sqrt(home_variance + away_variance + 2.0 * s.beta**2)
    gap = (home.rating - away.rating) / c
    if forecast is not None:
        forecast_two(pool, LOGITS_PER_PROBIT * gap, 1.0 - match.neutral, match.outcome, forecast)
    if match.outcome == UNPLAYED or not match.weight:
        return

    p = sigmoid(clip(gap, _WIDEST_GAP))
    pull = match.weight * (1.0 - 0.5 * match.outcome - p) / c
    information = match.weight * p * (1.0 - p) / c**3
    _learn(s, home, pull, information * math.sqrt(home_variance))
    _learn(s, away, -pull, information * math.sqrt(away_variance))


@inline
def sides_step(
    s: Record,
    pool: Record,
    teams: Array,
    players: Array,
    sides: Array,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    for i in range(len(players)):
        team, side, share = teams[players[i].team], sides[players[i].side], players[i].share
        side.level += share * team.rating
        side.variance += share * share * _variance(s, team)
    if match.outcome != UNPLAYED and match.weight:
        _pull_sides(s, sides, match.weight)
        for i in range(len(players)):
            team, side, share = teams[players[i].team], sides[players[i].side], players[i].share
            _learn(s, team, share * side.pull, share * share * side.information)
    if forecast is not None:
        for i in range(len(sides)):
            sides[i].variance += s.beta**2
        if len(sides) > 2:
            forecast_many(pool, sides, players, match.outcome)
        else:
            c = math.sqrt(sides[0].variance + sides[1].variance)
            gap = LOGITS_PER_PROBIT * (sides[0].level - sides[1].level) / c
            forecast_two(pool, gap, 1.0 - match.neutral, match.outcome, forecast)


@inline
def _pull_sides(s: Record, sides: Array, weight: float) -> None:
    """Running sums over the places make the cost that of the field, and not of its square."""
    count, top, c = len(sides), -math.inf, 0.0
    for i in range(count):
        top, c = max(top, sides[i].level), c + sides[i].variance + s.beta**2
    c = math.sqrt(c)
    by_place = np.zeros((count, 3))  # How many tie there, then Σ1/total and Σ1/total² down to it.
    for i in range(count):
        side = sides[i]
        side.pull = math.exp(max((side.level - top) / c, -_WIDEST_GAP))
        by_place[side.place - 1, 0] += 1.0
        by_place[side.place - 1, 1] += side.pull
    for place in range(count - 2, -1, -1):
        by_place[place, 1] += by_place[place + 1, 1]
    first = second = 0.0
    for place in range(count):
        if by_place[place, 0]:
            inverse = 1.0 / by_place[place, 1]
            first, second = first + inverse, second + inverse * inverse
            by_place[place, 1], by_place[place, 2] = first, second
    for i in range(count):
        side = sides[i]
        own, place = side.pull, side.place - 1
        chances = own * by_place[place, 1]
        spread = max(chances - own * own * by_place[place, 2], 0.0)
        side.pull = weight * (1.0 / by_place[place, 0] - chances) / c
        side.information = weight * spread * math.sqrt(side.variance) / c**3


@inline
def _variance(s: Record, team: Record) -> float:
    variance: float = team.uncertainty**2 + s.tau**2
    return variance


@inline
def _learn(s: Record, team: Record, pull: float, information: float) -> None:
    variance = _variance(s, team)
    team.rating += variance * pull
    team.uncertainty = math.sqrt(variance * max(1.0 - variance * information, s.kappa))


def start_teams(s: WengLinSettings, names: Sequence[str]) -> dict[str, float | Array]:
    return {
        "rating": by_name(s.initial_ratings, s.mu, names),
        "uncertainty": by_name(s.initial_deviations, s.sigma, names),
    }


WENG_LIN = Model(
    name="weng-lin",
    settings=WengLinSettings,
    step=step,
    sides_step=sides_step,
    has_uncertainty=True,
    pool_fields=calibration.POOL_FIELDS,
    start_pool=calibration.start_pool,
    start_teams=start_teams,
    tuned={"beta": 1, "tau": 0.1},
)
