"""Strengths that drift, tracked with their uncertainty from goals, shots or bare outcomes.

A team has a strength and a pace, each with a variance v that grows by `drift` a year. With c as the
scoring level and h as the home advantage, a result of x–y has:

    m₁, m₂ = exp(c + pace₁ + pace₂ ± (h + strength₁ − strength₂))        I = m₁ + m₂
    D = 1 + I(v₁ + v₂)        strength += v · ((x − y) − (m₁ − m₂)) / D        v ×= 1 − v·I/D

With `adaptive`, the logs are scaled to the sport and I is divided by the noise in its scores. One
filter runs on each count that results carry, and a rating is a blend of their strengths. The
chances come from Poisson scores with the correction `rho`. Where an ordered logit has clearly done
better, as in sports without draws, they come from that.

A pool's first result, 2–1, takes the winner to 0.0533, and its deviation from 0.316 to 0.287.

The state space follows Koopman and Lit (2015), "A dynamic bivariate Poisson model for analysing and
forecasting match results in the English Premier League", here with an extended Kalman filter. The
correction is from Dixon and Coles (1997), "Modelling association football scores and inefficiencies
in the football betting market".
"""

import math

from stream.accel.compiled import Record, inline
from stream.columns.matches import MISSING, UNPLAYED
from stream.events.times import DAY, YEAR
from stream.models.contract import SMALLEST_PROBABILITY, Model
from stream.models.kalman.count_filter import (
    FOOTBALL_TOTAL,
    LEVEL,
    SIDE,
    age,
    learn_counts,
    learn_gap,
    mean_counts,
    restart,
    sport_unit,
    start_level,
)
from stream.models.kalman.settings import TUNED, KalmanSettings, look_up_params
from stream.models.kalman.uncertainty import strength_variance
from stream.models.maths import clip, ordered_logit, ordered_logit_errors, stepped_log_width
from stream.models.scorelines import dixon_coles, three_way

COUNTS = ("goals", "shots", "on_target")

_FOUNDING_DAYS = 100.0
_LONGEST_BREAK_DAYS = 100.0  # A pause of the whole pool is no team's absence.
_LOGITS_PER_STRENGTH = 2.8  # 1.7·√2.7, from the normal form of a football margin.
_CLEAR_EVIDENCE = 6.0  # A log-likelihood ratio, over about the last 500 results.
_SHOTS_PACE_VARIANCE, _SHOTS_PACE_DRIFT, _SHOTS_LEVEL_RATE = 0.002, 0.0005, 0.005
_SHOTS_HOME_SCALE = 1.25  # Home advantage in goals, for each unit of it in shots.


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
    if pool.results:
        days = (match.played_at - pool.last_played) / DAY
        pool.active_days += max(0.0, min(days, _LONGEST_BREAK_DAYS))
    pool.last_played = match.played_at
    home_strength = home.goals.strength
    _arrive(s, pool, home, away.goals.strength)
    _arrive(s, pool, away, home_strength)

    at_home = 0.0 if match.neutral else 1.0
    if forecast is not None:
        _forecast(s, pool, home, away, at_home, params.pace, match.outcome, forecast)
    if match.outcome == UNPLAYED or not match.weight:
        return

    _learn_result(s, pool, home, away, match, at_home)
    shots = (match.home_shots, match.away_shots)
    on_target = (match.home_shots_on_target, match.away_shots_on_target)
    has_shots = _learn_shots(s, pool.shots, home.shots, away.shots, shots, match)
    has_shots |= _learn_shots(s, pool.on_target, home.on_target, away.on_target, on_target, match)
    pool.results += 1
    for team in (home, away):
        team.played += 1
        team.shots_share += max(1.0 / team.played, 0.1) * (has_shots - team.shots_share)
        _publish(s, team)


