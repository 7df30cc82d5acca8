"""Elo (1978), with the margin forms of Kovalchik (2020).

Three-way probabilities come from an ordered logit on the rating gap. It is learned as results
arrive and never touches the ratings.
"""

import math
from typing import get_args

from stream.accel.branches import anywhere, where
from stream.accel.compiled import Record, inline
from stream.columns.matches import DRAW, HOME, MISSING, UNPLAYED
from stream.events.times import YEAR
from stream.models.contract import Model
from stream.models.elo.settings import (
    EloSettings,
    MarginOutcome,
    MarginStep,
    look_up_params,
    start_teams,
)
from stream.models.maths import (
    clip,
    ordered_logit,
    ordered_logit_errors,
    shrinkage,
    sigmoid,
    softplus,
    stepped_log_width,
)

LN_10 = math.log(10.0)
_, MULTIPLICATIVE, WORLD_FOOTBALL, NFL = range(len(get_args(MarginStep)))
_, LOGISTIC, LINEAR, JOINT_ADDITIVE = range(len(get_args(MarginOutcome)))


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
    if s.season_pull or params.has_season_starts:
        season = _season_of(s, match)
        _enter_season(s, home, season, params.home_season_start)
        _enter_season(s, away, season, params.away_season_start)

    at_home = _at_home(s, match)
    natural = LN_10 / s.scale
    gap = home.rating - away.rating + s.home_advantage * at_home
    expected = sigmoid(gap * natural)
    if forecast is not None:
        forecast.expected = expected
        _forecast_and_calibrate(pool, gap * natural, at_home, match.outcome, forecast)
    if match.outcome == UNPLAYED:
        return

    gain = s.k * match.weight * params.importance * _margin_multiplier(s, match, gap)
    home_change = gain * _error(s, match, gap, expected, gain)
    away_change = -home_change
    if (match.outcome == DRAW) & (match.shootout != MISSING):
        won = match.shootout == HOME
        home_change += gain * ((s.shootout_win if won else s.shootout_loss) - 0.5)
        away_change += gain * ((s.shootout_loss if won else s.shootout_win) - 0.5)
    if params.no_loss:
        home_change, away_change = max(home_change, 0.0), max(away_change, 0.0)
    if s.l1 or s.l2:
        home_change -= shrinkage(home.rating - params.home_initial, gain, s.l1, s.l2)
        away_change -= shrinkage(away.rating - params.away_initial, gain, s.l1, s.l2)
    home.rating += home_change
    away.rating += away_change
    if forecast is not None:
        forecast.expected_after = sigmoid((gap + home_change - away_change) * natural)


@inline
def loss(
    s: Record, pool: Record, home: Record, away: Record, match: Record, params: Record
) -> float:
    """−S·ln E − (1−S)·ln(1−E), down which the plain step is a gradient step."""
    season = _season_of(s, match)
    gap = (
        _rating_in(s, home, season, params.home_season_start)
        - _rating_in(s, away, season, params.away_season_start)
        + s.home_advantage * _at_home(s, match)
    )
    z: float = gap * (LN_10 / s.scale)
    shortfall: float = 0.5 * match.outcome
    return softplus(-z) + shortfall * z


@inline
def _at_home(s: Record, match: Record) -> float:
    return 1.0 - bool(match.neutral | s.all_neutral)


@inline
def _season_of(s: Record, match: Record) -> float:
    if match.season:
        return float(match.season)
    # The half keeps a year apart from every season label, and from 0, a team's first match.
    return float(math.floor(match.played_at / YEAR - (s.season_start_month - 1) / 12)) + 0.5


@inline
def _enter_season(s: Record, team: Record, season: float, season_start: float) -> None:
    if anywhere(season != team.season):
        team.rating = _rating_in(s, team, season, season_start)
        team.season = season


@inline
def _rating_in(s: Record, team: Record, season: float, season_start: float) -> float:
    pull = where(team.season != 0.0, s.season_pull * (s.season_mean - team.rating), 0.0)
    fresh = team.rating + pull if math.isnan(season_start) else season_start
    return where(season != team.season, fresh, team.rating)


@inline
def _margin_multiplier(s: Record, match: Record, gap: float) -> float:
    if not s.margin_step or match.home_score == MISSING:
        return 1.0
    margin = float(abs(match.home_score - match.away_score))
    if s.margin_step == MULTIPLICATIVE:
        return math.pow(1.0 + margin / s.margin_scale, s.margin_power)
    if s.margin_step == WORLD_FOOTBALL:
        return 1.0 if margin <= 1 else (1.5 if margin == 2 else (11.0 + margin) / 8.0)
    winners_gap = gap if match.outcome == HOME else -gap
    divisor = 1.0 if match.outcome == DRAW else max(0.001 * winners_gap + 2.2, 0.1)
    return math.log(max(margin, 1.0) + 1.0) * 2.2 / divisor


@inline
def _error(s: Record, match: Record, gap: float, expected: float, gain: float) -> float:
    error: float = 1.0 - 0.5 * match.outcome - expected
    if not s.margin_outcome or match.home_score == MISSING:
        return error
    margin: float = (match.home_score - match.away_score) / s.margin_scale
    if s.margin_outcome == LOGISTIC:
        return sigmoid(margin) - expected
    share = 1.0 if s.margin_outcome == LINEAR else s.margin_weight
    # A step that went past the observed margin would grow with every match.
    margin_error: float = min(share, 0.5 * s.margin_gap / gain) * (margin - gap / s.margin_gap)
    return margin_error if s.margin_outcome == LINEAR else error + margin_error


@inline
def _forecast_and_calibrate(
    pool: Record, gap: float, at_home: float, outcome: int, forecast: Record
) -> None:
    width = math.exp(pool.log_draw_width)
    p_home, p_draw, p_away = ordered_logit(pool.slope * gap + pool.home_edge * at_home, width)
    forecast.p_home, forecast.p_draw, forecast.p_away = p_home, p_draw, p_away
    if outcome == UNPLAYED:
        return

    by_z, by_width = ordered_logit_errors(p_home, p_draw, p_away, outcome)
    rate = max(2.0 / (pool.forecasts_made + 20.0), 0.003)
    pool.slope = max(pool.slope + rate * by_z * clip(gap, 5.0), 0.01)
    pool.home_edge += rate * by_z * at_home
    pool.log_draw_width = stepped_log_width(pool.log_draw_width, width, rate * by_width)


ELO = Model(
    name="elo",
    settings=EloSettings,
    step=step,
    loss=loss,
    learns_from=("outcomes", "scores"),
    has_expected_score=True,
    learns_only_ratings=True,
    team_fields=("season",),
    pool_fields=("slope", "home_edge", "log_draw_width"),
    start_pool=lambda _: {"slope": 1.0, "log_draw_width": math.log(0.5)},
    start_teams=start_teams,
    param_fields=(
        "importance",
        "no_loss",
        "home_initial",
        "away_initial",
        "has_season_starts",
        "home_season_start",
        "away_season_start",
    ),
    look_up_params=look_up_params,
    tuned={
        "k": 2,
        "home_advantage": 100,
        "margin_scale": 0.5,
        "margin_power": 0.5,
        "margin_gap": 10,
        "margin_weight": 0.1,
        "l2": 0.0001,
        "season_pull": 0.2,
    },
)
