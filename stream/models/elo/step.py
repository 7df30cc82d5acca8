"""The parts of Elo's step: seasons, the expected score, and what a result is worth."""

import math
from typing import get_args

from stream.accel.branches import anywhere, where
from stream.accel.compiled import Record, inline
from stream.columns.matches import DRAW, HOME, MISSING, UNPLAYED
from stream.events.times import YEAR
from stream.models.calibration import forecast_two
from stream.models.elo.settings import MarginOutcome, MarginStep
from stream.models.maths import clip, shrinkage, sigmoid, softplus

LN_10 = math.log(10.0)
_, MULTIPLICATIVE, WORLD_FOOTBALL, NFL = range(len(get_args(MarginStep)))
_, LOGISTIC, LINEAR, JOINT_ADDITIVE = range(len(get_args(MarginOutcome)))


@inline
def step_pair(
    s: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    forecast: Record,
    k: float,
    factors: tuple[float, float],
) -> None:
    """Each team's own k is `k` times its factor."""
    if s.season_pull or params.has_season_starts:
        season = season_of(s, match)
        enter_season(s, home, season, params.home_season_start)
        enter_season(s, away, season, params.away_season_start)

    gap = gap_at_venue(s, match, home.rating - away.rating)
    home_change, away_change, gain = changes_of_two(s, pool, match, params, gap, k, forecast)
    if match.outcome == UNPLAYED:
        return
    home_change, away_change = home_change * factors[0], away_change * factors[1]
    if s.l1 or s.l2:
        home_change -= shrinkage(home.rating - params.home_initial, gain * factors[0], s.l1, s.l2)
        away_change -= shrinkage(away.rating - params.away_initial, gain * factors[1], s.l1, s.l2)
    home.rating += home_change
    away.rating += away_change
    if forecast is not None:
        forecast.expected_after = expected_score(s, gap + home_change - away_change)


@inline
def changes_of_two(
    s: Record, pool: Record, match: Record, params: Record, gap: float, k: float, forecast: Record
) -> tuple[float, float, float]:
    """Forecast two sides. Returns how far each moves, and the points that were at stake."""
    expected = expected_score(s, gap)
    if forecast is not None:
        forecast.expected = expected
        forecast_two(pool, gap * (LN_10 / s.scale), _at_home(s, match), match.outcome, forecast)

    gain = k * match.weight * params.importance * _margin_multiplier(s, match, gap)
    home_change = gain * _error(s, match, gap, expected, gain)
    away_change = -home_change
    if (match.outcome == DRAW) & (match.shootout != MISSING):
        won = match.shootout == HOME
        home_change += gain * ((s.shootout_win if won else s.shootout_loss) - 0.5)
        away_change += gain * ((s.shootout_loss if won else s.shootout_win) - 0.5)
    if params.no_loss:
        home_change, away_change = max(home_change, 0.0), max(away_change, 0.0)
    return home_change, away_change, gain


@inline
def expected_score(s: Record, gap: float) -> float:
    if s.gap_limit:
        gap = clip(gap, s.gap_limit)
    return sigmoid(gap * (LN_10 / s.scale))


@inline
def gap_at_venue(s: Record, match: Record, gap: float) -> float:
    with_edge: float = gap + s.home_advantage * _at_home(s, match)
    return with_edge


@inline
def loss(
    s: Record, pool: Record, home: Record, away: Record, match: Record, params: Record
) -> float:
    """−S·ln E − (1−S)·ln(1−E), down which the plain step is a gradient step."""
    season = season_of(s, match)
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
def season_of(s: Record, match: Record) -> float:
    if match.season:
        return float(match.season)
    # The half keeps a year apart from every season label, and from 0, a team's first match.
    return float(math.floor(match.played_at / YEAR - (s.season_start_month - 1) / 12)) + 0.5


@inline
def enter_season(s: Record, team: Record, season: float, season_start: float) -> None:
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