@inline
def _arrive(s: Record, pool: Record, team: Record, opponents_strength: float) -> None:
    """Bring a team up to the time of its match."""
    absent = 0 < s.absence_days < pool.active_days - team.last_active_day
    if not team.played or absent:
        start, variance = 0.0, s.founder_variance
        if pool.active_days >= _FOUNDING_DAYS:
            start = s.newcomer_strength + s.newcomer_follows * opponents_strength
            variance = s.newcomer_variance
        kept = s.absence_memory if team.played else 0.0
        restart(team.goals, start + kept * (team.goals.strength - start), variance, s.pace_variance)
        for side in (team.shots, team.on_target):
            restart(side, kept * side.strength, s.shots_variance, _SHOTS_PACE_VARIANCE)
    else:
        years = max(pool.last_played - team.last_played, 0.0) / YEAR
        pace_kept = math.exp(-s.pace_reversion * years)
        drift = s.drift + team.shots_share * (s.drift_with_shots - s.drift)
        reversion = s.reversion + team.shots_share * (s.reversion_with_shots - s.reversion)
        age(team.goals, years, pool.drift_factor * drift, reversion, s.pace_drift, pace_kept)
        team.goals.variance += pool.drift_factor * s.match_drift
        if pool.shots.seen or pool.on_target.seen:
            for side in (team.shots, team.on_target):
                age(side, years, s.shots_drift, s.shots_reversion, _SHOTS_PACE_DRIFT, pace_kept)
    team.last_played, team.last_active_day = pool.last_played, pool.active_days
    _publish(s, team)


@inline
def _publish(s: Record, team: Record) -> None:
    goals = 1.0 + team.shots_share * (s.goals_weight - 1.0)
    shots, on_target = team.shots_share * s.shots_weight, team.shots_share * s.on_target_weight
    team.rating = (
        goals * team.goals.strength
        + shots * team.shots.strength
        + on_target * team.on_target.strength
        + (s.experience * math.log1p(team.played / 10.0) if s.experience else 0.0)
    )
    team.uncertainty = math.sqrt(
        goals**2 * team.goals.variance
        + shots**2 * team.shots.variance
        + on_target**2 * team.on_target.variance
    )


@inline
def _forecast(
    s: Record,
    pool: Record,
    home: Record,
    away: Record,
    at_home: float,
    pace: float,
    outcome: int,
    forecast: Record,
) -> None:
    doubt = home.goals.variance + away.goals.variance
    edge = pool.goals.home_advantage
    in_shots = 0.5 * (pool.shots.home_advantage + pool.on_target.home_advantage)
    edge += home.shots_share * s.shots_home_share * (_SHOTS_HOME_SCALE * in_shots - edge)
    gap = s.confidence * (home.rating - away.rating) / math.sqrt(1.0 + s.caution * doubt)
    gap += at_home * (edge + home.venue)
    pace += home.goals.pace + away.goals.pace + s.uncertain_pace * doubt

    unit = sport_unit(pool.goals) if s.adaptive else 1.0
    forecast.home_goals, forecast.away_goals = mean_counts(pool.goals, unit * gap, unit * pace)
    p_home, p_draw, p_away = three_way(forecast.home_goals, forecast.away_goals)
    forecast.rho, shift = dixon_coles(forecast.home_goals, forecast.away_goals, s.rho)
    shift = max(-p_draw / 2.0, min(shift, p_home, p_away))  # Large scores' chances are approximate.
    chances = (p_home - shift, p_draw + 2.0 * shift, p_away - shift)

    if s.adaptive:
        by_logit = ordered_logit(_LOGITS_PER_STRENGTH * gap, math.exp(pool.log_draw_width))
        use_logit = pool.logit_evidence > _CLEAR_EVIDENCE or (pool.results and not pool.goals.seen)
        if outcome != UNPLAYED:
            ratio = by_logit[outcome] / max(chances[outcome], SMALLEST_PROBABILITY)
            pool.logit_evidence = 0.998 * pool.logit_evidence + math.log(ratio)
        if use_logit:
            chances = by_logit
    forecast.p_home, forecast.p_draw, forecast.p_away = chances


