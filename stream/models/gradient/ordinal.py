"""An ordered logit on home win, draw and away win. It needs no scores.

With z as the rating gap plus `home_advantage`, and w as `draw_width`:

    P(home) = σ(z − w)        P(away) = σ(−z − w)        rating += rate · ∂ ln P(outcome) / ∂z

With `adaptive` on, the home advantage and the draw width are learned. `l1` and `l2` pull ratings
back to zero.

When one new team beats another, it had P(home) = 0.3775, and goes to 0.1 · 0.6225 = 0.0622.

Lasek and Gagolewski (2021), "Interpretable sports team rating models based on the gradient descent
algorithm".
"""

import math
from typing import Annotated

from msgspec import Meta

from stream.accel.compiled import Record, inline
from stream.columns.matches import UNPLAYED
from stream.models.contract import Model, ModelSettings
from stream.models.maths import ordered_logit, ordered_logit_errors, shrinkage, stepped_log_width


class OrdinalSettings(ModelSettings, frozen=True, kw_only=True):
    rate: Annotated[float, Meta(ge=0, le=2, description="The size of a rating's step.")] = 0.1
    adaptive: Annotated[bool, Meta(description="Learn the next two settings.")] = True
    home_advantage: Annotated[
        float, Meta(ge=-5, le=5, description="Added to the home side's rating.")
    ] = 0.0
    draw_width: Annotated[
        float, Meta(ge=1e-5, le=7, description="How far either side of level a draw reaches.")
    ] = 0.5
    l1: Annotated[float, Meta(ge=0, le=1, description="A constant pull to zero.")] = 0.0
    l2: Annotated[float, Meta(ge=0, le=1, description="A pull in proportion to the rating.")] = 0.0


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
    at_home = 0.0 if match.neutral else 1.0
    width = math.exp(pool.log_draw_width)
    z = home.rating - away.rating + pool.home_advantage * at_home
    p_home, p_draw, p_away = ordered_logit(z, width)
    if forecast is not None:
        forecast.p_home, forecast.p_draw, forecast.p_away = p_home, p_draw, p_away
    if match.outcome == UNPLAYED:
        return

    error, by_width = ordered_logit_errors(p_home, p_draw, p_away, match.outcome)
    gain = s.rate * match.weight
    home.rating += gain * error - shrinkage(home.rating, gain, s.l1, s.l2)
    away.rating -= gain * error + shrinkage(away.rating, gain, s.l1, s.l2)
    if s.adaptive:
        trust = min(match.weight, 1.0)
        rate = trust * max(2.0 / (pool.results_seen + 20.0), 0.003)
        pool.home_advantage += rate * error * at_home
        pool.log_draw_width = stepped_log_width(pool.log_draw_width, width, rate * by_width)
        pool.results_seen += trust


ORDINAL = Model(
    name="ordinal",
    settings=OrdinalSettings,
    step=step,
    learns_only_ratings=True,
    pool_fields=("home_advantage", "log_draw_width", "results_seen"),
    start_pool=lambda s: {
        "home_advantage": s.home_advantage,
        "log_draw_width": math.log(s.draw_width),
    },
    tuned={"rate": 0.01, "home_advantage": 0.4, "draw_width": 0.1, "l2": 0.02},
    learned=lambda s: ("home_advantage", "draw_width") * s.adaptive,
)
