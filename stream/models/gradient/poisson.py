"""Scores as independent Poisson counts, with one rating a team.

With c as `scoring` and h as `home_advantage`, a result of x–y has:

    m₁, m₂ = exp(c ± (h + gap))        rating += rate · ((x − y) − (m₁ − m₂)) / (m₁ + m₂)

Dividing by the expected total keeps the step stable from football to basketball, and c and h are
learned. With `adaptive` off neither happens, h counts only for the home side, and this is the
paper's model. `l1` and `l2` pull ratings back to zero.

A pool's first result, 2–1, sets m₁ = m₂ = 2, and the winner goes to 0.04 · 1/4 = 0.01.

Lasek and Gagolewski (2021), "Interpretable sports team rating models based on the gradient descent
algorithm".
"""

import math
from typing import Annotated

from msgspec import Meta

from stream.accel.branches import anywhere, where
from stream.accel.compiled import Record, inline
from stream.columns.matches import MISSING
from stream.models.contract import Model, ModelSettings
from stream.models.maths import clip, count_loss, shrinkage
from stream.models.scorelines import MAX_LOG_RATE, three_way


class PoissonSettings(ModelSettings, frozen=True, kw_only=True):
    rate: Annotated[float, Meta(ge=0, le=1, description="The size of a rating's step.")] = 0.04
    adaptive: Annotated[
        bool, Meta(description="Scale steps to the sport, and learn the next two settings.")
    ] = True
    scoring: Annotated[float, Meta(ge=-6, le=12, description="The log of a side's mean score.")] = (
        0.25
    )
    home_advantage: Annotated[
        float, Meta(ge=-3, le=3, description="Added to the log of the home side's mean score.")
    ] = 0.0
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
    at_home = 1.0 - bool(match.neutral)
    home_goals, away_goals = _mean_scores(s, pool, home.rating - away.rating, at_home)
    if forecast is not None:
        forecast.home_goals, forecast.away_goals = home_goals, away_goals
        forecast.p_home, forecast.p_draw, forecast.p_away = three_way(home_goals, away_goals)
    if match.home_score == MISSING or not match.weight:
        return

    if s.adaptive and anywhere(pool.scores_seen == 0):
        start_scoring(pool, match)
        home_goals, away_goals = _mean_scores(s, pool, home.rating - away.rating, at_home)

    error = (match.home_score - match.away_score) - (home_goals - away_goals)
    gain = s.rate * match.weight
    if s.adaptive:
        total = home_goals + away_goals
        error = clip(error / total, 3.0)
        gain = min(gain, 0.5)  # Half each closes the whole gap.
        learn_scoring(pool, match, error, total, at_home)
    home.rating += gain * error - shrinkage(home.rating, gain, s.l1, s.l2)
    away.rating -= gain * error + shrinkage(away.rating, gain, s.l1, s.l2)


@inline
def start_scoring(pool: Record, match: Record) -> None:
    first = math.log((match.home_score + match.away_score + 1) / 2)
    pool.scoring = where(pool.scores_seen == 0, first, pool.scoring)


@inline
def learn_scoring(pool: Record, match: Record, error: float, total: float, at_home: float) -> None:
    """Move the pool's home advantage and scoring level, given the expected total."""
    rate = max(1.0 / (pool.scores_seen + 5.0), 0.002) * min(match.weight, 1.0)
    excess = (match.home_score + match.away_score) / total - 1.0
    pool.home_advantage += rate * error * at_home
    pool.scoring = max(pool.scoring + rate * clip(excess, 3.0), -6.0)
    pool.scores_seen += 1


@inline
def loss(
    s: Record, pool: Record, home: Record, away: Record, match: Record, params: Record
) -> float:
    """The negative log-likelihood of the score."""
    at_home = 1.0 - bool(match.neutral)
    for_home, for_away = _log_means(s, pool, home.rating - away.rating, at_home)
    return count_loss(match.home_score, for_home) + count_loss(match.away_score, for_away)


@inline
def _mean_scores(s: Record, pool: Record, gap: float, at_home: float) -> tuple[float, float]:
    for_home, for_away = _log_means(s, pool, gap, at_home)
    return math.exp(for_home), math.exp(for_away)


@inline
def _log_means(s: Record, pool: Record, gap: float, at_home: float) -> tuple[float, float]:
    edge = pool.home_advantage * at_home
    return (
        clip(pool.scoring + gap + edge, MAX_LOG_RATE),
        clip(pool.scoring - gap - (edge if s.adaptive else 0.0), MAX_LOG_RATE),
    )


POISSON = Model(
    name="poisson",
    settings=PoissonSettings,
    step=step,
    loss=loss,
    learns_from=("scores",),
    scores="poisson",
    has_seen_scores=lambda pool, teams: bool(pool["scores_seen"] or teams["rating"].any()),
    learns_only_ratings=True,
    pool_fields=("scoring", "home_advantage", "scores_seen"),
    start_pool=lambda s: {"scoring": s.scoring, "home_advantage": s.home_advantage},
    tuned={"rate": 0.002, "scoring": 0.5, "home_advantage": 0.2, "l2": 0.03},
    learned=lambda s: ("scoring", "home_advantage") * s.adaptive,
)