@inline
def _learn_result(
    s: Record, pool: Record, home: Record, away: Record, match: Record, at_home: float
) -> None:
    level, trust = pool.goals, min(match.weight, 1.0)
    early_rate = 1.0 / (pool.results + 20.0) if s.adaptive else 0.0
    home_rate = max(early_rate, s.home_rate)

    gap = at_home * (level.home_advantage + home.venue) + home.goals.strength - away.goals.strength
    width = math.exp(pool.log_draw_width)
    p_home, p_draw, p_away = ordered_logit(_LOGITS_PER_STRENGTH * gap, width)
    by_gap, by_width = ordered_logit_errors(p_home, p_draw, p_away, match.outcome)
    rate = trust * max(3.0 / (pool.results + 20.0), 0.003)
    pool.log_draw_width = stepped_log_width(pool.log_draw_width, width, rate * by_width)

    if match.home_score == MISSING:
        curvature = (1.0 - p_home) * (1.0 - p_away) * (p_home + p_away)
        slope = match.weight * _LOGITS_PER_STRENGTH * by_gap
        information = match.weight * _LOGITS_PER_STRENGTH**2 * curvature
        surprise = learn_gap(home.goals, away.goals, slope, information)
        level.home_advantage += trust * home_rate * at_home * by_gap
    else:
        goals = (match.home_score, match.away_score)
        if s.adaptive and not level.seen:
            start_level(level, goals)
        rates = (max(1.0 / (level.seen + 5.0) if s.adaptive else 0.0, s.scoring_rate), home_rate)
        surprise = learn_counts(
            level,
            home.goals,
            away.goals,
            goals,
            at_home,
            home.venue,
            match.weight,
            rates,
            s.adaptive,
        )
    home.venue += s.venue_rate * at_home * surprise
    if s.drift_rate:
        _learn_drift(s, pool, home, away, surprise)


@inline
def _learn_drift(s: Record, pool: Record, home: Record, away: Record, surprise: float) -> None:
    """If results keep pushing teams the way they have just moved, strengths drift faster."""
    agreement = clip(surprise * (home.momentum - away.momentum), 1.0)
    pool.drift_factor = max(0.1, min(pool.drift_factor * (1.0 + s.drift_rate * agreement), 100.0))
    for team, push in ((home, surprise), (away, -surprise)):
        kept = 1.0 / (1.0 + FOOTBALL_TOTAL * team.goals.variance)
        team.momentum = kept * team.momentum + team.goals.variance * push


@inline
def _learn_shots(
    s: Record, level: Record, home: Record, away: Record, counts: tuple[int, int], match: Record
) -> bool:
    if min(counts) == MISSING:
        return False
    if not level.seen:
        start_level(level, counts)
    early_rate = 1.0 / (level.seen + 5.0)
    rates = (max(early_rate, _SHOTS_LEVEL_RATE), max(early_rate, s.home_rate))
    at_home = 0.0 if match.neutral else 1.0
    learn_counts(level, home, away, counts, at_home, 0.0, match.weight, rates, False)
    return True


KALMAN = Model(
    name="kalman",
    settings=KalmanSettings,
    step=step,
    learns_from=("outcomes", "scores", "shots"),
    scores="dixon-coles",
    has_seen_scores=lambda pool, _: bool(pool["goals"]["seen"]),
    has_uncertainty=True,
    strength_variance=strength_variance,
    team_fields=(
        "venue",
        "momentum",
        "played",
        "shots_share",
        "last_played",
        "last_active_day",
        *((count, SIDE) for count in COUNTS),
    ),
    pool_fields=(
        "results",
        "last_played",
        "active_days",
        "log_draw_width",
        "logit_evidence",
        "drift_factor",
        *((count, LEVEL) for count in COUNTS),
    ),
    start_pool=lambda s: {
        "log_draw_width": math.log(0.55),
        "drift_factor": 1.0,
        "goals": (s.scoring, s.home_advantage, 0.0, 0.0),
    },
    start_teams=lambda s, _: {"uncertainty": math.sqrt(s.founder_variance)},
    param_fields=("pace",),
    look_up_params=look_up_params,
    tuned=TUNED,
)
