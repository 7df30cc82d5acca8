"""Poisson scores, with an attack and a defence for each team.

    m₁ = exp(c + h + attack₁ − defence₂)        m₂ = exp(c − h + attack₂ − defence₁)

A side that scores x moves its attack up, and its opponent's defence down, by
rate · 2(x − m) / (m₁ + m₂). `balance` pulls a team's two numbers together, and the other settings
are those of `poisson`. A team's rating is the mean of the two, which puts it on that model's scale.

A pool's first result, 2–1, sets m₁ = m₂ = 2. The winner's defence goes to 0.02, and its rating to
0.01.

Lasek and Gagolewski (2021), "Interpretable sports team rating models based on the gradient descent
algorithm".
"""

import math
from typing import Annotated

from msgspec import Meta

from stream.accel.compiled import Record, inline
from stream.columns.matches import MISSING
from stream.models.contract import Model
from stream.models.gradient.poisson import POISSON, PoissonSettings, learn_scoring, start_scoring
from stream.models.maths import clip, shrinkage
from stream.models.scorelines import MAX_LOG_RATE, three_way


class AttackDefenceSettings(PoissonSettings, frozen=True, kw_only=True):
    balance: Annotated[
        float, Meta(ge=0, le=1, description="Pulls a team's attack and defence together.")
    ] = 0.1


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
    home_goals, away_goals = _mean_scores(s, pool, home, away, at_home)
    if forecast is not None:
        forecast.home_goals, forecast.away_goals = home_goals, away_goals
        forecast.p_home, forecast.p_draw, forecast.p_away = three_way(home_goals, away_goals)
    if match.home_score == MISSING or not match.weight:
        return

    if s.adaptive and pool.scores_seen == 0:
        start_scoring(pool, match)
        home_goals, away_goals = _mean_scores(s, pool, home, away, at_home)

    home_error, away_error = match.home_score - home_goals, match.away_score - away_goals
    gain = s.rate * match.weight
    if s.adaptive:
        total = home_goals + away_goals
        learn_scoring(pool, match, clip((home_error - away_error) / total, 3.0), total, at_home)
        home_error, away_error = (clip(2 * home_error / total, 3), clip(2 * away_error / total, 3))
        gain = min(gain, 0.25)  # An attack and a defence close one gap between them.
    _learn(s, home, gain, home_error, -away_error)
    _learn(s, away, gain, away_error, -home_error)


@inline
def _mean_scores(
    s: Record, pool: Record, home: Record, away: Record, at_home: float
) -> tuple[float, float]:
    edge = pool.home_advantage * at_home
    handicap = edge if s.adaptive else 0.0
    return (
        math.exp(clip(pool.scoring + home.attack - away.defence + edge, MAX_LOG_RATE)),
        math.exp(clip(pool.scoring + away.attack - home.defence - handicap, MAX_LOG_RATE)),
    )


@inline
def _learn(s: Record, team: Record, gain: float, attack_error: float, defence_error: float) -> None:
    lean = min(gain * s.balance, 0.5) * (team.attack - team.defence)
    team.attack += gain * attack_error - lean - shrinkage(team.attack, gain, s.l1, s.l2)
    team.defence += gain * defence_error + lean - shrinkage(team.defence, gain, s.l1, s.l2)
    team.rating = 0.5 * (team.attack + team.defence)


ATTACK_DEFENCE = Model(
    name="attack-defence",
    settings=AttackDefenceSettings,
    step=step,
    learns_from=("scores",),
    scores="poisson",
    has_seen_scores=POISSON.has_seen_scores,
    team_fields=("attack", "defence"),
    pool_fields=("scoring", "home_advantage", "scores_seen"),
    start_pool=lambda s: {"scoring": s.scoring, "home_advantage": s.home_advantage},
    tuned={**POISSON.tuned, "balance": 0.3},
    learned=POISSON.learned,
)
